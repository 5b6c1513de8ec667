package counts

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/guard"
)

// ShelvedSegment returns a segment whose tables, and all that is derived from them, are kept on a shelf.
// It calls load only if the shelf lacks the tables.
func ShelvedSegment(shelf columnar.Shelf, load func() (*Segment, error)) (*Segment, error) {
	flat, err := shelf("rows", func() ([][]byte, error) {
		loaded, err := load()
		if err != nil {
			return nil, err
		}
		return columnar.Flatten(loaded.documents, loaded.removals), nil
	})
	if err != nil {
		return nil, err
	}
	tables := columnar.Unflatten(flat.Sections, documentTable.Schema(), removalTable.Schema())
	segment, err := bindSegment(tables[0], tables[1])
	if err == nil {
		segment.shelf, segment.flat = shelf, flat
	}
	return segment, err
}

// Shelved reports whether the segment came from [ShelvedSegment].
func (s *Segment) Shelved() bool { return s.flat != nil }

// Derive returns arrays that follow from the segment and from what their name says. It builds them only if its shelf lacks them.
func (s *Segment) Derive(name string, build func() ([][]byte, error)) (*columnar.Flat, error) {
	if s.shelf == nil {
		return columnar.OnHeap(name, build)
	}
	return s.shelf(name, build)
}

// Index returns the segment's inverted lists, which last as long as it does. terms is the table of a snapshot that has the segment.
func (s *Segment) Index(ctx context.Context, terms *Terms) (*bag.Index, error) {
	s.inverting.Lock()
	defer s.inverting.Unlock()
	if index := s.index.Load(); index != nil {
		return index, nil
	}
	lists, err := s.Derive("lists.3", func() ([][]byte, error) {
		x, err := Checked(Rows{Segment: s}, terms, func(documents bag.Documents) (*bag.Index, error) { return bag.NewIndex(ctx, documents) })
		if err != nil {
			return nil, err
		}
		return [][]byte{columnar.Section(x.Terms), columnar.Section(x.Starts), columnar.Section(x.Sizes), columnar.Section(x.Lists)}, nil
	})
	if err != nil {
		return nil, err
	}
	numbers := func(section int) []uint32 { return columnar.Items[uint32](lists.Sections[section]) }
	index := &bag.Index{Terms: numbers(0), Starts: numbers(1), Sizes: numbers(2), Lists: columnar.Items[uint16](lists.Sections[3]), Lengths: s.tokens}
	s.lists = lists
	s.index.Store(index)
	return index, nil
}

// Indexes returns the inverted lists of each part of the snapshot's documents, and makes the missing ones on every core.
func (s *Snapshot) Indexes(ctx context.Context) ([]*bag.Index, error) {
	indexes := make([]*bag.Index, len(s.Documents.parts))
	var group errgroup.Group
	group.SetLimit(cores.Count())
	for i, part := range s.Documents.parts {
		if indexes[i] = part.Segment.index.Load(); indexes[i] == nil {
			group.Go(guard.Func(func() (err error) {
				indexes[i], err = part.Segment.Index(ctx, s.Terms)
				return err
			}))
		}
	}
	return indexes, group.Wait()
}

package latent

import (
	"context"
	"maps"
	"runtime"
	"sync"
	"weak"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
)

// perSegment keeps what is derived from each segment, so that a commit costs only
// its own documents. It does not keep a segment that compaction has replaced.
type perSegment[T any] struct {
	mu      sync.Mutex
	derived map[weak.Pointer[counts.Segment]]*T
}

// of returns a value for each of the table's parts, and derives the missing ones, that many at once.
func (p *perSegment[T]) of(documents *counts.Documents, atOnce int, derive func(*counts.Segment) (*T, error)) ([]*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.derived == nil {
		p.derived = map[weak.Pointer[counts.Segment]]*T{}
	}
	maps.DeleteFunc(p.derived, func(segment weak.Pointer[counts.Segment], _ *T) bool { return segment.Value() == nil })

	parts := documents.Parts()
	values := make([]*T, len(parts))
	var group errgroup.Group
	group.SetLimit(atOnce)
	for i, part := range parts {
		if values[i] = p.derived[weak.Make(part.Segment)]; values[i] == nil {
			group.Go(func() (err error) {
				values[i], err = derive(part.Segment)
				return err
			})
		}
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	for i, part := range parts {
		p.derived[weak.Make(part.Segment)] = values[i]
	}
	return values, nil
}

// Indexes holds a corpus's inverted indexes, which no model affects. The zero value is ready.
type Indexes struct{ perSegment[retrieval.Index] }

func (x *Indexes) get(ctx context.Context, snapshot *counts.Snapshot) ([]*retrieval.Index, error) {
	return x.of(snapshot.Documents, runtime.GOMAXPROCS(0), func(segment *counts.Segment) (*retrieval.Index, error) {
		return checked(rows{segment: segment}, snapshot.Terms, func(documents lsi.Documents) (*retrieval.Index, error) {
			return retrieval.NewIndex(ctx, documents)
		})
	})
}

package filter

import (
	"context"
	"slices"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/schema"
)

// Corpus is what a filter reads. One of names and times alone needs only the snapshot.
type Corpus struct {
	Settings schema.Corpus
	// Snapshot has its documents.
	Snapshot *counts.Snapshot
	// Texts returns a reader of the snapshot's texts, for one goroutine. If it is given
	// a buffer, it reuses that, and each text lasts only until the next is asked for.
	Texts func(buffer *[]byte) FindText
	// TextParts is the same for the objects that hold them, in which phrases are looked for.
	TextParts func() FindTextPart
	// Models has an entry for each of [Filter.Models].
	Models map[string]Model
}

// FindText returns a document's text. found is false if the corpus does not have it.
type FindText func(context.Context, counts.Ref) (text counts.Text, found bool, err error)

// FindTextPart returns the object that would have a document's text, or nil.
type FindTextPart func(context.Context, counts.Ref) (*counts.TextPart, error)

// Values appends what a document has in some field to dst. It may be called from several goroutines at once.
type Values func(ref counts.Ref, dst []string) []string

// Model assigns the values of a field.
type Model struct {
	Values Values
	// Has, if set, returns a quick test for one value, which may be an earlier name of it.
	Has func(value string) func(counts.Ref) bool
	// Names holds every value that it can assign. If it is nil, they are too many, and are read from the documents.
	Names []string
	// Displays holds what people call the values that are ids.
	Displays map[string]string
	// Warning, if not empty, is what a user should know of the model.
	Warning string
}

// Values returns the values of one of the [Groupings].
func (c Corpus) Values(field string) Values {
	switch field {
	case Label:
		return counts.Ref.Labels
	case Tag:
		return counts.Ref.Tags
	}
	return c.Models[field].Values
}

// Choice is what a filter makes of one snapshot.
type Choice struct {
	// Documents is the very table that was chosen from if the filter has no condition.
	Documents *counts.Documents
	// Words holds the filter's words, and Patterns what it looks for in a text, as opposed to what it excludes.
	Words    []Word
	Patterns []Pattern

	corpus Corpus
	notes  []string
	fields []*fieldClause
}

// Choose returns the snapshot's documents that pass the filter.
func (f Filter) Choose(ctx context.Context, corpus Corpus) (*Choice, error) {
	return f.ChooseAmong(ctx, corpus, corpus.Snapshot.Documents)
}

// ChooseAmong is [Filter.Choose] for some of the snapshot's documents. It reads nothing of a
// segment that has none of them, or none in the filter's period, and works on every core.
func (f Filter) ChooseAmong(ctx context.Context, corpus Corpus, documents *counts.Documents) (*Choice, error) {
	choice := &Choice{Documents: documents, corpus: corpus}
	if f.All() {
		return choice, nil
	}
	f.since.noteSlip("since", choice)
	f.until.noteSlip("until", choice)
	root, err := compile(f.root, choice)
	if err != nil {
		return nil, err
	}
	parts, period := documents.Parts(), f.Period(corpus.Snapshot.Tally.Watermark)
	rows := make([]bag.RowSet, len(parts))
	var taken atomic.Int64
	group, ctx := errgroup.WithContext(ctx)
	for range min(cores.Count(), len(parts)) {
		group.Go(guard.Func(func() error {
			w := &worker{ctx: ctx, corpus: corpus}
			for i := taken.Add(1) - 1; i < int64(len(parts)); i = taken.Add(1) - 1 {
				w.segment, w.assigned, rows[i] = parts[i].Segment, nil, parts[i].Between(period.Since, period.Until)
				if err := root.run(w, rows[i]); err != nil {
					return err
				}
			}
			return nil
		}))
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	choice.Documents = documents.Only(rows)
	return choice, nil
}

// worker holds the buffers of one goroutine, which tests one segment at a time.
type worker struct {
	ctx     context.Context
	corpus  Corpus
	segment *counts.Segment
	// few is set if only a few of the segment's rows are tested, which are then read one by one.
	few *arrivalWords

	buffer []bag.Posting
	meta   []byte
	reader metaReader
	// assigned holds each model's values for the rows that it has been asked about, since that is slow and many clauses may ask.
	assigned map[string][][]string
	// findPart is nil until the first phrase needs it.
	findPart FindTextPart
	refs     []counts.Ref
}

// step is a compiled part of a filter. It takes the rows that fail it out of a set,
// so a slow step reads only the documents that have passed the quicker ones.
type step struct {
	cost   cost
	narrow func(w *worker, rows bag.RowSet) error
}

// cost orders the steps by what they read of each document.
type cost int

const (
	readsLists cost = iota
	readsNames
	readsMeta
	readsText
	asksModel
)

// run does nothing for a nil step, which stands for no condition.
func (s *step) run(w *worker, rows bag.RowSet) error {
	if err := w.ctx.Err(); err != nil || s == nil || rows.Len() == 0 {
		return err
	}
	return s.narrow(w, rows)
}

// inOrder returns a step that is made of others, the quickest first. It leaves out those that are nil, and is nil if all are.
func inOrder(steps []*step, narrow func(steps []*step, w *worker, rows bag.RowSet) error) *step {
	steps = slices.DeleteFunc(steps, func(s *step) bool { return s == nil })
	if len(steps) == 0 {
		return nil
	}
	slices.SortStableFunc(steps, func(a, b *step) int { return int(a.cost - b.cost) })
	return &step{steps[len(steps)-1].cost, func(w *worker, rows bag.RowSet) error { return narrow(steps, w, rows) }}
}

func allOf(steps ...*step) *step {
	return inOrder(steps, func(steps []*step, w *worker, rows bag.RowSet) error {
		for _, s := range steps {
			if err := s.run(w, rows); err != nil {
				return err
			}
		}
		return nil
	})
}

func noneOf(steps ...*step) *step {
	return inOrder(steps, func(steps []*step, w *worker, rows bag.RowSet) error {
		passed := make(bag.RowSet, len(rows))
		for _, s := range steps {
			copy(passed, rows)
			if err := s.run(w, passed); err != nil {
				return err
			}
			rows.Drop(passed)
		}
		return nil
	})
}

func anyOf(steps ...*step) *step { return noneOf(noneOf(steps...)) }

// holding passes the documents that hold any of these terms.
func holding(terms ...uint32) *step {
	terms = slices.Clone(terms)
	slices.Sort(terms)
	return &step{readsLists, func(w *worker, rows bag.RowSet) error {
		if len(terms) == 0 {
			clear(rows)
			return nil
		}
		if w.few != nil {
			w.holdingAmongFew(rows, terms)
			return nil
		}
		index, err := w.segment.Index(w.ctx, w.corpus.Snapshot.Terms)
		if err != nil {
			return err
		}
		holders := counts.NewRowSet(w.segment)
		for _, term := range terms {
			list, _ := index.List(term)
			for row := range list.All() {
				holders.Add(int(row))
			}
		}
		rows.Keep(holders)
		return nil
	}}
}

// eachRow passes the documents that pass a test.
func eachRow(c cost, passes func(*worker, counts.Ref) (bool, error)) *step {
	return &step{c, func(w *worker, rows bag.RowSet) error {
		for index := range rows.All() {
			passed, err := passes(w, counts.Ref{Segment: w.segment, Index: index})
			if err == nil && c == asksModel {
				err = w.ctx.Err()
			}
			if err != nil {
				return err
			}
			if !passed {
				rows.Remove(index)
			}
		}
		return nil
	}}
}

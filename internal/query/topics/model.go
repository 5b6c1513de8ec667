package topics

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// Model is an LSI fit that outlives its snapshot. It is safe for concurrent use.
type Model struct {
	*lsi.Model
	// names holds each column's term, since an id may pass to another term.
	names []string
	// tag, if not empty, is that of the only documents that the model knows.
	tag string
	// own says that it is the corpus's own model, which every scorer shares.
	own bool

	named   sync.Once
	name    string
	vectors counts.PerSegment[folded]
	folded  atomic.Bool

	mu      sync.Mutex
	binding counts.Binding
	bound   *lsi.Space
	typical atomic.Pointer[typicalRows]
}

// Fitter is a function with the signature of [lsi.Fit], such as retrieval.Fit.
type Fitter func(context.Context, bag.Documents, lsi.Options) (*lsi.Space, error)

// Weigh is the [Fitter] that decomposes nothing. It is enough for weights and for cosine search.
func Weigh(ctx context.Context, documents bag.Documents, o lsi.Options) (*lsi.Space, error) {
	return lsi.Weigh(ctx, documents, o.Scheme)
}

// Fit returns the model of the documents with this tag, or of all if it is empty.
func Fit(ctx context.Context, snapshot *counts.Snapshot, tag string, bounds Bounds, fit Fitter, o lsi.Options) (*Model, error) {
	tagged, err := filter.Filter{}.WithTag(tag).Choose(ctx, filter.Corpus{Snapshot: snapshot})
	if err != nil {
		return nil, err
	}
	chosen, population := matrixOf(snapshot, tagged.Documents, bounds, &o)
	space, err := counts.Checked(chosen, snapshot.Terms, func(documents bag.Documents) (*lsi.Space, error) { return fit(ctx, documents, o) })
	if err != nil {
		return nil, err
	}
	space.Population = population
	m := &Model{Model: space.Model, names: make([]string, len(space.Terms)), tag: tag}
	for column, id := range space.Terms {
		m.names[column] = snapshot.Terms.Name(id).Term
	}
	return m, nil
}

// Measure is [lsi.Measure] of the matrix that [Fit] would decompose.
func Measure(ctx context.Context, snapshot *counts.Snapshot, bounds Bounds, o lsi.Options) (*lsi.Dimensions, error) {
	chosen, population := matrixOf(snapshot, snapshot.Documents, bounds, &o)
	measured, err := counts.Checked(chosen, snapshot.Terms, func(documents bag.Documents) (*lsi.Dimensions, error) { return lsi.Measure(ctx, documents, o) })
	if err == nil {
		measured.Population = population
	}
	return measured, err
}

// partial says how the model was fitted to less than its corpus, if it was.
func (m *Model) partial() string { return boundsReason(m.Documents, len(m.Global), m.Part) }

// Bind returns the model's space under a snapshot's term ids.
func (m *Model) Bind(terms *counts.Terms) *lsi.Space {
	m.mu.Lock()
	defer m.mu.Unlock()
	if ids, moved := m.binding.To(terms, m.names); moved {
		m.bound = m.Model.Bind(ids)
	}
	return m.bound
}

// Bytes is about what the model takes with its documents folded in.
func (m *Model) Bytes() int {
	const perRow = 32
	return (len(m.names) + max(m.Documents, m.Population)) * (5*m.Rank() + perRow)
}

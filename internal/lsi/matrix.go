package lsi

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/bag"
	"github.com/fqstream/fqstream/internal/linalg"
)

// Documents is a list of documents that does not change: a corpus, or one segment of it.
type Documents interface {
	Len() int
	// Postings appends a document's postings, one for each of its terms, to dst.
	// It is called from several goroutines at once.
	Postings(dst []bag.Posting, row int) []bag.Posting
}

// batchRows documents are handled between looks at the context.
const batchRows = 512

// Weigh returns the space of rank 0 that has only the corpus's columns and global
// weights. That is all that [Space.Weight] and cosine search need, at the cost
// of one pass over the postings.
func Weigh(ctx context.Context, corpus Documents, scheme Scheme) (*Space, error) {
	space, _, err := survey(ctx, corpus, Options{Scheme: scheme})
	return space, err
}

// survey is Weigh that also counts the entries of the matrix.
func survey(ctx context.Context, corpus Documents, o Options) (space *Space, entries int, err error) {
	scheme := o.Scheme
	if err := scheme.Validate(); err != nil {
		return nil, 0, err
	}
	sums := make([]termSums, len(o.Totals))
	for id, totals := range o.Totals {
		sums[id].Totals = totals
	}
	if o.Totals == nil || scheme.Weighting == LogEntropy {
		if sums, err = sumTerms(ctx, corpus); err != nil {
			return nil, 0, err
		}
	}
	m := &Model{Scheme: scheme, Documents: corpus.Len()}
	for id, term := range sums {
		if term.Documents >= scheme.MinDF {
			m.Terms = append(m.Terms, uint32(id))
			entries += term.Documents
		}
	}
	// Common terms come first, so that the rows which products read most share the cache.
	slices.SortFunc(m.Terms, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(sums[b].Documents, sums[a].Documents), cmp.Compare(a, b))
	})
	m.Global = make([]float64, len(m.Terms))
	m.Energy = make([]float32, len(m.Terms))
	for column, id := range m.Terms {
		m.Global[column] = scheme.Weighting.global(sums[id], m.Documents)
	}
	return m.Bind(m.Terms), entries, nil
}

func sumTerms(ctx context.Context, corpus Documents) ([]termSums, error) {
	var sums []termSums
	var postings []bag.Posting
	for row := range corpus.Len() {
		if row%batchRows == 0 && ctx.Err() != nil {
			break
		}
		postings = corpus.Postings(postings[:0], row)
		for _, p := range postings {
			if missing := int(p.Term) + 1 - len(sums); missing > 0 {
				sums = append(sums, make([]termSums, missing)...)
			}
			term := &sums[p.Term]
			term.Documents++
			term.Frequency += uint64(p.Count)
			term.countLogs += float64(p.Count) * logCount(uint64(p.Count))
		}
	}
	return sums, ctx.Err()
}

// matrix returns the weighted corpus, which has at most that many entries.
func (s *Space) matrix(ctx context.Context, corpus Documents, entries int) (*linalg.CSR, error) {
	a := &linalg.CSR{
		Rows: corpus.Len(), Cols: len(s.Global), Start: make([]int, corpus.Len()+1),
		Index: make([]uint32, 0, entries), Value: make([]float32, 0, entries),
	}
	f := folder{space: s}
	var postings []bag.Posting
	for row := range a.Rows {
		if row%batchRows == 0 && ctx.Err() != nil {
			break
		}
		postings = corpus.Postings(postings[:0], row)
		if length := f.weigh(postings); s.Normalize && length > 0 {
			scale(f.values, 1/length)
		}
		a.Index, a.Value = append(a.Index, f.columns...), append(a.Value, f.values...)
		a.Start[row+1] = len(a.Index)
	}
	return a, ctx.Err()
}

// appendRow appends a document's non-zero entries, not normalized, and returns their Euclidean length.
func (s *Space) appendRow(columns []uint32, values []float32, postings []bag.Posting) ([]uint32, []float32, float64) {
	n := len(columns)
	columns, values = slices.Grow(columns, len(postings))[:n+len(postings)], slices.Grow(values, len(postings))[:n+len(postings)]
	var squares float64
	for _, p := range postings {
		column, ok := s.Column(p.Term)
		if !ok {
			continue
		}
		weight := s.Global[column]
		if p.Count < uint32(len(s.locals)) {
			weight *= s.locals[p.Count]
		} else {
			weight *= s.Weighting.Local(p.Count)
		}
		if weight != 0 {
			columns[n], values[n] = uint32(column), float32(weight)
			squares += weight * weight
			n++
		}
	}
	return columns[:n], values[:n], math.Sqrt(squares)
}

// Weight returns a term's entry in a document's row of the matrix: 0 if the
// document lacks the term or the term has no column.
func (s *Space) Weight(term uint32, document []bag.Posting) float64 {
	column, ok := s.Column(term)
	at := slices.IndexFunc(document, func(p bag.Posting) bool { return p.Term == term })
	if !ok || at < 0 {
		return 0
	}
	weight := s.Weighting.Local(document[at].Count) * s.Global[column]
	if s.Normalize && weight > 0 {
		_, _, length := s.appendRow(nil, nil, document)
		weight /= length
	}
	return weight
}

func scale(x []float32, factor float64) {
	for i := range x {
		x[i] *= float32(factor)
	}
}

package lsi

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// batchRows is how many documents are handled between checks for cancellation.
const batchRows = 512

// Weigh returns the space of rank 0 that has only the corpus's columns and global
// weights. That is all that [Space.Weight] and cosine search need, at the cost
// of one pass over the postings.
func Weigh(ctx context.Context, corpus bag.Documents, scheme Scheme) (*Space, error) {
	space, _, err := survey(ctx, corpus, Options{Scheme: scheme})
	return space, err
}

// survey is Weigh that also counts the entries of the matrix.
func survey(ctx context.Context, corpus bag.Documents, o Options) (space *Space, entries int, err error) {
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
		}
	}
	// Common terms come first, so that the rows which products read most share the cache.
	slices.SortFunc(m.Terms, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(sums[b].Documents, sums[a].Documents), cmp.Compare(a, b))
	})
	if m.Vocabulary = len(m.Terms); o.MaxTerms > 0 && m.Vocabulary > o.MaxTerms {
		m.Terms = slices.Clone(m.Terms[:o.MaxTerms])
	}
	m.Global = make([]float64, len(m.Terms))
	m.Energy = make([]float32, len(m.Terms))
	for column, id := range m.Terms {
		m.Global[column] = scheme.Weighting.global(sums[id], m.Documents)
		entries += sums[id].Documents
	}
	return m.Bind(m.Terms), entries, nil
}

func sumTerms(ctx context.Context, corpus bag.Documents) ([]termSums, error) {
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
func (s *Space) matrix(team linalg.Team, corpus bag.Documents, entries int) (*linalg.CSR, error) {
	a := &linalg.CSR{
		Rows: corpus.Len(), Cols: len(s.Global), Start: make([]int, corpus.Len()+1),
		Index: make([]uint32, entries), Value: make([]float32, entries),
	}
	// Each batch is weighed by itself, and then learns from the one before it where its entries go.
	places := make([]chan int, (a.Rows+batchRows-1)/batchRows+1)
	for i := range places {
		places[i] = make(chan int, 1)
	}
	places[0] <- 0
	folders := sync.Pool{New: func() any { return &folder{space: s} }}
	team.Each(a.Rows, batchRows, func(lo, hi int) {
		f, ends := folders.Get().(*folder), a.Start[lo+1:hi+1]
		defer folders.Put(f)
		f.weighRows(corpus, lo, ends)
		at := <-places[lo/batchRows]
		places[lo/batchRows+1] <- at + len(f.columns)
		copy(a.Index[min(at, entries):], f.columns)
		copy(a.Value[min(at, entries):], f.values)
		for i := range ends {
			ends[i] += at
		}
	})
	used := a.Start[a.Rows]
	if used > entries {
		return nil, fmt.Errorf("the documents hold %d postings, and their terms' totals only %d: restore a backup, or feed the corpus again", used, entries)
	}
	a.Index, a.Value = a.Index[:used], a.Value[:used]
	return a, team.Err()
}

// weighRows leaves the matrix's rows from first on in the buffers, and where each ends in ends.
func (f *folder) weighRows(corpus bag.Documents, first int, ends []int) {
	f.columns, f.values = f.columns[:0], f.values[:0]
	var postings []bag.Posting
	for i := range ends {
		postings = corpus.Postings(postings[:0], first+i)
		columns, values, length := f.space.appendRow(f.columns, f.values, postings)
		if f.space.Normalize && length > 0 {
			scale(values[len(f.values):], 1/length)
		}
		f.columns, f.values, ends[i] = columns, values, len(values)
	}
}

// columnEnergy returns the columns' squared lengths. The entries are always split into
// the same slabs, so that the rounding does not depend on the number of workers.
func columnEnergy(team linalg.Team, a *linalg.CSR) []float32 {
	var slabs [4][]float64
	size := len(a.Index)/len(slabs) + 1
	team.Each(len(a.Index), size, func(lo, hi int) {
		sums, values := make([]float64, a.Cols), a.Value[lo:hi]
		for k, column := range a.Index[lo:hi] {
			sums[column] += float64(values[k]) * float64(values[k])
		}
		slabs[lo/size] = sums
	})
	energy := make([]float32, a.Cols)
	for _, sums := range slabs {
		for column, sum := range sums {
			energy[column] += float32(sum)
		}
	}
	return energy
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

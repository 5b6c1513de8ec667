package classify

import (
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"gonum.org/v1/gonum/floats"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Counts is one snapshot of the category × term table, ready to score texts.
// Each method's part is built on first use, in time and memory linear in the
// non-zero counts. It is safe for concurrent use.
type Counts struct {
	categories []bag.Category
	documents  float64 // counted once under each label

	index         func() *termIndex
	table         func() *table
	born          func() *born
	mixtureWeight func() float64

	freq, laplace, mixture func() *joint
	// Only the last weight that a caller gave is kept, so queries cannot grow memory.
	givenMixture atomic.Pointer[joint]
}

// NewCounts wraps categories, which must be sorted by label and never change.
func NewCounts(categories []bag.Category) *Counts {
	c := &Counts{categories: categories}
	for _, category := range categories {
		c.documents += float64(category.Documents)
	}
	c.index = sync.OnceValue(func() *termIndex { return newTermIndex(categories) })
	c.table = sync.OnceValue(func() *table { return newTable(c.index(), categories) })
	c.born = sync.OnceValue(func() *born { return newBorn(c.index, categories) })
	c.mixtureWeight = sync.OnceValue(func() float64 { return likeliestMixtureWeight(c.table()) })
	c.freq = sync.OnceValue(func() *joint { return newFreq(c.table()) })
	c.laplace = sync.OnceValue(func() *joint { return newLaplace(c.table()) })
	c.mixture = sync.OnceValue(func() *joint { return newMixture(c.table(), c.mixtureWeight()) })
	return c
}

// MixtureWeight returns the r of Eq. 28 with the best leave-one-out likelihood.
func (c *Counts) MixtureWeight() float64 { return c.mixtureWeight() }

func (c *Counts) joint(o Options) *joint {
	switch {
	case o.Smoothing == Freq:
		return c.freq()
	case o.Smoothing == Laplace:
		return c.laplace()
	case o.MixtureWeight == nil:
		return c.mixture()
	}
	j := c.givenMixture.Load()
	if j == nil || j.mixtureWeight != *o.MixtureWeight {
		j = newMixture(c.table(), *o.MixtureWeight)
		c.givenMixture.Store(j)
	}
	return j
}

func (c *Counts) find(label string) (int, bool) {
	return slices.BinarySearchFunc(c.categories, label, func(category bag.Category, label string) int {
		return strings.Compare(category.Label, label)
	})
}

// termIndex lists the table's non-zero cells by term, then by category.
// Values live in slices parallel to category.
type termIndex struct {
	start    []uint32 // by term id, with one more at the end
	category []uint32
}

func newTermIndex(categories []bag.Category) *termIndex {
	ids := 0
	for _, c := range categories {
		if len(c.Terms) > 0 {
			ids = max(ids, int(c.Terms[len(c.Terms)-1])+1)
		}
	}
	x := &termIndex{start: make([]uint32, ids+1)}
	for _, c := range categories {
		for _, term := range c.Terms {
			x.start[term+1]++
		}
	}
	for term := range ids {
		x.start[term+1] += x.start[term]
	}
	x.category = transpose(x, categories, func(j, _ int) uint32 { return uint32(j) })
	return x
}

// transpose returns value(j, k), for the k-th term of each category j, in x's order.
func transpose[T uint32 | float64](x *termIndex, categories []bag.Category, value func(j, k int) T) []T {
	values := make([]T, x.start[x.ids()])
	next := slices.Clone(x.start)
	for j, c := range categories {
		for k, term := range c.Terms {
			values[next[term]] = value(j, k)
			next[term]++
		}
	}
	return values
}

// ids returns one more than the largest term id.
func (x *termIndex) ids() uint32 { return uint32(len(x.start) - 1) }

// span returns the positions of a term's cells.
func (x *termIndex) span(term uint32) (from, to uint32) { return x.start[term], x.start[term+1] }

// at returns a cell's entry in values, or 0 if the cell is empty.
func (x *termIndex) at(values []float64, term uint32, category int) float64 {
	from, to := x.span(term)
	if k, ok := slices.BinarySearch(x.category[from:to], uint32(category)); ok {
		return values[int(from)+k]
	}
	return 0
}

// table holds the counts and their sums, for the paper's methods.
type table struct {
	*termIndex
	count      []float64 // f_ij
	byTerm     []float64 // f_wi, by term id
	byCategory []float64 // f_cj
	total      float64   // F
	terms      []uint32  // the M ids in use
}

func newTable(x *termIndex, categories []bag.Category) *table {
	t := &table{
		termIndex:  x,
		count:      transpose(x, categories, func(j, k int) float64 { return float64(categories[j].Counts[k]) }),
		byTerm:     make([]float64, x.ids()),
		byCategory: make([]float64, len(categories)),
	}
	for j, c := range categories {
		t.byCategory[j] = float64(c.Tokens)
		t.total += float64(c.Tokens)
	}
	for term := range x.ids() {
		if from, to := x.span(term); from < to {
			t.terms = append(t.terms, term)
			t.byTerm[term] = floats.Sum(t.count[from:to])
		}
	}
	return t
}

// ratio returns a/b, or 0 if b is 0.
func ratio(a, b float64) float64 {
	if b == 0 {
		return 0
	}
	return a / b
}

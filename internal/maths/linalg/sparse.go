package linalg

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
)

// taskEntries is how many entries of a sparse product make one task for a worker: well under a millisecond's work.
const taskEntries = 1 << 16

// CSR is a sparse float32 matrix in compressed rows. A row's entries may come in any order.
type CSR struct {
	Rows, Cols int
	// Start has Rows + 1 offsets: row i's entries are Start[i] to Start[i+1] − 1.
	Start []int
	// Index holds each entry's column. The kernels trust it to be below Cols.
	Index []uint32
	Value []float32
}

// Row returns views of the columns and values of row i.
func (a *CSR) Row(i int) ([]uint32, []float32) {
	lo, hi := a.Start[i], a.Start[i+1]
	return a.Index[lo:hi], a.Value[lo:hi]
}

// Transpose returns aᵀ, with each row's entries in ascending order.
func (a *CSR) Transpose() *CSR {
	t := &CSR{
		Rows: a.Cols, Cols: a.Rows, Start: make([]int, a.Cols+1),
		Index: make([]uint32, len(a.Index)), Value: make([]float32, len(a.Value)),
	}
	for _, column := range a.Index {
		t.Start[column+1]++
	}
	for i := range t.Rows {
		t.Start[i+1] += t.Start[i]
	}
	next := slices.Clone(t.Start)
	for i := range a.Rows {
		index, value := a.Row(i)
		for k, column := range index {
			at := next[column]
			t.Index[at], t.Value[at] = uint32(i), value[k]
			next[column]++
		}
	}
	return t
}

// Scattered returns a matrix of the same shape with the same values in random, distinct cells.
func (a *CSR) Scattered(rng *rand.Rand) *CSR {
	s := &CSR{
		Rows: a.Rows, Cols: a.Cols, Start: make([]int, a.Rows+1),
		Index: make([]uint32, 0, len(a.Index)), Value: slices.Clone(a.Value),
	}
	rng.Shuffle(len(s.Value), func(i, j int) { s.Value[i], s.Value[j] = s.Value[j], s.Value[i] })
	// Drawing cells without replacement: a row gains an entry as often as it has free cells.
	sizes := s.Start[1:]
	for placed := 0; placed < len(s.Value); {
		if row := rng.IntN(a.Rows); rng.IntN(a.Cols) >= sizes[row] {
			sizes[row]++
			placed++
		}
	}
	takenBy := make([]int, a.Cols)
	for row := 1; row <= a.Rows; row++ {
		s.Start[row] += s.Start[row-1]
		for len(s.Index) < s.Start[row] {
			if column := rng.IntN(a.Cols); takenBy[column] != row {
				takenBy[column] = row
				s.Index = append(s.Index, uint32(column))
			}
		}
	}
	return s
}

// Combine sets dst to Σ_k value[k] · (row index[k] of x): one sparse vector times x.
func Combine(dst []float32, index []uint32, value []float32, x Dense) {
	if len(dst) != x.Cols || len(index) > 0 && int(slices.Max(index)) >= x.Rows {
		panic(fmt.Sprintf("linalg: sparse vector does not fit a %d×%d matrix", x.Rows, x.Cols))
	}
	gather(dst, index, value, x.Data, x.Stride)
}

// MulSparse sets dst to a · x.
func (t Team) MulSparse(dst Dense, a *CSR, x Dense) {
	mustAgree(dst.Rows == a.Rows && x.Rows == a.Cols && dst.Cols == x.Cols, "sparse product", dst, x)
	// Tasks are cut by entries, as a few rows of a transposed corpus hold most of them.
	t.Each(len(a.Index)+1, taskEntries, func(lo, hi int) {
		for i := sort.SearchInts(a.Start, lo); i < a.Rows && a.Start[i] < hi; i++ {
			index, value := a.Row(i)
			gather(dst.Row(i), index, value, x.Data, x.Stride)
		}
	})
}

// GramDirections returns AᵀA·x with its columns at unit length: one step of power
// iteration, for a narrow x, without the cost of transposing a.
func (t Team) GramDirections(a *CSR, x Dense) Dense {
	middle := NewDense(a.Rows, x.Cols)
	t.MulSparse(middle, a, x)
	normalizeColumns(middle)
	result := NewDense(a.Cols, x.Cols)
	for i := 0; i < a.Rows && t.Err() == nil; i++ {
		index, value := a.Row(i)
		scatter(result, index, value, middle.Row(i))
	}
	normalizeColumns(result)
	return result
}

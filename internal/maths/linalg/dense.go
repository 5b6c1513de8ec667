package linalg

import (
	"fmt"
	"math/rand/v2"
)

const (
	// stripRows of a block stay in the first-level cache while a tile passes over them.
	stripRows = 128
	// maxSlabs bounds the partial sums of a product over tall matrices.
	maxSlabs = 32
)

// Dense is a row-major float32 matrix, or a view of part of one.
type Dense struct {
	Rows, Cols int
	// Stride is the distance between rows in Data.
	Stride int
	Data   []float32
}

// NewDense returns a matrix of zeros.
func NewDense(rows, cols int) Dense {
	return Dense{Rows: rows, Cols: cols, Stride: cols, Data: make([]float32, rows*cols)}
}

// Reuse is [NewDense] in d's memory, if that is enough. d must not be used again.
// Getting new memory from the system takes longer than most of the arithmetic done in it.
func (d Dense) Reuse(rows, cols int) Dense {
	if cap(d.Data) < rows*cols {
		return NewDense(rows, cols)
	}
	clear(d.Data[:rows*cols])
	return d.reshaped(rows, cols)
}

// reshaped is [Dense.Reuse] for a matrix that will be overwritten: its cells may hold anything.
func (d Dense) reshaped(rows, cols int) Dense {
	if cap(d.Data) < rows*cols {
		return NewDense(rows, cols)
	}
	return Dense{Rows: rows, Cols: cols, Stride: cols, Data: d.Data[:rows*cols]}
}

// Row returns a view of row i.
func (d Dense) Row(i int) []float32 { return d.Data[i*d.Stride:][:d.Cols] }

// RowRange returns a view of rows lo to hi − 1.
func (d Dense) RowRange(lo, hi int) Dense {
	return Dense{Rows: hi - lo, Cols: d.Cols, Stride: d.Stride, Data: d.Data[min(lo*d.Stride, len(d.Data)):]}
}

// Columns returns a view of columns lo to hi − 1.
func (d Dense) Columns(lo, hi int) Dense {
	return Dense{Rows: d.Rows, Cols: hi - lo, Stride: d.Stride, Data: d.Data[min(lo, len(d.Data)):]}
}

// CopyFrom overwrites d with src, which has the same shape.
func (d Dense) CopyFrom(src Dense) {
	mustAgree(d.Rows == src.Rows && d.Cols == src.Cols, "copy", d, src)
	for i := range d.Rows {
		copy(d.Row(i), src.Row(i))
	}
}

// Transposed returns a copy of d with its rows as columns.
func (d Dense) Transposed() Dense {
	t := NewDense(d.Cols, d.Rows)
	for i := range d.Rows {
		for j, value := range d.Row(i) {
			t.Row(j)[i] = value
		}
	}
	return t
}

// ScaleColumns multiplies column j by factors[j].
func (d Dense) ScaleColumns(factors []float32) {
	for i := range d.Rows {
		row := d.Row(i)
		for j, factor := range factors[:len(row)] {
			row[j] *= factor
		}
	}
}

// addNoise adds to each cell a number drawn evenly from (−size, size).
func (d Dense) addNoise(rng *rand.Rand, size float32) {
	for i := range d.Rows {
		row := d.Row(i)
		for j := range row {
			row[j] += size * (2*rng.Float32() - 1)
		}
	}
}

// Dot returns the inner product of two vectors of one length.
func Dot(x, y []float32) float32 { return dot(x, y[:len(x)]) }

// MulAdd adds [blocks…] · b to dst, where the tall blocks stand side by side.
func (t Team) MulAdd(dst Dense, blocks []Dense, b Dense) {
	mustAgree(totalColumns(blocks, dst) == b.Rows && b.Cols == dst.Cols, "product", dst, b)
	t.Each(dst.Rows, stripRows, func(lo, hi int) {
		at := 0
		for _, a := range blocks {
			mulAdd(dst.RowRange(lo, hi), strided{a.Data[lo*a.Stride:], a.Stride, 1}, b.RowRange(at, at+a.Cols))
			at += a.Cols
		}
	})
}

// mulInPlace replaces the tall matrix a with a · b, for a square b.
func (t Team) mulInPlace(a, b Dense) {
	mustAgree(a.Cols == b.Rows && b.Rows == b.Cols, "product", a, b)
	t.Each(a.Rows, 16*stripRows, func(lo, hi int) {
		buffer := NewDense(stripRows, a.Cols)
		for ; lo < hi; lo += stripRows {
			strip := a.RowRange(lo, min(lo+stripRows, hi))
			product := buffer.RowRange(0, strip.Rows)
			clear(product.Data)
			mulAdd(product, strided{strip.Data, strip.Stride, 1}, b)
			strip.CopyFrom(product)
		}
	})
}

// Inner returns [blocks…]ᵀ · b: the inner products of the columns of tall matrices.
func (t Team) Inner(blocks []Dense, b Dense) Dense {
	return t.sumStrips(b.Rows, totalColumns(blocks, b), b.Cols, func(sum Dense, lo, hi int) {
		at := 0
		for _, a := range blocks {
			mulAdd(sum.RowRange(at, at+a.Cols), strided{a.Data[lo*a.Stride:], 1, a.Stride}, b.RowRange(lo, hi))
			at += a.Cols
		}
	})
}

// symmetricInner returns aᵀ · b, known to be symmetric, at about half the cost of [Team.Inner].
func (t Team) symmetricInner(a, b Dense) Dense {
	const band = 16
	mustAgree(a.Rows == b.Rows && a.Cols == b.Cols, "symmetric product", a, b)
	n := a.Cols
	s := t.sumStrips(a.Rows, n, n, func(sum Dense, lo, hi int) {
		for j := 0; j < n; j += band {
			end := min(j+band, n)
			mulAdd(sum.RowRange(j, n).Columns(j, end), strided{a.Data[lo*a.Stride+j:], 1, a.Stride}, b.RowRange(lo, hi).Columns(j, end))
		}
	})
	for i := range n {
		for j := range i {
			s.Row(j)[i] = s.Row(i)[j]
		}
	}
	return s
}

// sumStrips returns the rows × cols sum of what add gives for each strip of [0, height).
// Partial sums are added in a fixed order, whichever worker made them.
func (t Team) sumStrips(height, rows, cols int, add func(sum Dense, lo, hi int)) Dense {
	slab := roundUp(max(ceilDiv(height, maxSlabs), 8*stripRows), stripRows)
	partials := make([]Dense, ceilDiv(height, slab))
	t.Each(height, slab, func(lo, hi int) {
		sum := NewDense(rows, cols)
		partials[lo/slab] = sum
		for ; lo < hi && t.Err() == nil; lo += stripRows {
			add(sum, lo, min(lo+stripRows, hi))
		}
	})
	total := NewDense(rows, cols)
	for _, partial := range partials {
		for i, v := range partial.Data {
			total.Data[i] += v
		}
	}
	return total
}

// subtract takes [blocks…] · b from dst.
func (t Team) subtract(dst Dense, blocks []Dense, b Dense) {
	negated := NewDense(b.Rows, b.Cols)
	for i := range b.Rows {
		for j, v := range b.Row(i) {
			negated.Row(i)[j] = -v
		}
	}
	t.MulAdd(dst, blocks, negated)
}

// project removes from w its parts along an orthonormal basis, and returns their coefficients.
func (t Team) project(w Dense, basis []Dense) Dense {
	coefficients := t.Inner(basis, w)
	t.subtract(w, basis, coefficients)
	return coefficients
}

// totalColumns counts the columns of blocks, which must be as tall as other.
func totalColumns(blocks []Dense, other Dense) int {
	total := 0
	for _, block := range blocks {
		mustAgree(block.Rows == other.Rows, "product", block, other)
		total += block.Cols
	}
	return total
}

func mustAgree(ok bool, operation string, a, b Dense) {
	if !ok {
		panic(fmt.Sprintf("linalg: %s with shapes %d×%d and %d×%d", operation, a.Rows, a.Cols, b.Rows, b.Cols))
	}
}

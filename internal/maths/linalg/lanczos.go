package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
)

// zeroRatio is the share of the largest eigenvalue below which float32 products
// cannot tell an eigenvalue from zero.
const zeroRatio = 1e-6

// lanczos is block Lanczos with full reorthogonalization and thick restarts
// (Golub and Underwood, 1977; Wu and Simon, 2000). After each step,
//
//	G·Q = Q·H + F·Eᵀ
//
// where Q is the orthonormal basis, H = QᵀGQ, F is the remainder and E picks
// out the newest block. So an eigenpair (θ, y) of H gives the Ritz pair
// (θ, Q·y) of G, whose residual has the norm of F·Eᵀy.
type lanczos struct {
	team      Team
	gram      *gram
	rng       *rand.Rand
	basis     []Dense
	projected symmetric // H
	remainder Dense     // F, or the start block before the first step
	products  int       // vectors multiplied by G
}

// ritz holds the leading eigenpairs of H.
type ritz struct {
	values []float64
	// coordinates has a column y for each value.
	coordinates Dense
	// residual is the largest ‖G·x − θ·x‖ / θ among the pairs wanted.
	residual float64
}

// step adds the remainder to the basis, at the cost of one product with G.
func (l *lanczos) step() {
	l.orthonormalize(l.remainder, l.basis)
	l.extend()
}

// extend is step for a remainder that is orthonormal already, and orthogonal to the basis.
func (l *lanczos) extend() {
	block := l.remainder
	l.basis = append(l.basis, block)
	l.remainder = NewDense(block.Rows, block.Cols)
	l.gram.apply(l.team, l.remainder, block)
	l.products += block.Cols

	// Only the last two blocks are coupled to the new one; the rest of H's new rows is zero.
	var coupling Dense
	if len(l.basis) == 1 {
		coupling = l.team.symmetricInner(block, l.remainder)
		l.team.subtract(l.remainder, l.basis, coupling)
	} else {
		coupling = l.team.project(l.remainder, l.basis[len(l.basis)-2:])
	}
	old := l.projected.order
	grown := newSymmetric(old + block.Cols)
	copy(grown.data, l.projected.data)
	first := grown.order - coupling.Rows
	for j := range block.Cols {
		row := grown.row(old + j)
		for i := first; i < len(row); i++ {
			row[i] = float64(coupling.Row(i - first)[j])
		}
	}
	l.projected = grown
}

// orthonormalize makes w's columns orthonormal, and orthogonal to the basis:
//
//	W ← W − Q·QᵀW,  WᵀW = U·Λ·Uᵀ,  W ← W·U·Λ^−½
//
// One pass is enough unless it cancels much. Directions that vanish, as when the
// basis already spans the matrix's range, are replaced with random ones.
func (l *lanczos) orthonormalize(w Dense, basis []Dense) {
	const (
		maxPasses       = 8
		wellConditioned = 1e-2
	)
	for range maxPasses {
		removed := l.team.project(w, basis)
		squares, mix := symmetricFrom(l.team.symmetricInner(w, w)).eigen(l.team, w.Cols)
		floor := max(zeroRatio*squares[0], 1e-30)
		scales := make([]float32, w.Cols)
		sound := 0
		for j, square := range squares {
			scales[j] = float32(1 / math.Sqrt(max(square, floor)))
			if square > floor {
				sound++
			}
		}
		mix.ScaleColumns(scales)
		l.team.mulInPlace(w, mix)
		before := squares[0] + float64(Dot(removed.Data, removed.Data))
		if l.team.Err() != nil || sound == w.Cols && squares[w.Cols-1] > wellConditioned*before {
			return
		}
		// The noise is small, so that a direction that was only faint survives it.
		w.Columns(sound, w.Cols).addNoise(l.rng, float32(1e-2/math.Sqrt(float64(w.Rows))))
	}
}

// orthonormalizeStart is orthonormalize for a first block that may begin with the vectors
// of an earlier fit. It leaves alone the leading columns that need nothing, and counts them.
func (l *lanczos) orthonormalizeStart(w Dense) (kept int) {
	const rounding = 2e-5
	products := l.team.symmetricInner(w, w)
	for ; kept < w.Cols; kept++ {
		errors := products.Row(kept)[:kept+1]
		errors[kept]--
		if small := slices.Max(errors) <= rounding && slices.Min(errors) >= -rounding; !small {
			break
		}
	}
	switch {
	case kept == 0:
		l.orthonormalize(w, nil)
	case kept < w.Cols:
		l.orthonormalize(w.Columns(kept, w.Cols), []Dense{w.Columns(0, kept)})
	}
	return kept
}

// solve returns the leading count Ritz pairs, with the residual of the first wanted.
func (l *lanczos) solve(wanted, count int) ritz {
	h := symmetric{order: l.projected.order, data: slices.Clone(l.projected.data)}
	values, coordinates := h.eigen(l.team, count)
	newest := coordinates.RowRange(h.order-l.remainder.Cols, h.order)
	weighted := NewDense(newest.Rows, count)
	l.team.MulAdd(weighted, []Dense{l.team.symmetricInner(l.remainder, l.remainder)}, newest)
	r := ritz{values: values[:count], coordinates: coordinates}
	for j, value := range values[:wanted] {
		if value <= zeroRatio*values[0] {
			break
		}
		var square float64
		for i := range newest.Rows {
			square += float64(newest.Row(i)[j]) * float64(weighted.Row(i)[j])
		}
		r.residual = max(r.residual, math.Sqrt(max(square, 0))/value)
	}
	return r
}

// vectors returns the first count Ritz vectors, in spare's memory if that is enough.
func (l *lanczos) vectors(r ritz, count int, spare Dense) Dense {
	x := spare.Reuse(l.gram.order(), count)
	l.team.MulAdd(x, l.basis, r.coordinates.Columns(0, count))
	return x
}

// restart shrinks the basis to the Ritz vectors. The remainder stays valid for them.
func (l *lanczos) restart(r ritz) {
	l.basis = []Dense{l.vectors(r, len(r.values), Dense{})}
	l.projected = newSymmetric(len(r.values))
	for i, value := range r.values {
		l.projected.row(i)[i] = value
	}
}

package linalg

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"
)

// DefaultTolerance is the relative residual at which a truncated SVD stops. A
// singular value is then within half of it of a true one; as the error goes
// with the residual's square, on text it is under 0.1% from a cold start and
// under 1% from a warm one.
const DefaultTolerance = 0.04

const (
	blockWidth = 32
	// maxWarmSteps limits a warm start: by then its wide block has cost as much as a cold start would.
	maxWarmSteps = 3
	maxRestarts  = 20
	// exactZeroRatio is zeroRatio for a Gram matrix formed in float64.
	exactZeroRatio = 1e-12
)

// SVDOptions says which decomposition [Team.SVD] computes.
type SVDOptions struct {
	Rank int
	// Tolerance bounds ‖G·x − σ²·x‖ / σ² for every pair, where G is the Gram
	// operator. Zero means DefaultTolerance.
	Tolerance float64
	Seed      uint64
	// Start may hold at least Rank columns that nearly span the right singular
	// vectors, and is overwritten, but not kept. A poor guess only costs time,
	// but a direction that is exactly orthogonal to all of it goes unseen.
	Start Dense
}

// SVD is the leading part of A = U·Σ·Vᵀ. U is not kept: it is A·V·Σ⁻¹.
type SVD struct {
	// Values descend. There are fewer than asked for if the rest are zero.
	Values []float64
	// Right is V: a row for each column of A, and a column for each value.
	Right Dense
	// Residual is what the tolerance was compared with; 0 from the direct method.
	Residual float64
	// Products counts the vectors multiplied by the Gram operator.
	Products int
	// Warm says that the start was good enough to be used.
	Warm bool
	// Overlap is Startᵀ·Right for those first columns of Start that the solver used
	// unchanged, which makes it free to compute. It may have no rows.
	Overlap Dense
}

// SVD returns the largest singular values of a and their right vectors, from the
// Gram operator of its shorter side: directly where that side is little longer
// than the rank, and otherwise by block Lanczos. a itself is never made dense.
// Lanczos works in float32, and takes values under σ₁/1000 for zeros.
func (t Team) SVD(a *CSR, o SVDOptions) (SVD, error) {
	if min(o.Rank, len(a.Value)) <= 0 {
		return SVD{Right: NewDense(a.Cols, 0)}, t.Err()
	}
	g := newGram(a)
	if g.onRows && o.Start.Cols > 0 {
		start := NewDense(a.Rows, o.Start.Cols)
		t.MulSparse(start, a, o.Start)
		o.Start = start
	}
	s := t.leading(g, o)
	if g.onRows {
		// V = AᵀU·Σ⁻¹
		inverses := make([]float32, len(s.Values))
		for j, value := range s.Values {
			inverses[j] = float32(1 / value)
		}
		s.Right.ScaleColumns(inverses)
		right := NewDense(a.Cols, len(s.Values))
		t.MulSparse(right, g.tall, s.Right)
		s.Right, s.Overlap = right, Dense{}
	}
	if err := t.Err(); err != nil {
		return SVD{}, err
	}
	return s, nil
}

// leading is SVD with Start and Right on the Gram operator's own side.
func (t Team) leading(g *gram, o SVDOptions) SVD {
	rank := min(o.Rank, g.order())
	if isDirect(g.order(), rank) {
		squares, vectors := g.explicit(t).eigen(t, rank)
		values := positiveRoots(squares[:rank], exactZeroRatio)
		right := NewDense(g.order(), len(values))
		right.CopyFrom(vectors.Columns(0, len(values)))
		return SVD{Values: values, Right: right}
	}
	s := solver{
		lanczos: lanczos{team: t, gram: g, rng: rand.New(rand.NewPCG(o.Seed, 1))},
		rank:    rank, tolerance: cmp.Or(o.Tolerance, DefaultTolerance),
	}
	r, warm := s.warm(o.Start)
	if !warm {
		// A block finds at most as many copies of a repeated value as it has columns.
		width := blockWidth
		for r = s.cold(width); t.Err() == nil && mayLackCopies(r.values[:rank], width); r = s.cold(width) {
			width = min(2*width, roundUp(rank, 8))
		}
	}
	values := positiveRoots(r.values[:rank], zeroRatio)
	right := s.vectors(r, len(values), s.remainder)
	if sound := t.countNonZero(g, values, right); sound < len(values) {
		values, right = values[:sound], s.vectors(r, sound, right)
	}
	overlap := r.coordinates.RowRange(0, s.kept).Columns(0, len(values))
	return SVD{Values: values, Right: right, Residual: r.residual, Products: s.products, Warm: warm, Overlap: overlap}
}

// countNonZero returns how many of the singular values are truly above zero. Rounding
// in long sums can lift a zero of the Gram operator over zeroRatio, but hardly
// shows in ‖A·x‖, so small values are checked against that.
func (t Team) countNonZero(g *gram, values []float64, vectors Dense) int {
	const suspectRatio = 0.05
	first := slices.IndexFunc(values, func(value float64) bool { return value < suspectRatio*values[0] })
	for lo := first; first >= 0 && lo < len(values); lo += panelWidth {
		panel := vectors.Columns(lo, min(lo+panelWidth, len(values)))
		image := NewDense(g.tall.Rows, panel.Cols)
		t.MulSparse(image, g.tall, panel)
		for j, square := range columnDots(image, image) {
			if math.Sqrt(square) < values[lo+j]/2 {
				return lo + j
			}
		}
	}
	return len(values)
}

// basisLimit is the size of basis at which Lanczos restarts.
func basisLimit(rank int) int { return 4*rank + 8*blockWidth }

// isDirect says that a full basis, with its remainder, would about fill the space.
func isDirect(order, rank int) bool { return order <= basisLimit(rank)+rank+2*blockWidth }

// solver decides when a Lanczos iteration checks, restarts and stops.
type solver struct {
	lanczos
	rank      int
	tolerance float64
	// kept is how many of a warm start's columns begin the basis unchanged.
	kept int
}

func (s *solver) begin(start Dense) {
	s.basis, s.projected, s.remainder, s.kept = nil, symmetric{}, start, 0
}

// warm takes the whole start as one wide block, so its first step is a
// Rayleigh–Ritz projection on the old space, and is often the last.
func (s *solver) warm(start Dense) (ritz, bool) {
	// Each further step cuts the residual by about this factor.
	const gain = 3
	if start.Cols < s.rank || start.Cols*maxWarmSteps > basisLimit(s.rank) {
		return ritz{}, false
	}
	s.begin(start)
	s.kept = s.orthonormalizeStart(start)
	s.extend()
	for left := maxWarmSteps - 1; left >= 0; left-- {
		r := s.solve(s.rank, s.rank)
		// Give up if the residual is too large to converge in the steps left, or if a value
		// is zero: the start may have missed its direction, which a cold start would find.
		if r.values[s.rank-1] <= zeroRatio*r.values[0] || r.residual > s.tolerance*math.Pow(gain, float64(left)) {
			break
		}
		if r.residual <= s.tolerance {
			return r, true
		}
		s.step()
	}
	return ritz{}, false
}

// cold iterates from a random block. It goes on to half the tolerance, which
// takes a step or two more and leaves later warm starts room to drift.
func (s *solver) cold(width int) ritz {
	start := NewDense(s.gram.order(), width)
	start.addNoise(s.rng, 1)
	s.begin(start)
	goal := s.tolerance / 2
	kept := roundUp(s.rank+blockWidth, 8)
	// A check costs about as much as a step, and text needs a basis of three times the rank.
	nextCheck := 3*s.rank + 3*blockWidth
	for restarts := 0; ; {
		s.step()
		size := s.projected.order
		full := size+width > basisLimit(s.rank)
		if size < nextCheck && !full {
			continue
		}
		r := s.solve(s.rank, kept)
		if r.residual <= goal || restarts == maxRestarts || s.team.Err() != nil {
			return r
		}
		if full {
			s.restart(r)
			restarts++
		}
		nextCheck = s.projected.order + s.rank/8
		if r.residual > 2*goal {
			nextCheck += s.rank / 8
		}
	}
}

// mayLackCopies reports whether a block of this width may have missed copies of a repeated
// value: that is, whether width of the descending values are nearly equal, and a smaller one follows.
func mayLackCopies(values []float64, width int) bool {
	const equal = 1.002
	last := max(values[len(values)-1], zeroRatio*values[0])
	for i := 0; i+width < len(values); i++ {
		if values[i] <= equal*values[i+width-1] && values[i] > equal*last {
			return true
		}
	}
	return false
}

// positiveRoots returns the roots of the descending squares that exceed ratio times the first.
func positiveRoots(squares []float64, ratio float64) []float64 {
	roots := make([]float64, 0, len(squares))
	for _, square := range squares {
		if square <= max(ratio*squares[0], 0) {
			break
		}
		roots = append(roots, math.Sqrt(square))
	}
	return roots
}

// SVDBytes estimates the peak memory of [Team.SVD] on a matrix of that shape and
// number of entries, with the start and the result but without the matrix itself.
func SVDBytes(rows, cols, entries, rank int) int64 {
	short, long := int64(min(rows, cols)), int64(max(rows, cols))
	k := min(int64(rank), short)
	bytes := 8*int64(entries) + 16*int64(cols) + 4*(short+2*int64(cols))*(k+blockWidth)
	order := short
	if !isDirect(int(short), int(k)) {
		order = int64(basisLimit(int(k)))
		bytes += 4*short*(order+blockWidth) + 4*(short+long)*panelWidth
	}
	// Two triangles of float64, and 1.25 rotations of 24 bytes a cell.
	return bytes + (8+30)*order*order
}

package linalg

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"
)

// The symmetric eigenproblem is solved here, and not by gonum's EigenSym, as it
// is on the hot path: this one reads the matrix once a step and computes only
// the vectors asked for. Tests compare the two.

// symmetric is the lower triangle of a symmetric matrix, packed by rows.
type symmetric struct {
	order int
	data  []float64
}

func newSymmetric(order int) symmetric {
	return symmetric{order: order, data: make([]float64, order*(order+1)/2)}
}

// symmetricFrom copies the lower triangle of the square matrix d.
func symmetricFrom(d Dense) symmetric {
	s := newSymmetric(d.Rows)
	for i := range d.Rows {
		for j := range i + 1 {
			s.row(i)[j] = float64(d.Row(i)[j])
		}
	}
	return s
}

// row returns row i up to and including the diagonal.
func (s symmetric) row(i int) []float64 { return s.data[i*(i+1)/2:][:i+1] }

// eigen returns every eigenvalue in descending order, and as columns the
// eigenvectors of the first few. It overwrites s.
func (s symmetric) eigen(t Team, vectors int) ([]float64, Dense) {
	n := s.order
	diagonal, beside := s.tridiagonalize(t)
	var rotations []rotation
	record := func(rotation) {}
	if vectors > 0 {
		rotations = make([]rotation, 0, n*n*5/4)
		record = func(r rotation) { rotations = append(rotations, r) }
	}
	diagonalize(diagonal, beside, record)
	order := descending(diagonal)
	values := make([]float64, n)
	for i, from := range order {
		values[i] = diagonal[from]
	}

	// An eigenvector is a unit vector taken back through every rotation and reflection.
	const grain = 64
	result := NewDense(n, vectors)
	t.Each(vectors, grain, func(lo, hi int) {
		width := hi - lo
		panel := make([]float64, n*width)
		for j, from := range order[lo:hi] {
			panel[from*width+j] = 1
		}
		for _, r := range slices.Backward(rotations) {
			pair := panel[r.row*width:]
			rotate(pair[:width], pair[width:2*width], r.cos, r.sin)
		}
		s.reflectBack(t, panel, width)
		for i := range n {
			for j, v := range panel[i*width:][:width] {
				result.Row(i)[lo+j] = float32(v)
			}
		}
	})
	return values, result
}

// descending returns the positions of values, largest first.
func descending(values []float64) []int {
	order := make([]int, len(values))
	for i := range order {
		order[i] = i
	}
	slices.SortStableFunc(order, func(i, j int) int { return cmp.Compare(values[j], values[i]) })
	return order
}

// tridiagonalize reduces s by Householder reflections I − uuᵀ, from the last row up:
//
//	p = S·u,  w = p − (uᵀp/2)·u,  S ← S − u·wᵀ − w·uᵀ
//
// beside[i] joins rows i and i + 1. Each row of s is left holding its u.
func (s symmetric) tridiagonalize(t Team) (diagonal, beside []float64) {
	n := s.order
	diagonal, beside = make([]float64, n), make([]float64, n)
	negligible := 1e-18 * floats.Norm(s.data, math.Inf(1))
	// v and w are the last step's u and w, whose update is still to be made.
	v, w, p := make([]float64, n), make([]float64, n), make([]float64, n)
	for i := n - 1; i >= 0 && t.Err() == nil; i-- {
		row := s.row(i)
		for j := range row {
			row[j] -= v[i]*w[j] + w[i]*v[j]
		}
		diagonal[i] = row[i]
		if i == 0 {
			break
		}
		u := row[:i]
		beside[i-1] = householder(u, negligible)
		for r := range i {
			above := s.row(r)
			above[r] -= 2 * v[r] * w[r]
			p[r] = above[r]*u[r] + reflectRow(above[:r], v, w, u, p, v[r], w[r], u[r])
		}
		floats.AddScaledTo(w[:i], p[:i], -floats.Dot(u, p[:i])/2, u)
		v = u
	}
	return diagonal, beside
}

// householder overwrites x with the u for which (I − uuᵀ)·x is zero but for its
// last value, and returns that value.
func householder(x []float64, negligible float64) float64 {
	last := len(x) - 1
	norm := math.Sqrt(floats.Dot(x, x))
	if norm <= negligible {
		clear(x)
		return 0
	}
	norm = math.Copysign(norm, x[last])
	x[last] += norm
	floats.Scale(1/math.Sqrt(norm*x[last]), x)
	return -norm
}

// reflectBack applies the reflections that tridiagonalize left in s to a row-major panel.
func (s symmetric) reflectBack(t Team, panel []float64, width int) {
	along := make([]float64, width)
	for i := 1; i < s.order && t.Err() == nil; i++ {
		u := s.row(i)[:i]
		clear(along)
		for r, factor := range u {
			floats.AddScaled(along, factor, panel[r*width:][:width])
		}
		for r, factor := range u {
			floats.AddScaled(panel[r*width:][:width], -factor, along)
		}
	}
}

// rotation is a plane rotation of coordinates row and row + 1.
type rotation struct {
	row      int
	cos, sin float64
}

// diagonalize turns the diagonal of a tridiagonal matrix into its eigenvalues, in
// no order, by QL sweeps with Wilkinson's shift. The product of the rotations,
// in the order recorded, has the eigenvectors as its columns.
func diagonalize(diagonal, beside []float64, record func(rotation)) {
	// Convergence is cubic, so the limit only guards against input that is not finite.
	const maxSweeps = 60
	n := len(diagonal)
	negligible := 0x1p-52 * (floats.Norm(diagonal, math.Inf(1)) + floats.Norm(beside, math.Inf(1)))
	for first := range n {
		for range maxSweeps {
			last := first
			for last < n-1 && math.Abs(beside[last]) > negligible {
				last++
			}
			if last == first {
				break
			}
			sweep(diagonal, beside, first, last, record)
		}
	}
}

// sweep makes one implicit QL step on rows first to last, chasing the bulge upwards.
func sweep(d, e []float64, first, last int, record func(rotation)) {
	g := (d[first+1] - d[first]) / (2 * e[first])
	g = d[last] - d[first] + e[first]/(g+math.Copysign(math.Hypot(g, 1), g))
	sin, cos, moved := 1.0, 1.0, 0.0
	for i := last - 1; i >= first; i-- {
		bulge, b := sin*e[i], cos*e[i]
		r := math.Sqrt(bulge*bulge + g*g)
		e[i+1] = r
		if r == 0 {
			d[i+1] -= moved
			e[last] = 0
			return
		}
		sin, cos = bulge/r, g/r
		g = d[i+1] - moved
		r = (d[i]-g)*sin + 2*cos*b
		moved = sin * r
		d[i+1] = g + moved
		g = cos*r - b
		record(rotation{row: i, cos: cos, sin: sin})
	}
	d[first] -= moved
	e[first], e[last] = g, 0
}

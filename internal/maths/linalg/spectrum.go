package linalg

import (
	"math"
	"math/rand/v2"
	"slices"
	"sort"
)

const (
	// leadingValues are computed outright: they stand too far apart to be read from a density.
	leadingValues   = 64
	quadratureSteps = 48
	// gridPoints is the resolution, in singular values, at which the probes are averaged.
	gridPoints = 4096
	// A quadrature node below zeroNode times the smallest leading value is taken for singular values of 0.
	zeroNode = 3e-3
)

// Spectrum returns all the squared singular values of a, zeros included, in
// descending order. For a shorter side p, it takes 4p² bytes and time in p³.
func (t Team) Spectrum(a *CSR) ([]float64, error) {
	squares, _ := newGram(a).explicit(t).eigen(t, 0)
	clear(squares[len(positiveRoots(squares, exactZeroRatio)):])
	return squares, t.Err()
}

// EstimateSpectrum approximates [Team.Spectrum] in time linear in a's entries.
// The leading values come from a truncated SVD. The density of the rest comes from
// stochastic Lanczos quadrature (Ubaru, Chen and Saad, 2017), with the leading
// vectors projected out, and its quantiles stand in for the values.
func (t Team) EstimateSpectrum(a *CSR, seed uint64) ([]float64, error) {
	squares := make([]float64, min(a.Rows, a.Cols))
	if len(a.Value) == 0 {
		return squares, t.Err()
	}
	g := newGram(a)
	head := t.leading(g, SVDOptions{Rank: leadingValues, Seed: seed})
	for i, value := range head.Values {
		squares[i] = value * value
	}
	if len(head.Values) < leadingValues || len(squares) == leadingValues || t.Err() != nil {
		return squares, t.Err()
	}
	// Counting k values has a relative error of √(2/(k·probes)), and large matrices have large k.
	probes := 64
	if len(squares) > 10_000 {
		probes = 16
	}
	rules := t.quadratures(g, head, probes, rand.New(rand.NewPCG(seed, 2)))
	fillQuantiles(squares[leadingValues:], rules, head.Values[leadingValues-1])
	return squares, t.Err()
}

// quadrature is one probe's view of the distribution of singular values: the
// share above[i] of them exceeds nodes[i], and the nodes ascend.
type quadrature struct{ nodes, above []float64 }

// quadratures runs an independent three-term Lanczos recurrence from each random probe:
//
//	w = G·q − β·q_previous,  α = w·q,  w ← w − α·q,  β = ‖w‖,  q_next = w/β
func (t Team) quadratures(g *gram, head SVD, probes int, rng *rand.Rand) []quadrature {
	n, basis := g.order(), []Dense{head.Right}
	previous, q, w := NewDense(n, probes), NewDense(n, probes), NewDense(n, probes)
	alphas, betas := make([][]float64, probes), make([][]float64, probes)
	for i := range q.Data {
		q.Data[i] = float32(2*rng.IntN(2) - 1)
	}
	t.project(q, basis)
	beta := normalizeColumns(q)
	for range min(quadratureSteps, n-len(head.Values)) {
		g.apply(t, w, q)
		subtractScaled(w, previous, beta)
		alpha := columnDots(w, q)
		subtractScaled(w, q, alpha)
		t.project(w, basis)
		beta = normalizeColumns(w)
		if t.Err() != nil {
			return nil
		}
		for j := range probes {
			alphas[j], betas[j] = append(alphas[j], alpha[j]), append(betas[j], beta[j])
		}
		previous, q, w = q, w, previous
	}
	rules := make([]quadrature, probes)
	for j := range rules {
		rules[j] = gaussRule(alphas[j], betas[j], zeroNode*slices.Min(head.Values))
	}
	return rules
}

// gaussRule turns a recurrence into a quadrature (Golub and Welsch, 1969): the
// nodes are the tridiagonal matrix's eigenvalues, and the weights the squares
// of its eigenvectors' first entries. Half of a weight lies either side of its node,
// but the weight of nodes below floor is all at 0: it is the matrix's null space.
func gaussRule(alpha, beta []float64, floor float64) quadrature {
	first := make([]float64, len(alpha))
	first[0] = 1
	beta[len(beta)-1] = 0
	diagonalize(alpha, beta, func(r rotation) {
		rotateGo(first[r.row:r.row+1], first[r.row+1:], r.cos, -r.sin)
	})
	var rule quadrature
	var total float64
	for _, i := range descending(alpha) {
		if alpha[i] < floor*floor {
			rule.nodes, rule.above = append(rule.nodes, 0), append(rule.above, total)
			break
		}
		weight := first[i] * first[i]
		rule.nodes = append(rule.nodes, math.Sqrt(alpha[i]))
		rule.above = append(rule.above, total+weight/2)
		total += weight
	}
	slices.Reverse(rule.nodes)
	slices.Reverse(rule.above)
	return rule
}

// shareAbove interpolates the share of singular values that exceed x.
func (q quadrature) shareAbove(x float64) float64 {
	switch i := sort.SearchFloat64s(q.nodes, x); i {
	case 0:
		return 1
	case len(q.nodes):
		return 0
	default:
		along := (x - q.nodes[i-1]) / (q.nodes[i] - q.nodes[i-1])
		return q.above[i-1] + along*(q.above[i]-q.above[i-1])
	}
}

// fillQuantiles sets squares to the squared quantiles, from top down, of the rules' mean distribution.
// It leaves alone those that are zero.
func fillQuantiles(squares []float64, rules []quadrature, top float64) {
	filled, lastCount, step := 0, 0.0, top/gridPoints
	for point := gridPoints; point > 0; point-- {
		x := float64(point) * step
		var count float64
		for _, rule := range rules {
			count += rule.shareAbove(x) * float64(len(squares)) / float64(len(rules))
		}
		for ; filled < len(squares) && float64(filled)+0.5 <= count; filled++ {
			value := min(top, x+step*(count-float64(filled)-0.5)/(count-lastCount))
			squares[filled] = value * value
		}
		lastCount = count
	}
}

func columnDots(a, b Dense) []float64 {
	dots := make([]float64, a.Cols)
	for i := range a.Rows {
		x, y := a.Row(i), b.Row(i)
		for j := range dots {
			dots[j] += float64(x[j] * y[j])
		}
	}
	return dots
}

// subtractScaled takes factors[j] times column j of x from that of dst.
func subtractScaled(dst, x Dense, factors []float64) {
	for i := range dst.Rows {
		to, from := dst.Row(i), x.Row(i)
		for j, factor := range factors {
			to[j] -= float32(factor) * from[j]
		}
	}
}

// normalizeColumns scales each non-zero column to unit length, and returns the lengths.
func normalizeColumns(d Dense) []float64 {
	lengths := columnDots(d, d)
	scales := make([]float32, d.Cols)
	for j, square := range lengths {
		if lengths[j] = math.Sqrt(square); square > 1e-30 {
			scales[j] = float32(1 / lengths[j])
		}
	}
	d.ScaleColumns(scales)
	return lengths
}

// SpectrumBytes estimates the peak memory of [Team.Spectrum] or, if not exact,
// of [Team.EstimateSpectrum], without the matrix itself.
func SpectrumBytes(rows, cols, entries int, exact bool) int64 {
	if short := int64(min(rows, cols)); exact {
		return 8*int64(entries) + 16*int64(cols) + 4*short*short
	}
	return SVDBytes(rows, cols, entries, leadingValues)
}

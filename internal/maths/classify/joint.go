package classify

import (
	"math"
	"sync"
)

// joint is one of the paper's probability models. Each is a dense background of
// rank one plus the sparse counts, so none needs terms × categories memory:
//
//	P(w,c) = u_w·v_c + s_w·t_c·f_wc
type joint struct {
	*table
	u, s          func(term uint32) float64
	v, t          []float64
	mixtureWeight float64
	// rawCosine makes tfidf-cos use f_wc itself in place of P(w,c).
	rawCosine bool

	termProbability []float64 // P(w), by term id
	prior           []float64 // P(c)
	meanGivenTerm   []float64 // Q(c) = (1/M)·Σ_w P(c|w)
	cosineNorms     func() []float64
}

// newFreq is Eq. 26: P(w) = 1/M and P(c|w) = f_wc/f_w.
func newFreq(t *table) *joint {
	j := &joint{table: t, rawCosine: true}
	j.u, j.v = constant(0), t.mapCategories(func(float64) float64 { return 0 })
	j.s = func(term uint32) float64 { return 1 / (float64(len(t.terms)) * t.byTerm[term]) }
	j.t = t.mapCategories(func(float64) float64 { return 1 })
	return j.withMarginals()
}

// newLaplace is Eq. 27: P(c) = f_c/F and P(w|c) = (1 + f_wc)/(M + f_c).
func newLaplace(t *table) *joint {
	unit := t.mapCategories(func(fc float64) float64 { return ratio(fc, t.total*(float64(len(t.terms))+fc)) })
	j := &joint{table: t, u: constant(1), v: unit, s: constant(1), t: unit}
	return j.withMarginals()
}

// newMixture is Eq. 28: P(w) = f_w/F and P(c|w) = (1 − r)·f_c/F + r·f_wc/f_w.
func newMixture(t *table, r float64) *joint {
	j := &joint{table: t, mixtureWeight: r}
	j.u = func(term uint32) float64 { return t.byTerm[term] / t.total }
	j.v = t.mapCategories(func(fc float64) float64 { return (1 - r) * ratio(fc, t.total) })
	j.s, j.t = constant(ratio(r, t.total)), t.mapCategories(func(float64) float64 { return 1 })
	return j.withMarginals()
}

func constant(x float64) func(uint32) float64 { return func(uint32) float64 { return x } }

func (t *table) mapCategories(f func(fc float64) float64) []float64 {
	out := make([]float64, len(t.byCategory))
	for c, fc := range t.byCategory {
		out[c] = f(fc)
	}
	return out
}

// withMarginals fills in P(w), P(c) and Q(c), summing the background in closed form.
func (j *joint) withMarginals() *joint {
	j.termProbability = make([]float64, j.ids())
	j.prior = make([]float64, len(j.v))
	j.meanGivenTerm = make([]float64, len(j.v))
	j.cosineNorms = sync.OnceValue(j.computeCosineNorms)

	var sumU, sumV, sumUOverP float64
	for _, v := range j.v {
		sumV += v
	}
	for _, term := range j.terms {
		u, s := j.u(term), j.s(term)
		from, to := j.span(term)
		p := u * sumV
		for k := from; k < to; k++ {
			p += s * j.t[j.category[k]] * j.count[k]
		}
		for k := from; k < to; k++ {
			c := j.category[k]
			sparse := s * j.t[c] * j.count[k]
			j.prior[c] += sparse
			j.meanGivenTerm[c] += sparse / p
		}
		j.termProbability[term] = p
		sumU += u
		sumUOverP += u / p
	}
	for c, v := range j.v {
		j.prior[c] += sumU * v
		j.meanGivenTerm[c] = ratio(j.meanGivenTerm[c]+sumUOverP*v, float64(len(j.terms)))
	}
	return j
}

// probability returns P(w,c).
func (j *joint) probability(term uint32, c int) float64 {
	return j.u(term)*j.v[c] + j.s(term)*j.t[c]*j.at(j.count, term, c)
}

// likeliestMixtureWeight returns the r that best predicts each token's category
// from all the other tokens. It maximizes
//
//	Σ f_wc·ln((1 − r)·(f_c − 1)/(F − 1) + r·(f_wc − 1)/(f_w − 1))
//
// over the terms seen more than once. That is concave, so Newton's method inside
// a shrinking bracket finds the top. The bracket stops short of 0, which ignores
// the text, and of 1, which lets a single word rule a category out.
func likeliestMixtureWeight(t *table) float64 {
	low, high, r := 0.001, 0.999, 0.5
	for range 50 {
		slope, curvature := mixtureDerivatives(t, r)
		if curvature == 0 {
			break
		}
		if slope > 0 {
			low = r
		} else {
			high = r
		}
		next := r + slope/curvature
		if next < low || next > high {
			next = (low + high) / 2
		}
		if math.Abs(next-r) < 1e-7 {
			return next
		}
		r = next
	}
	return r
}

// mixtureDerivatives returns the likelihood's first derivative and minus its second.
func mixtureDerivatives(t *table, r float64) (slope, curvature float64) {
	background := t.mapCategories(func(fc float64) float64 { return ratio(fc-1, t.total-1) })
	for _, term := range t.terms {
		others := t.byTerm[term] - 1
		if others == 0 {
			continue
		}
		for k, to := t.span(term); k < to; k++ {
			base := background[t.category[k]]
			gain := (t.count[k]-1)/others - base
			d := ratio(gain, base+r*gain)
			slope += t.count[k] * d
			curvature += t.count[k] * d * d
		}
	}
	return slope, curvature
}

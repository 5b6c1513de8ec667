package classify

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// fqSigma is Eq. 22 with P(w) = 1/M, as the paper's case F1 has it:
//
//	(1/M)·Σ h_w·P(c|w)·ln(P(c|w)/Q(c))
//
// Where f_wc is 0, P(c|w) is g_w·v_c with g_w = u_w/P(w). So every term is first
// summed as if its cell were empty, and the non-zero cells are then corrected.
func (j *joint) fqSigma(text []bag.Posting) verdict {
	scores := make([]float64, len(j.v))
	var sumG, sumGLogG float64
	for _, p := range text {
		h := float64(p.Count)
		g := j.u(p.Term) / j.termProbability[p.Term]
		s := j.s(p.Term) / j.termProbability[p.Term]
		sumG += h * g
		sumGLogG += h * information(g, 1)
		for k, to := j.span(p.Term); k < to; k++ {
			c := j.category[k]
			empty, q := g*j.v[c], j.meanGivenTerm[c]
			scores[c] += h * (information(empty+s*j.t[c]*j.count[k], q) - information(empty, q))
		}
	}
	terms := float64(len(j.terms))
	for c, v := range j.v {
		scores[c] = ratio(scores[c]+v*sumGLogG+sumG*information(v, j.meanGivenTerm[c]), terms)
	}
	return verdict{scores: scores, confidence: topShare(scores), weight: func(p bag.Posting, c int) float64 {
		givenTerm := j.probability(p.Term, c) / j.termProbability[p.Term]
		return float64(p.Count) * information(givenTerm, j.meanGivenTerm[c]) / terms
	}}
}

// information returns p·ln(p/q), or 0 if either is 0.
func information(p, q float64) float64 {
	if p == 0 || q == 0 {
		return 0
	}
	return p * (math.Log(p) - math.Log(q))
}

// nBayes is Eq. 31, the posterior: P(c|w*) ∝ P(c)·Π P(w|c)^h_w.
func (j *joint) nBayes(text []bag.Posting) verdict {
	scores := j.logLikelihoods(text)
	top := slices.Max(scores)
	if math.IsInf(top, -1) {
		clear(scores)
		return verdict{scores: scores, reason: ZeroProbability}
	}
	var sum float64
	for c := range scores {
		scores[c] = math.Exp(scores[c] - top)
		sum += scores[c]
	}
	for c := range scores {
		scores[c] /= sum
	}
	return verdict{scores: scores, confidence: 1 / sum, weight: func(p bag.Posting, c int) float64 {
		// The floor keeps a word that rules a category out from weighing infinitely.
		lift := ratio(j.probability(p.Term, c), j.prior[c]*j.termProbability[p.Term])
		return float64(p.Count) * math.Log(max(lift, 1e-30))
	}}
}

// logLikelihoods returns ln P(w*,c) up to a constant, and −∞ where it is 0.
// Each term's factor is taken relative to u_w, which all categories share, so
// an empty cell gives v_c/P(c) whatever the term.
func (j *joint) logLikelihoods(text []bag.Posting) []float64 {
	logs := make([]float64, len(j.v))
	seen := make([]float64, len(j.v))
	var length float64
	for _, p := range text {
		h, s := float64(p.Count), j.s(p.Term)
		if u := j.u(p.Term); u > 0 {
			s /= u
		}
		length += h
		for k, to := j.span(p.Term); k < to; k++ {
			c := j.category[k]
			logs[c] += h * math.Log(j.v[c]+s*j.t[c]*j.count[k])
			seen[c] += h
		}
	}
	for c, prior := range j.prior {
		if prior == 0 {
			logs[c] = math.Inf(-1)
			continue
		}
		logs[c] += (1 - length) * math.Log(prior)
		if unseen := length - seen[c]; unseen > 0 {
			logs[c] += unseen * math.Log(j.v[c])
		}
	}
	return logs
}

// fqPi is Eq. 25 divided by P(w*), which underflows and is the same for all c:
//
//	P(c|w*)·ln(P(c|w*)/P(c))
func (j *joint) fqPi(text []bag.Posting) verdict {
	v := j.nBayes(text)
	if v.reason == ZeroProbability {
		return v
	}
	posterior := v.scores
	v.scores = make([]float64, len(posterior))
	// With no terms the posterior is the prior, and only rounding would tell them apart.
	if len(text) > 0 {
		for c := range posterior {
			v.scores[c] = information(posterior[c], j.prior[c])
		}
	}
	v.confidence = posterior[best(v.scores)]
	return v
}

// tfidfCos is Eq. 29 with Euclidean norms: the cosine of h and P(w,c)·ln(N/N_w),
// where N counts categories. Under freq, f_wc stands in for P(w,c).
func (j *joint) tfidfCos(text []bag.Posting) verdict {
	scores := make([]float64, len(j.v))
	var background, squares float64
	for _, p := range text {
		h := float64(p.Count)
		u, s := j.cosineFactors(p.Term)
		background += h * u
		squares += h * h
		for k, to := j.span(p.Term); k < to; k++ {
			c := j.category[k]
			scores[c] += h * s * j.t[c] * j.count[k]
		}
	}
	length, norms := math.Sqrt(squares), j.cosineNorms()
	for c, v := range j.v {
		scores[c] = ratio(scores[c]+background*v, length*norms[c])
	}
	return verdict{scores: scores, confidence: topShare(scores), weight: func(p bag.Posting, c int) float64 {
		u, s := j.cosineFactors(p.Term)
		return ratio(float64(p.Count)*(u*j.v[c]+s*j.t[c]*j.at(j.count, p.Term, c)), length*norms[c])
	}}
}

// cosineFactors returns u_w and s_w, each times ln(N/N_w).
func (j *joint) cosineFactors(term uint32) (u, s float64) {
	from, to := j.span(term)
	idf := math.Log(float64(len(j.v)) / float64(to-from))
	if j.rawCosine {
		return 0, idf
	}
	return idf * j.u(term), idf * j.s(term)
}

func (j *joint) computeCosineNorms() []float64 {
	norms := make([]float64, len(j.v))
	var background float64
	for _, term := range j.terms {
		u, s := j.cosineFactors(term)
		background += u * u
		for k, to := j.span(term); k < to; k++ {
			c := j.category[k]
			sparse := s * j.t[c] * j.count[k]
			norms[c] += sparse * (sparse + 2*u*j.v[c])
		}
	}
	for c, v := range j.v {
		norms[c] = math.Sqrt(norms[c] + background*v*v)
	}
	return norms
}

// topShare returns the best score's share of the positive ones, or an even
// share if none is positive.
func topShare(scores []float64) float64 {
	var top, sum float64
	for _, s := range scores {
		top = max(top, s)
		sum += max(s, 0)
	}
	if sum == 0 {
		return 1 / float64(len(scores))
	}
	return top / sum
}

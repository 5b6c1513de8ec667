package classify

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fqstream/fqstream/internal/bag"
)

// born is the classifier of Guidotti and Ferrara (2022). With C_wc the sum of
// f/f_d over a category's documents, and K categories:
//
//	P_wc = C_wc/Σ_w C_wc    q_wc = P_wc/Σ_c P_wc    H_w = 1 + Σ_c q_wc·ln q_wc/ln K
//	score = (Σ_w H_w·√(h_w·P_wc))²
//
// H is 1 if there is one category.
type born struct {
	*termIndex
	categories int
	amplitude  []float64 // H_w·√P_wc
	sharpness  float64
	sizePriors []float64
}

func newBorn(x *termIndex, categories []bag.Category) *born {
	totals, priors := make([]float64, len(categories)), make([]float64, len(categories))
	for j, c := range categories {
		priors[j] = sizePrior(c.Documents)
		for _, share := range c.Shares {
			totals[j] += float64(share)
		}
	}
	cells := transpose(x, categories, func(j, k int) float64 {
		return ratio(float64(categories[j].Shares[k]), totals[j])
	})
	maxEntropy := math.Log(float64(len(categories)))
	for term := range x.ids() {
		from, to := x.span(term)
		row := cells[from:to]
		weight := 1.0
		if len(row) > 1 {
			weight -= entropy(row) / maxEntropy
		}
		// Rounding must not let an evenly spread term break a tie.
		if weight < 1e-12 {
			weight = 0
		}
		for k, p := range row {
			row[k] = weight * math.Sqrt(p)
		}
	}
	return &born{termIndex: x, categories: len(categories), amplitude: cells, sharpness: sharpness(categories), sizePriors: priors}
}

// entropy returns the entropy of the weights once they are scaled to sum to 1.
func entropy(weights []float64) float64 {
	var sum, logs float64
	for _, w := range weights {
		if w > 0 {
			sum += w
			logs += w * math.Log(w)
		}
	}
	if sum == 0 {
		return 0
	}
	return math.Log(sum) - logs/sum
}

// sizePrior returns n^0.2 for a category of n documents. Born treats all
// categories as equally likely, and where their sizes differ widely the tiny ones
// then win far too often. Where born decides for auto, its scores get this factor.
func sizePrior(documents int) float64 { return math.Pow(float64(documents), 0.2) }

// scores returns each category's score for a text of known terms.
func (b *born) scores(text []bag.Posting) []float64 {
	scores := make([]float64, b.categories)
	for _, p := range text {
		root := math.Sqrt(float64(p.Count))
		from, to := b.span(p.Term)
		amplitudes := b.amplitude[from:to]
		for k, c := range b.category[from:to] {
			scores[c] += root * amplitudes[k]
		}
	}
	for c, sum := range scores {
		scores[c] = sum * sum
	}
	return scores
}

func (b *born) judge(text []bag.Posting) verdict {
	scores := b.scores(text)
	return verdict{
		scores:     scores,
		confidence: b.confidence(scores, best(scores)),
		// A term takes the same share of the square as it has of the sum.
		weight: func(p bag.Posting, c int) float64 {
			return math.Sqrt(float64(p.Count)*scores[c]) * b.at(b.amplitude, p.Term, c)
		},
	}
}

// withPriors returns born's verdict with each category's score multiplied by its prior.
func (b *born) withPriors(v verdict, priors []float64) verdict {
	scores := floats.MulTo(make([]float64, len(priors)), v.scores, priors)
	return verdict{
		scores:     scores,
		confidence: b.confidence(scores, best(scores)),
		weight:     func(p bag.Posting, c int) float64 { return priors[c] * v.weight(p, c) },
	}
}

// sharpness returns the power of born's scores that is roughly proportional to
// the chance of being right: γ = 1 + 4n/(n + 10), for a mean of n documents a
// category. The constants come from held-out newswire and Usenet training data.
func sharpness(categories []bag.Category) float64 {
	var n float64
	for _, c := range categories {
		n += float64(c.Documents) / float64(len(categories))
	}
	return 1 + 4*n/(n+10)
}

// confidence returns score_c^γ/Σ score^γ, or an even share if all are 0.
func (b *born) confidence(scores []float64, c int) float64 {
	top := scores[best(scores)]
	if top == 0 {
		return 1 / float64(len(scores))
	}
	power := func(s float64) float64 { return math.Exp(b.sharpness * math.Log(s/top)) }
	var sum float64
	for _, s := range scores {
		if s > 0 {
			sum += power(s)
		}
	}
	return power(scores[c]) / sum
}

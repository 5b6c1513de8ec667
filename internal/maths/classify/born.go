package classify

import (
	"math"

	"gonum.org/v1/gonum/floats"

	"github.com/fqstream/fqstream/internal/counts/bag"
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
	closure    float64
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
	return &born{
		termIndex: x, categories: len(categories), amplitude: cells,
		sharpness: sharpness(categories), closure: closure(categories), sizePriors: priors,
	}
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

// judge leaves the confidence to its caller, who may first apply priors.
func (b *born) judge(text []bag.Posting) verdict {
	scores := b.scores(text)
	return verdict{
		scores: scores,
		// A term takes the same share of the square as it has of the sum.
		weight: func(p bag.Posting, c int) float64 {
			return math.Sqrt(float64(p.Count)*scores[c]) * b.at(b.amplitude, p.Term, c)
		},
	}
}

// withPriors returns born's verdict with each category's score multiplied by its prior.
func withPriors(v verdict, priors []float64) verdict {
	scores := floats.MulTo(make([]float64, len(priors)), v.scores, priors)
	return verdict{
		scores: scores,
		weight: func(p bag.Posting, c int) float64 { return priors[c] * v.weight(p, c) },
	}
}

// sharpness returns γ = 1.5 + 3.5n/(n + 6), for a mean of n documents a category.
func sharpness(categories []bag.Category) float64 {
	var n float64
	for _, c := range categories {
		n += float64(c.Documents) / float64(len(categories))
	}
	return 1.5 + 3.5*n/(n+6)
}

// closure returns 1 − 0.2·n₁/n, where n₁ of n documents are alone in their category.
// The more there are, the likelier that a text belongs to a category not yet seen.
func closure(categories []bag.Category) float64 {
	var alone, all float64
	for _, c := range categories {
		if all += float64(c.Documents); c.Documents == 1 {
			alone++
		}
	}
	return 1 - 0.2*ratio(alone, all)
}

// confidence estimates the chance that category c is right for a text of m known terms:
//
//	closure · s_c^g/Σ s^g, with g = γ·m/(m + 11)
//
// s is a score over the largest, and at least 0.001/m: a few words that a category
// has not used yet do not rule it out. The constants were fitted by likelihood to
// newswire, Usenet and Japanese training data, with 1 to 150 documents a category.
func (b *born) confidence(scores []float64, c, terms int) float64 {
	top, m := scores[best(scores)], float64(terms)
	if top == 0 {
		return 1 / float64(len(scores))
	}
	g, floor := b.sharpness*m/(m+11), 0.001/m
	least := math.Pow(floor, g)
	power := func(score float64) float64 {
		if score <= floor*top {
			return least
		}
		return math.Exp(g * math.Log(score/top))
	}
	var sum float64
	for _, score := range scores {
		sum += power(score)
	}
	return b.closure * power(scores[c]) / sum
}

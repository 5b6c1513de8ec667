package classify

import (
	"math"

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
}

func newBorn(x *termIndex, categories []bag.Category) *born {
	totals := make([]float64, len(categories))
	for j, c := range categories {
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
	return &born{termIndex: x, categories: len(categories), amplitude: cells}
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
		confidence: bornConfidence(scores, best(scores)),
		// A term takes the same share of the square as it has of the sum.
		weight: func(p bag.Posting, c int) float64 {
			return math.Sqrt(float64(p.Count)*scores[c]) * b.at(b.amplitude, p.Term, c)
		},
	}
}

// bornSharpness is the power of born's scores that is roughly proportional to
// the chance of being right, by cross-validation on news, mail and abstracts.
const bornSharpness = 5

// bornConfidence returns score_c^γ/Σ score^γ, or an even share if all are 0.
func bornConfidence(scores []float64, c int) float64 {
	top := scores[best(scores)]
	if top == 0 {
		return 1 / float64(len(scores))
	}
	var sum float64
	for _, s := range scores {
		if s > 0 {
			sum += math.Pow(s/top, bornSharpness)
		}
	}
	return math.Pow(scores[c]/top, bornSharpness) / sum
}

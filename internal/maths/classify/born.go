package classify

import (
	"math"
	"slices"
	"sync"
	"sync/atomic"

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
//
// A table changes at every commit, and most are asked about only a few texts. So a term is at first
// looked up in each category, and the whole table is turned only once that has cost as much.
type born struct {
	table      []bag.Category
	sharpness  float64
	closure    float64
	sizePriors []float64

	index  func() *termIndex
	turned func() []float64 // the amplitudes, in the order of index
	// patience is how many more terms may be looked up.
	patience atomic.Int64
	lookedUp sync.Map // by term: its column
}

// bornColumn holds a term's non-zero amplitudes, H_w·√P_wc, by ascending category.
type bornColumn struct {
	categories []uint32
	amplitudes []float64
}

func newBorn(index func() *termIndex, table []bag.Category) *born {
	b := &born{
		table: table, sizePriors: make([]float64, len(table)),
		sharpness: sharpness(table), closure: closure(table), index: index,
	}
	cells := 0
	for j, c := range table {
		b.sizePriors[j], cells = sizePrior(c.Documents), cells+len(c.Shares)
	}
	// Searching a category costs about as much as turning this many cells.
	const searchCost = 4
	b.patience.Store(int64(cells / searchCost / max(len(table), 1)))
	b.turned = sync.OnceValue(func() []float64 {
		x := index()
		cells := transpose(x, table, b.probability)
		for term := range x.ids() {
			from, to := x.span(term)
			b.toAmplitudes(cells[from:to])
		}
		return cells
	})
	return b
}

// probability returns P_wc for the k-th term of category j.
func (b *born) probability(j, k int) float64 {
	return ratio(float64(b.table[j].Shares[k]), float64(b.table[j].AllShares))
}

// toAmplitudes overwrites a term's P_wc.
func (b *born) toAmplitudes(cells []float64) {
	weight := 1.0
	if len(cells) > 1 {
		weight -= entropy(cells) / math.Log(float64(len(b.table)))
	}
	// Rounding must not let an evenly spread term break a tie.
	if weight < 1e-12 {
		weight = 0
	}
	for k, p := range cells {
		cells[k] = weight * math.Sqrt(p)
	}
}

func (b *born) column(term uint32) (c bornColumn) {
	if b.patience.Load() <= 0 {
		if x := b.index(); term < x.ids() {
			from, to := x.span(term)
			c = bornColumn{x.category[from:to], b.turned()[from:to]}
		}
		return c
	}
	if known, ok := b.lookedUp.Load(term); ok {
		return known.(bornColumn)
	}
	b.lookUp([]bag.Posting{{Term: term}})
	return b.column(term)
}

// lookUp stores the columns that a text still lacks, unless that uses up the patience.
func (b *born) lookUp(text []bag.Posting) {
	if b.patience.Load() <= 0 {
		return
	}
	var terms []uint32
	for _, p := range text {
		if _, known := b.lookedUp.Load(p.Term); !known {
			terms = append(terms, p.Term)
		}
	}
	if len(terms) == 0 || b.patience.Add(-int64(len(terms))) <= 0 {
		return
	}
	columns, places := make([]bornColumn, len(terms)), make([]int, len(terms))
	for i := range columns {
		columns[i] = bornColumn{make([]uint32, 0, len(b.table)), make([]float64, 0, len(b.table))}
	}
	for j := range b.table {
		held := b.table[j].Terms
		searchTogether(held, terms, places)
		for i, k := range places {
			if c := &columns[i]; k < len(held) && held[k] == terms[i] {
				c.categories, c.amplitudes = append(c.categories, uint32(j)), append(c.amplitudes, b.probability(j, k))
			}
		}
	}
	for i, c := range columns {
		b.toAmplitudes(c.amplitudes)
		b.lookedUp.Store(terms[i], c)
	}
}

// searchTogether sets each place to where its term is in sorted, if it is there. The binary
// searches go in step and do not branch, so that their waits for memory overlap.
func searchTogether(sorted, terms []uint32, places []int) {
	clear(places)
	for size := len(sorted); size > 1; size -= size / 2 {
		for i, term := range terms {
			passed := int((int64(sorted[places[i]+size/2]) - int64(term) - 1) >> 63) // all ones unless the middle is above the term
			places[i] += (size / 2) & passed
		}
	}
}

// known returns the postings whose terms are in the table.
func (b *born) known(text []bag.Posting) []bag.Posting {
	b.lookUp(text)
	known := make([]bag.Posting, 0, len(text))
	for _, p := range text {
		if p.Count > 0 && len(b.column(p.Term).categories) > 0 {
			known = append(known, p)
		}
	}
	return known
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
	scores := make([]float64, len(b.table))
	for _, p := range text {
		root, column := math.Sqrt(float64(p.Count)), b.column(p.Term)
		for k, c := range column.categories {
			scores[c] += root * column.amplitudes[k]
		}
	}
	for c, sum := range scores {
		scores[c] = sum * sum
	}
	return scores
}

// judge multiplies the [born.scores] by priors, unless those are nil. It overwrites the scores, and leaves the confidence to its caller.
func (b *born) judge(scores, priors []float64) verdict {
	if priors != nil {
		floats.Mul(scores, priors)
	}
	return verdict{
		scores: scores,
		// A term takes the same share of the square as it has of the sum.
		weight: func(p bag.Posting, c int) float64 {
			column, square := b.column(p.Term), float64(p.Count)*scores[c]
			if priors != nil {
				square *= priors[c]
			}
			if k, ok := slices.BinarySearch(column.categories, uint32(c)); ok {
				return math.Sqrt(square) * column.amplitudes[k]
			}
			return 0
		},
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

package classify

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// boundModel is a model seen through a later snapshot's term ids and categories.
type boundModel struct {
	*Model
	counts *Counts
	rowOf  func(term uint32) uint32 // for a live term: the model's row, or bag.NoTerm
	column []int                    // by live category: the model's label, or −1
	trust  []float64                // by live category; 0 if the model never saw it
	priors []float64                // by live category, for born
	// usable says whether the model knows any live category.
	usable bool
	// newTermIDF is the weight that a term would get on its first appearance.
	newTermIDF float64
	amendments amendments
	// amended counts the changes that made the amendments.
	amended int
}

func bind(counts *Counts, m *Model, rowOf func(term uint32) uint32) *boundModel {
	b := &boundModel{
		Model:      m,
		counts:     counts,
		rowOf:      rowOf,
		column:     slices.Repeat([]int{-1}, len(counts.categories)),
		trust:      make([]float64, len(counts.categories)),
		newTermIDF: idf(1, len(m.Keys)+1),
	}
	for column, label := range m.Labels {
		if c, ok := counts.find(label); ok {
			then, now := float64(m.Sizes[column]), float64(counts.categories[c].Documents)
			b.column[c], b.trust[c], b.usable = column, trust(then, now), true
		}
	}
	// A small category may only be young, so none counts as smaller than the median.
	b.priors = slices.Clone(counts.born().sizePriors)
	median := slices.Sorted(slices.Values(b.priors))[len(b.priors)/2]
	for c, prior := range b.priors {
		b.priors[c] = max(prior, median)
	}
	return b
}

// trust returns how far to rely on what a model learnt about a category. The
// arguments are the category's number of documents at the fit, and its number now:
//
//	(1 − change³)·then²/(then² + 1), with change = 1 − smaller/larger
//
// So it falls slowly at first, and a margin learnt from one example counts for half.
func trust(then, now float64) float64 {
	change := 1 - ratio(min(then, now), max(then, now))
	return (1 - change*change*change) * then * then / (then*then + 1)
}

// margins holds one SVM's scores for one text, indexed by the categories of the current snapshot.
type margins struct {
	// of holds w·x + b, and −1, the margin of a clear "no", for a new category.
	of []float64
	// coverage is the part of the text's squared length that the model or a correction has terms for.
	coverage float64
	weight   func(p bag.Posting, category int) float64
	// aided and recognized are as in a [verdict].
	aided      func(category int, visit func(aid int, u use, weight float64))
	recognized bool
}

// aidedMargins returns the weighted machine's margins, mixed with those of the aids.
func (b *boundModel) aidedMargins(text reading) margins {
	m, aids, shares := b.margins(&b.Weighted, text.known), b.aids(), b.Shares
	var vectors [Aids][]entry
	if len(text.Words) == 0 || !b.Wording.Fitted() {
		shares[wordingAid] = 0
	} else {
		vectors[wordingAid] = aids[wordingAid].vector(wordUses(text.Words, true))
	}
	if !b.Latent.Fitted() {
		shares[latentAid] = 0
	} else {
		vectors[latentAid] = aids[latentAid].vector(termUses(text.Postings, text.Name))
	}
	own, weights := mix(shares)
	for c, column := range b.column {
		if column >= 0 {
			m.of[c] *= own
		}
	}
	for a, vector := range vectors {
		if weights[a] == 0 {
			continue
		}
		m.recognized = m.recognized || len(vector) > 0 && vector[0].feature>>blockShift == wordBlock
		margins := aids[a].margins(vector)
		for c, column := range b.column {
			if column >= 0 {
				m.of[c] += weights[a] * float64(margins[column])
			}
		}
	}
	ofTerm := m.weight
	m.weight = func(p bag.Posting, c int) float64 { return own * ofTerm(p, c) }
	m.aided = func(c int, visit func(int, use, float64)) {
		// The latent aid goes first, so that a word which it knows is listed as a term.
		for a := Aids - 1; a >= 0 && b.column[c] >= 0; a-- {
			for _, e := range vectors[a] {
				visit(a, e.use, weights[a]*e.value*float64(aids[a].Weights.at(e.row, uint32(b.column[c]))))
			}
		}
	}
	return m
}

func (b *boundModel) margins(m *Machine, text []bag.Posting) margins {
	sums := make([]float64, len(b.Labels))
	var fitted, amended, unknown float64
	for _, p := range text {
		row := b.rowOf(p.Term)
		x := b.featureAt(row, p.Count)
		if row == bag.NoTerm {
			if b.amendments[p.Term] != nil {
				amended += x * x
			} else {
				unknown += x * x
			}
			continue
		}
		fitted += x * x
		labels, weights := m.Weights.row(int(row))
		for k, label := range labels {
			sums[label] += x * float64(weights[k])
		}
	}
	length := math.Sqrt(fitted)
	out := margins{of: make([]float64, len(b.column)), coverage: ratio(fitted+amended, fitted+amended+unknown)}
	for c, column := range b.column {
		out.of[c] = -1
		if column >= 0 {
			out.of[c] = ratio(sums[column], length) + float64(m.Bias[column])
		}
	}
	out.weight = func(p bag.Posting, c int) float64 {
		row := b.rowOf(p.Term)
		if row == bag.NoTerm || b.column[c] < 0 {
			return 0
		}
		w := m.Weights.at(int(row), uint32(b.column[c]))
		return ratio(b.feature(p)*float64(w), length)
	}
	return out
}

// judgeSVM scores by the plain machine's margins. Its confidence is their softmax.
func (b *boundModel) judgeSVM(text []bag.Posting) verdict {
	const sharpness = 4
	m := b.margins(&b.Plain, text)
	top, sum := slices.Max(m.of), 0.0
	for _, margin := range m.of {
		sum += math.Exp(sharpness * (margin - top))
	}
	v := verdict{scores: m.of, confidence: 1 / sum, weight: m.weight}
	v.reason = b.Caveat(&b.Plain)
	return v
}

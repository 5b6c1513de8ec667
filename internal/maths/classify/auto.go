package classify

import (
	"cmp"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// judgeUnfitted answers for [Auto] without a model. It multiplies the [born] scores by [sizePrior].
// If no word tells the categories apart, each scores its share of the documents instead.
func (c *Counts) judgeUnfitted(text []bag.Posting, reason Reason) verdict {
	born := c.born()
	v := born.judge(born.scores(text), born.sizePriors)
	v.confidence = born.confidence(v.scores, best(v.scores), len(text))
	if slices.Max(v.scores) == 0 {
		v.weight = func(bag.Posting, int) float64 { return 0 }
		for j, category := range c.categories {
			v.scores[j] = ratio(float64(category.Documents), c.documents)
		}
		v.confidence = slices.Max(v.scores)
	}
	v.confidence, v.reason = min(v.confidence, c.maxConfidence()), reason
	return v
}

// maxConfidence is Laplace's rule of succession, (n + 1)/(n + 2): n examples
// cannot justify more, however clear they are.
func (c *Counts) maxConfidence() float64 { return (c.documents + 1) / (c.documents + 2) }

// judgeAuto blends the weighted machine with born on the live counts. With r_c
// for born's score over its largest, a category that the model knows gets
//
//	fitted_c = margin_c + Blend·r_c
//
// The margin is the machine's, mixed with those of the model's aids.
//
// The model may be old, so the counts give a second opinion on the same scale.
// With p_c like r_c but under the size prior, and maxima over known categories:
//
//	counted_c = max(max fitted, Blend/2) + (2 + Blend)·(p_c − max p)
//	score_c   = t_c·fitted_c + (1 − t_c)·counted_c
//
// t_c is the [trust] in the category times the model's coverage of the text. It
// is near 1 after a fresh fit, and 0 for a new category. So a new one wins when
// the counts rank it first, or nearly first if no known category claims the text.
func (b *boundModel) judgeAuto(whole reading) verdict {
	text := whole.known
	born := b.counts.born()
	plain := born.judge(born.scores(text), nil)
	counted := born.judge(slices.Clone(plain.scores), b.priors)
	topPlain, topCounted := slices.Max(plain.scores), slices.Max(counted.scores)
	m := b.amendedMargins(whole)

	fitted := make([]float64, len(m.of))
	anchor, bestKnown := b.Blend/2, 0.0
	for c, margin := range m.of {
		fitted[c] = margin + b.Blend*ratio(plain.scores[c], topPlain)
		if b.column[c] >= 0 {
			anchor, bestKnown = max(anchor, fitted[c]), max(bestKnown, counted.scores[c])
		}
	}
	slope := ratio(2+b.Blend, topCounted)
	trusted := func(c int) float64 {
		if len(text) == 0 { // The counts have no opinion.
			return 1
		}
		return b.trust[c] * m.coverage
	}
	scores := make([]float64, len(fitted))
	for c := range scores {
		t := trusted(c)
		scores[c] = t*fitted[c] + (1-t)*(anchor+slope*(counted.scores[c]-bestKnown))
	}

	// Further labels are judged by the lower of the fitted and final scores, so the counts' second opinion cannot raise one.
	top := best(scores)
	for c := range fitted {
		fitted[c] = min(fitted[c], scores[c])
	}
	fitted[top] = scores[top]
	d := b.decide(fitted, top, ratio(plain.scores[top], topPlain))
	slices.SortFunc(d.others, func(a, b int) int { return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b)) })

	// The confidence mixes the model's calibrated one with born's. The model's part is
	// the same as in the top score, but less if it was calibrated on few held-out answers.
	calibrated := trusted(top) * float64(b.HeldOut) / (float64(b.HeldOut) + 10)
	confidence := calibrated*b.confidence(d) + (1-calibrated)*born.confidence(counted.scores, top, len(text))

	v := verdict{scores: scores, others: d.others, confidence: min(confidence, b.counts.maxConfidence())}
	v.weight = func(p bag.Posting, c int) float64 {
		t := trusted(c)
		return t*(m.weight(p, c)+b.Blend*ratio(plain.weight(p, c), topPlain)) + (1-t)*slope*counted.weight(p, c)
	}
	v.recognized = m.recognized
	v.aided = func(c int, visit func(int, use, float64)) {
		m.aided(c, func(aid int, u use, weight float64) { visit(aid, u, trusted(c)*weight) })
	}
	if v.reason = b.Caveat(&b.Weighted); b.column[top] < 0 {
		v.reason = NewCategory
	}
	return v
}

// decision holds the labels predicted besides the top one, and the [signs] that give the answer's confidence.
type decision struct {
	others []int
	signs  signs
}

// decide picks the labels that accompany the top one. topBorn is born's score
// for that one over its largest.
func (k *Constants) decide(scores []float64, top int, topBorn float64) decision {
	var d decision
	// The gap is how far a score would have to move to change the answer.
	const wide = 3.0
	gap, bar := wide, k.Threshold+k.ThresholdSlope*scores[top]
	for c, s := range scores {
		switch {
		case c == top:
		case !k.MultiLabel:
			gap = min(gap, scores[top]-s)
		case s >= bar:
			d.others = append(d.others, c)
			gap = min(gap, s-bar)
		default:
			gap = min(gap, scores[top]-s, bar-s)
		}
	}
	d.signs = signs{1, gap, math.Sqrt(gap), scores[top] - k.Blend/2, topBorn - 1, math.Log1p(float64(len(d.others)))}
	return d
}

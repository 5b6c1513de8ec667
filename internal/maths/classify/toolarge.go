package classify

import (
	"context"
	"iter"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// CalibrateCounts returns the model for a corpus that has too many categories to fit. Such a corpus is classified
// from its counts alone, so the model only learns how near the best score a further label must be, and how often
// the answers are right. The heldOut examples must not be among those counted.
func CalibrateCounts(ctx context.Context, counts *Counts, heldOut iter.Seq[Example]) (*Model, error) {
	type answer struct {
		shortlist
		labels []int
	}
	var answers []answer
	var k Constants
	for e := range heldOut {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if text := counts.born().known(e.Postings); len(text) > 0 {
			a := answer{shortlist: shortlistOf(counts.judgeUnfitted(text, TooLarge), len(text))}
			for _, label := range e.Labels {
				c, found := counts.find(label)
				if !found {
					c = -1
				}
				a.labels = append(a.labels, c)
			}
			answers, k.MultiLabel = append(answers, a), k.MultiLabel || len(a.labels) > 1
		}
	}
	// The threshold is a share of the best score, and is the highest with the best micro-F1.
	for percent, bestF1 := 100, -1.0; k.MultiLabel && percent > 0; percent -= 2 {
		trial := Constants{MultiLabel: true, ThresholdSlope: float64(percent) / 100}
		var all tally
		for _, a := range answers {
			predicted, _ := a.decide(&trial)
			all.support, all.predicted = all.support+len(a.labels), all.predicted+len(predicted)
			for _, c := range predicted {
				if slices.Contains(a.labels, c) {
					all.hits++
				}
			}
		}
		if all.f1() > bestF1 {
			k, bestF1 = trial, all.f1()
		}
	}
	outcomes := make([]outcome, len(answers))
	for i, a := range answers {
		predicted, signs := a.decide(&k)
		outcomes[i] = outcome{signs, SameSet(predicted, a.labels)}
	}
	// This prior weighs only the logit of judgeUnfitted's confidence, so with no outcomes that confidence is unchanged.
	k.Calibration, k.HeldOut = calibrate([CalibrationSize]float64{1: 1}, outcomes), len(outcomes)
	return &Model{TooLarge: true, Constants: k}, nil
}

func (c *Counts) judgeTooLarge(text []bag.Posting, k *Constants) verdict {
	v := c.judgeUnfitted(text, TooLarge)
	if k.HeldOut > 0 && len(text) > 0 {
		predicted, signs := shortlistOf(v, len(text)).decide(k)
		v.others, v.confidence = predicted[1:], min(signs.chance(k.Calibration), c.maxConfidence())
	}
	return v
}

// shortlist is the best of an answer from counts alone.
type shortlist struct {
	categories []int
	relative   []float64 // each score over the largest
	confidence float64
	terms      int
}

func shortlistOf(v verdict, terms int) shortlist {
	s := shortlist{categories: topk.Of(v.scores, thresholdCandidates, nil), confidence: v.confidence, terms: terms}
	for _, c := range s.categories {
		s.relative = append(s.relative, ratio(v.scores[c], v.scores[s.categories[0]]))
	}
	return s
}

// decide returns the categories to predict, and their signs: 1, the logit of the formula's confidence,
// the relative lead over the best that is left out, its square root, ln(terms) and ln(labels).
func (s shortlist) decide(k *Constants) ([]int, signs) {
	n := 1
	for k.MultiLabel && n < len(s.relative) && s.relative[n] > k.ThresholdSlope {
		n++
	}
	lead := s.relative[n-1] - s.relative[min(n, len(s.relative)-1)]
	p := min(max(s.confidence, 1e-9), 1-1e-9)
	return s.categories[:n], signs{1, math.Log(p / (1 - p)), lead, math.Sqrt(lead), math.Log(float64(s.terms)), math.Log(float64(n))}
}

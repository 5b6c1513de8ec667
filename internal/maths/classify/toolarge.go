package classify

import (
	"context"
	"iter"
	"math"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// CalibrateCounts returns the model for a corpus that is too large to fit. Such a corpus
// is classified from its counts alone, so the model only learns how often those answers
// are right. The heldOut examples must not be among those counted.
func CalibrateCounts(ctx context.Context, counts *Counts, heldOut iter.Seq[Example]) (*Model, error) {
	var outcomes []outcome
	for e := range heldOut {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if text := counts.index().known(e.Postings); len(text) > 0 {
			v := counts.judgeUnfitted(text, TooLarge)
			right := len(e.Labels) == 1 && e.Labels[0] == counts.categories[best(v.scores)].Label
			outcomes = append(outcomes, outcome{countedSigns(v, len(text)), right})
		}
	}
	// This prior weighs only the logit of judgeUnfitted's confidence, so with no outcomes that confidence is unchanged.
	constants := Constants{Calibration: calibrate([CalibrationSize]float64{1: 1}, outcomes), HeldOut: len(outcomes)}
	return &Model{TooLarge: true, Constants: constants}, nil
}

func (c *Counts) judgeTooLarge(text []bag.Posting, k *Constants) verdict {
	v := c.judgeUnfitted(text, TooLarge)
	if k.HeldOut > 0 && len(text) > 0 {
		s := countedSigns(v, len(text))
		v.confidence = min(s.chance(k.Calibration), c.maxConfidence())
	}
	return v
}

// countedSigns returns the signs of an answer from counts alone: 1, the logit of the
// formula's confidence, the best score's relative lead, its square root, and ln(terms).
func countedSigns(v verdict, terms int) signs {
	top := topk.Of(v.scores, 2, nil)
	lead := 1 - ratio(v.scores[top[len(top)-1]], v.scores[top[0]])
	p := min(max(v.confidence, 1e-9), 1-1e-9)
	return signs{1, math.Log(p / (1 - p)), lead, math.Sqrt(lead), math.Log(float64(terms))}
}

package classify

import (
	"context"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/topk"
)

const (
	defaultCost = 1.0
	costStep    = 4.0
	minCost     = defaultCost / costStep / costStep
	maxCost     = defaultCost * costStep * costStep

	// Born knows only the labelled documents, so by default it counts for less beside the latent aid.
	fewLabelsBlend = 0.1

	// With fewer held-out answers than this, any choice would be noise.
	minHeldOut = 30
	// Only this many of a document's best labels count when a threshold is chosen.
	thresholdCandidates = 16
)

// The first of each is the default, which another must clearly beat.
var (
	blends          = []float64{0.5, 0.25, 1, 0.1, 2, 0}
	thresholdSlopes = []float64{0, 0.25, 0.5}
	shares          = [Aids][]float64{wordingAid: {0.75, 0.5, 0.9, 1, 0.25, 0}, latentAid: {0.9, 0.75, 0.5, 0.25, 0}}
)

// trial is a choice of constants, and how it did on the held-out documents.
type trial struct {
	Constants
	answers []heldOut
	// quality is accuracy, or micro-F1, times the number of documents.
	quality float64
}

// beats reports whether t is better by more than one held-out document, so that near ties keep the defaults.
func (t trial) beats(other trial) bool { return t.quality > other.quality+1 }

// tune chooses the constants by cross-validation. The cost climbs from its
// default while that helps, or else descends; each cost gets its best shares, blend and
// threshold; and the winner's held-out answers calibrate the confidence.
func tune(ctx context.Context, c *corpus, teachers [Aids]teacher, workers int) (Constants, error) {
	defaults := Constants{C: defaultCost, Blend: blends[0], MultiLabel: c.multiLabel(), Calibration: priorCalibration}
	few := teachers[latentAid] != nil
	if few {
		defaults.Blend = fewLabelsBlend
	}
	if defaults.MultiLabel {
		defaults.Threshold = defaults.Blend / 2
	}
	for a, t := range teachers {
		if t != nil {
			defaults.Shares[a] = shares[a][0]
		}
	}
	if len(c.labels) < 2 || len(c.rows) < minHeldOut && !few {
		return defaults, nil
	}
	folds, err := newFolds(ctx, c, teachers)
	if err != nil {
		return Constants{}, err
	}
	for _, f := range folds {
		defaults.HeldOut += len(f.born)
	}
	// Born's confidence says little of an answer that the latent aid gave, so even a few held-out answers calibrate that.
	if defaults.HeldOut < minHeldOut && few {
		answers, err := crossValidate(ctx, folds, defaultCost, workers)
		defaults.Calibration = calibrate(priorCalibration, trial{Constants: defaults, answers: answers}.outcomes())
		return defaults, err
	}
	if defaults.HeldOut < minHeldOut {
		defaults.HeldOut = 0
		return defaults, nil
	}

	try := func(cost float64) (trial, error) {
		answers, err := crossValidate(ctx, folds, cost, workers)
		if err != nil {
			return trial{}, err
		}
		t := trial{Constants: defaults, answers: answers}
		t.C = cost
		return t.withBestShares(defaults).withBestBlend().withBestShares(defaults), nil
	}
	chosen, err := try(defaultCost)
	if err != nil {
		return Constants{}, err
	}
	for _, step := range []float64{costStep, 1 / costStep} {
		for cost := defaultCost * step; cost >= minCost && cost <= maxCost; cost *= step {
			next, err := try(cost)
			if err != nil {
				return Constants{}, err
			}
			if !next.beats(chosen) {
				break
			}
			chosen = next
		}
		if chosen.C != defaultCost {
			break
		}
	}
	chosen.Calibration = calibrate(priorCalibration, chosen.outcomes())
	return chosen.Constants, nil
}

// withBestShares varies the share of each aid that is being tried, which are those with a share by default.
func (t trial) withBestShares(defaults Constants) trial {
	for a, share := range defaults.Shares {
		if share > 0 {
			t = t.withBest(shares[a], func(k *Constants) *float64 { return &k.Shares[a] })
		}
	}
	return t
}

func (t trial) withBestBlend() trial {
	return t.withBest(blends, func(k *Constants) *float64 { return &k.Blend })
}

// withBest tries each of the values for one constant.
func (t trial) withBest(values []float64, constant func(*Constants) *float64) trial {
	chosen := trial{quality: math.Inf(-1)}
	for _, value := range values {
		if *constant(&t.Constants) = value; t.MultiLabel {
			t = t.withBestThreshold()
		} else {
			t.quality = t.smoothAccuracy()
		}
		if t.beats(chosen) {
			chosen = t
		}
	}
	return chosen
}

// blended overwrites dst with the document's scores under auto.
func (h heldOut) blended(dst []float64, k *Constants) []float64 {
	own, weights := mix(k.Shares)
	dst = dst[:0]
	for label, margin := range h.margins {
		dst = append(dst, own*float64(margin)+k.Blend*float64(h.born[label]))
	}
	for a, margins := range h.aids {
		for label, margin := range margins {
			dst[label] += weights[a] * float64(margin)
		}
	}
	return dst
}

// smoothAccuracy counts right answers, with partial credit for a near tie. That
// varies less from sample to sample than the plain count. "Near" is relative to
// the mean lead, so that merely stretching the scores gains nothing.
func (t trial) smoothAccuracy() float64 {
	const nearTie = 0.05
	leads := make([]float64, len(t.answers))
	var scores []float64
	var meanLead float64
	for i, h := range t.answers {
		scores = h.blended(scores, &t.Constants)
		own := scores[h.labels[0]]
		scores[h.labels[0]] = math.Inf(-1)
		leads[i] = own - scores[best(scores)]
		meanLead += math.Abs(leads[i]) / float64(len(leads))
	}
	var right float64
	for _, lead := range leads {
		right += sigmoid(ratio(lead, nearTie*meanLead))
	}
	return right
}

// withBestThreshold maximizes micro-F1, 2·hits/(predicted + true), over a grid
// of thresholds for each slope.
func (t trial) withBestThreshold() trial {
	const lowest, width, steps = -2.0, 0.05, 160
	// A tally counts the labels that a threshold admits and the next one does not.
	type tally struct{ labels, hits float64 }
	tallies := make([][steps]tally, len(thresholdSlopes))
	var firsts tally
	var truths float64
	var scores []float64
	for _, h := range t.answers {
		scores = h.blended(scores, &t.Constants)
		order := topk.Of(scores, thresholdCandidates, nil)
		truths += float64(len(h.labels))
		count := func(into *tally, label int) {
			into.labels++
			if slices.Contains(h.labels, label) {
				into.hits++
			}
		}
		count(&firsts, order[0])
		for i, slope := range thresholdSlopes {
			for _, label := range order[1:] {
				if step := (scores[label] - slope*scores[order[0]] - lowest) / width; step >= 0 {
					count(&tallies[i][int(min(step, steps-1))], label)
				}
			}
		}
	}

	chosen := trial{quality: math.Inf(-1)}
	for i, slope := range thresholdSlopes {
		var qualities [steps]float64
		sum := firsts
		for step := steps - 1; step >= 0; step-- {
			sum.labels += tallies[i][step].labels
			sum.hits += tallies[i][step].hits
			qualities[step] = 2 * sum.hits / (sum.labels + truths) * float64(len(t.answers))
		}
		// Where several thresholds tie, the middle one leaves room on both sides.
		first := best(qualities[:])
		last := first
		for last+1 < steps && qualities[last+1] == qualities[first] {
			last++
		}
		t.Threshold, t.ThresholdSlope, t.quality = lowest+width*float64(first+last)/2, slope, qualities[first]
		if t.beats(chosen) {
			chosen = t
		}
	}
	return chosen
}

func (t trial) outcomes() []outcome {
	outcomes := make([]outcome, len(t.answers))
	var scores []float64
	for i, h := range t.answers {
		scores = h.blended(scores, &t.Constants)
		top := best(scores)
		d := t.decide(scores, top, float64(h.born[top]))
		outcomes[i] = outcome{signs: d.signs, right: SameSet(append(d.others, top), h.labels)}
	}
	return outcomes
}

// SameSet reports whether two lists of distinct items hold the same ones.
func SameSet[T comparable](a, b []T) bool {
	return len(a) == len(b) && !slices.ContainsFunc(a, func(item T) bool { return !slices.Contains(b, item) })
}

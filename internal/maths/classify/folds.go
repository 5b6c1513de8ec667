package classify

import (
	"cmp"
	"context"
	"math/rand/v2"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/svm"
)

const (
	foldCount = 3
	// Each category is cut into this many runs of consecutive documents, which are
	// dealt to the folds. Neighbours in a feed are often near copies, and to
	// split them would reward memorizing and inflate the confidence.
	runsPerCategory = 3 * foldCount

	// Cross-validation runs on a sample within these limits, which mean the same
	// as maxSize and maxWork, and holds at most maxTuningScores scores.
	maxTuningSize   = 3_000_000
	maxTuningWork   = 300_000_000
	maxTuningScores = 3_000_000
	// No further fold is used once this many documents are held out.
	enoughHeldOut = 5_000

	tuningTolerance = 0.15
)

// fold is a training set and the documents held out from it.
type fold struct {
	set     *trainingSet
	heldOut documents
	// born holds, for each held-out document, born's scores over their largest.
	born [][]float32
	// duals holds each label's last solution, from which the next cost starts.
	duals []vector
	// aids holds, for each aid that is tried, its margins for each held-out document.
	aids [Aids][][]float32
}

func newFolds(ctx context.Context, c *corpus, teachers [Aids]teacher) ([]*fold, error) {
	sample, rows := tuningSample(c)
	assigned := assignFolds(sample, len(c.labels))
	var folds []*fold
	for number, heldOut := 0, 0; number < foldCount && heldOut < enoughHeldOut; number++ {
		var training, testing documents
		var trainingRows, testingRows []int
		for i, row := range sample.rows {
			// The last fold is held out first: its documents are the newest, and so the most like future ones.
			if assigned[i] == foldCount-1-number {
				testing.add(row, sample.labelsOf[i])
				testingRows = append(testingRows, rows[i])
			} else {
				training.add(slices.Clone(row), sample.labelsOf[i])
				trainingRows = append(trainingRows, rows[i])
			}
		}
		if len(trainingRows) == 0 || len(testingRows) == 0 {
			continue
		}
		f := newFold(training, testing, len(c.labels), len(c.terms))
		for a, t := range teachers {
			if t == nil {
				continue
			}
			var err error
			if f.aids[a], err = heldOutMargins(ctx, t, trainingRows, testingRows); err != nil {
				return nil, err
			}
		}
		folds, heldOut = append(folds, f), heldOut+len(testingRows)
	}
	return folds, nil
}

// tuningSample returns the documents, or a seeded sample of them in their order, and their rows in the corpus.
func tuningSample(c *corpus) (sample documents, rows []int) {
	size, labels := float64(c.size()), float64(len(c.labels))
	share := min(maxTuningSize/size, maxTuningWork/(size*labels), maxTuningScores/(float64(len(c.rows))*labels))
	random := rand.New(rand.NewPCG(3, 4))
	for i, row := range c.rows {
		if random.Float64() < share {
			sample.add(row, c.labelsOf[i])
			rows = append(rows, i)
		}
	}
	return sample, rows
}

// assignFolds gives each document a fold by its rarest label. The only example
// of a category gets −1 and is never held out, as it could only be missed.
func assignFolds(d documents, labels int) []int {
	members := d.members(labels)
	strata := make([][]int, labels)
	for i, own := range d.labelsOf {
		rarest := slices.MinFunc(own, func(a, b int) int {
			return cmp.Or(cmp.Compare(len(members[a]), len(members[b])), cmp.Compare(a, b))
		})
		strata[rarest] = append(strata[rarest], i)
	}
	assigned := make([]int, len(d.rows))
	for label, stratum := range strata {
		runs := min(runsPerCategory, len(stratum))
		for position, i := range stratum {
			assigned[i] = position * runs / len(stratum) % foldCount
			if len(members[label]) == 1 {
				assigned[i] = -1
			}
		}
	}
	return assigned
}

// newFold overwrites the training documents' counts.
func newFold(training, testing documents, labels, features int) *fold {
	born := NewCounts(tabulate(training, labels, features)).born()
	f := &fold{set: newTrainingSet(training, labels, features), duals: make([]vector, labels)}
	var text []bag.Posting
	for i, row := range testing.rows {
		text = text[:0]
		for _, c := range row {
			if f.set.holders[c.Feature] > 0 {
				text = append(text, bag.Posting{Term: c.Feature, Count: countOf(c)})
			}
		}
		scores := born.scores(text)
		top, relative := slices.Max(scores), make([]float32, labels)
		for label, s := range scores {
			relative[label] = float32(ratio(s, top))
		}
		f.born = append(f.born, relative)
		f.heldOut.add(slices.Clone(row), testing.labelsOf[i])
	}
	weigh(f.heldOut.rows, f.set.idf)
	return f
}

// tabulate returns as much of the documents' category × term table as born reads.
func tabulate(d documents, labels, features int) []bag.Category {
	categories := make([]bag.Category, labels)
	shares := make([]uint64, features)
	for label, members := range d.members(labels) {
		for _, i := range members {
			addShares(shares, d.rows[i])
		}
		category := &categories[label]
		for feature, share := range shares {
			if share > 0 {
				category.Terms, category.Shares = append(category.Terms, uint32(feature)), append(category.Shares, share)
				category.AllShares += share
			}
		}
		clear(shares)
	}
	return categories
}

func addShares(shares []uint64, row []svm.Cell) {
	var length uint64
	for _, c := range row {
		length += uint64(countOf(c))
	}
	for _, c := range row {
		shares[c.Feature] += max(uint64(countOf(c))*bag.ShareUnit/length, 1)
	}
}

// heldOut is what a fold's models made of a document that they had not seen.
type heldOut struct {
	labels        []int
	margins, born []float32
	aids          [Aids][]float32
}

// crossValidate trains every fold's weighted machine at one cost.
func crossValidate(ctx context.Context, folds []*fold, cost float64, workers int) ([]heldOut, error) {
	var all []heldOut
	for _, f := range folds {
		first := len(all)
		for i, born := range f.born {
			h := heldOut{labels: f.heldOut.labelsOf[i], born: born, margins: make([]float32, len(born))}
			for a, margins := range f.aids {
				if margins != nil {
					h.aids[a] = margins[i]
				}
			}
			all = append(all, h)
		}
		err := f.set.eachLabel(workers, func(t *trainer) error {
			last := &f.duals[t.label]
			for k, row := range last.indices {
				t.Duals[row] = last.values[k]
			}
			if err := t.solveWeighted(ctx, cost, tuningTolerance); err != nil {
				return err
			}
			*last = compress(t.Duals, 0, len(t.Duals))
			for i, row := range f.heldOut.rows {
				all[first+i].margins[t.label] = t.Margin(row)
			}
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return all, nil
}

package classify

import (
	"context"
	"math"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/maths/svm"
)

// trainingSet is a set of documents as the machines see them.
type trainingSet struct {
	rows     [][]svm.Cell
	members  [][]uint32 // by label: its rows
	holders  []uint32   // by feature: N_i
	idf      []float32
	cells    int
	logCount []float32 // ln(n + ratioSmoothing), for n up to the number of rows
}

// ratioSmoothing is the count added to each side of a term's log ratio.
const ratioSmoothing = 0.25

// newTrainingSet overwrites the documents' counts with their weights.
func newTrainingSet(d documents, labels, features int) *trainingSet {
	s := &trainingSet{
		rows:     d.rows,
		members:  d.members(labels),
		holders:  make([]uint32, features),
		idf:      make([]float32, features),
		logCount: make([]float32, len(d.rows)+1),
	}
	for _, row := range d.rows {
		s.cells += len(row)
		for _, c := range row {
			s.holders[c.Feature]++
		}
	}
	for feature, holders := range s.holders {
		s.idf[feature] = float32(idf(holders, len(d.rows)))
	}
	for n := range s.logCount {
		s.logCount[n] = float32(math.Log(float64(n) + ratioSmoothing))
	}
	weigh(s.rows, s.idf)
	return s
}

// eachLabel calls train for every label, from up to workers goroutines that each
// have a trainer of their own. Labels are independent, so the order is immaterial.
func (s *trainingSet) eachLabel(workers int, train func(t *trainer) error) error {
	var next atomic.Int64
	var group errgroup.Group
	for range max(1, min(workers, len(s.members))) {
		group.Go(guard.Func(func() error {
			t := &trainer{
				set:    s,
				Solver: svm.NewSolver(len(s.rows), len(s.idf)),
				signs:  make([]float32, len(s.rows)),
				scales: make([]float32, len(s.idf)),
				inside: make([]uint32, len(s.idf)),
			}
			for {
				label := int(next.Add(1) - 1)
				if label >= len(s.members) {
					return nil
				}
				t.turnTo(label)
				if err := train(t); err != nil {
					return err
				}
			}
		}))
	}
	return group.Wait()
}

// trainer fits one label's machines.
type trainer struct {
	*svm.Solver
	set    *trainingSet
	label  int
	signs  []float32
	scales []float32
	inside []uint32 // by feature: the label's documents that hold it
}

func (t *trainer) turnTo(label int) {
	t.label = label
	clear(t.Duals)
	for i := range t.signs {
		t.signs[i] = -1
	}
	for _, i := range t.set.members[label] {
		t.signs[i] = 1
	}
}

// solvePlain fits the textbook machine, from the present duals.
func (t *trainer) solvePlain(ctx context.Context, cost float64, tolerance float32) error {
	for feature := range t.scales {
		t.scales[feature] = 1
	}
	return t.solve(ctx, cost, cost, tolerance)
}

// solveWeighted fits auto's machine, from the present duals. It stretches the
// terms that mark the label, and raises the cost of missing one of its n documents
// among N by √(N/n), so that a small category is not simply given up.
func (t *trainer) solveWeighted(ctx context.Context, cost float64, tolerance float32) error {
	t.scaleByRatio()
	rarity := float64(len(t.signs)) / float64(max(len(t.set.members[t.label]), 1))
	return t.solve(ctx, cost*math.Sqrt(rarity), cost, tolerance)
}

func (t *trainer) solve(ctx context.Context, positiveCost, negativeCost float64, tolerance float32) error {
	return t.Solve(ctx, svm.Problem{
		Rows:         t.set.rows,
		Signs:        t.signs,
		Scales:       t.scales,
		PositiveCost: float32(positiveCost),
		NegativeCost: float32(negativeCost),
		Tolerance:    tolerance,
	})
}

// scaleByRatio sets each term's scale from naive Bayes's log ratio, after Wang
// and Manning (2012). With p and q the smoothed shares that the term has of the
// postings inside and outside the label,
//
//	scale ∝ (floor + |ln(p/q)|)/√idf
//
// Both the ratio and idf favour rare terms, hence the division. The scales leave
// the label's own rows with a mean squared length of 1, so C keeps its meaning.
func (t *trainer) scaleByRatio() {
	const floor = 0.1
	s, members := t.set, t.set.members[t.label]
	clear(t.inside)
	cells := 0
	for _, i := range members {
		cells += len(s.rows[i])
		for _, c := range s.rows[i] {
			t.inside[c.Feature]++
		}
	}
	added := ratioSmoothing * float64(len(t.scales))
	offset := float32(math.Log((float64(s.cells-cells) + added) / (float64(cells) + added)))
	for feature, inside := range t.inside {
		logRatio := s.logCount[inside] - s.logCount[s.holders[feature]-inside] + offset
		t.scales[feature] = (floor + max(logRatio, -logRatio)) / float32(math.Sqrt(float64(max(s.idf[feature], 1))))
	}
	var plain, scaled float64
	for _, i := range members {
		for _, c := range s.rows[i] {
			plain += float64(c.Value * c.Value)
			scaled += float64(c.Value * c.Value * t.scales[c.Feature])
		}
	}
	if scaled > 0 {
		for feature := range t.scales {
			t.scales[feature] *= float32(plain / scaled)
		}
	}
}

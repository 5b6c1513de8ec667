// Package svm trains a binary linear support vector machine on sparse rows.
//
// It minimizes the squared hinge loss, with a cost for each side and a scale for
// each feature:
//
//	½·Σ_t w_t²/scale_t + ½·b²/biasScale + Σ_i cost_i·max(0, 1 − y_i·(w·x_i + b))²
//
// The method is dual coordinate descent (Hsieh et al., 2008) on a working set.
// Most rows lie beyond the margin and need no update, so it solves for the few that
// may lie inside it, scans all rows in memory order for any it missed, and repeats.
package svm

import (
	"context"
	"math/rand/v2"
)

// Cell is one non-zero feature of a row.
type Cell struct {
	Feature uint32
	Value   float32
}

// Problem is one category against the rest.
type Problem struct {
	Rows [][]Cell
	// Signs holds y_i, +1 or −1, for each row.
	Signs []float32
	// Scales holds scale_t, at least 0, for each feature. It has the effect of
	// multiplying the feature by √scale_t in every row.
	Scales                     []float32
	PositiveCost, NegativeCost float32
	// Tolerance bounds each row's projected gradient at the solution, in margin units.
	Tolerance float32
}

// biasScale is the square of the constant feature. Below the rows' unit length,
// it ties the rows together less, and descent converges sooner.
const biasScale = 0.25

// Contradictory rows at a high cost converge slowly, so the effort is bounded.
const (
	maxScans  = 12
	maxSweeps = 40
)

// Solver holds a solution, and buffers that serve one problem after another.
type Solver struct {
	// Weights and Bias give the margin w·x + b on unscaled rows.
	Weights []float32
	Bias    float32
	// Duals holds a number, at least 0, for each row. Solve starts from it.
	Duals []float32

	problem   Problem
	curvature []float32 // by row: the scaled squared length, or 0 until needed
	working   []uint32
	random    *rand.Rand
}

// NewSolver returns a solver for problems of the given size, with all duals 0.
func NewSolver(rows, features int) *Solver {
	return &Solver{
		Weights:   make([]float32, features),
		Duals:     make([]float32, rows),
		curvature: make([]float32, rows),
	}
}

// Margin returns w·x + b.
func (s *Solver) Margin(row []Cell) float32 {
	// Two independent sums let the processor overlap additions, which in one sum would wait for each other.
	weights, even, odd := s.Weights, s.Bias, float32(0)
	for ; len(row) >= 2; row = row[2:] {
		even += weights[row[0].Feature] * row[0].Value
		odd += weights[row[1].Feature] * row[1].Value
	}
	if len(row) == 1 {
		even += weights[row[0].Feature] * row[0].Value
	}
	return even + odd
}

// Solve finds the machine for p, starting from Duals. The result depends on
// nothing else. It fails only if ctx ends.
func (s *Solver) Solve(ctx context.Context, p Problem) error {
	s.start(p)
	// The first working set is a guess, so it is not worth solving exactly.
	tolerance := max(p.Tolerance, 0.3)
	for range maxScans {
		for range maxSweeps {
			if err := ctx.Err(); err != nil {
				return err
			}
			if s.sweep() <= tolerance {
				break
			}
		}
		if s.scan() <= p.Tolerance {
			break
		}
		tolerance = p.Tolerance / 2
	}
	return nil
}

// start derives the weights from the duals, and guesses a working set: the rows
// with a dual, the positive rows, and on a cold start a sample of the others.
func (s *Solver) start(p Problem) {
	s.problem, s.Bias, s.working = p, 0, s.working[:0]
	s.random = rand.New(rand.NewPCG(1, 2))
	clear(s.Weights)
	clear(s.curvature)
	cold, positives := true, 0
	for i, dual := range s.Duals {
		if dual > 0 {
			s.add(p.Rows[i], dual*p.Signs[i])
			cold = false
		}
		if p.Signs[i] > 0 {
			positives++
		}
	}
	sample := 3*positives + 200
	for i, dual := range s.Duals {
		if dual > 0 || p.Signs[i] > 0 || cold && s.random.IntN(len(p.Rows)) < sample {
			s.working = append(s.working, uint32(i))
		}
	}
}

// sweep updates each working row once in random order, drops those well beyond
// the margin, and returns the largest violation that it met.
func (s *Solver) sweep() (worst float32) {
	working := s.working
	s.random.Shuffle(len(working), func(a, b int) { working[a], working[b] = working[b], working[a] })
	s.working = working[:0]
	for _, i := range working {
		row, dual := s.problem.Rows[i], s.Duals[i]
		gradient, ridge := s.gradient(i)
		if dual == 0 && gradient >= 0 {
			if gradient < slack {
				s.working = append(s.working, i)
			}
			continue
		}
		s.working = append(s.working, i)
		violation := max(gradient, -gradient)
		worst = max(worst, violation)
		if violation < s.problem.Tolerance/8 {
			continue
		}
		if s.curvature[i] == 0 {
			s.curvature[i] = s.squaredLength(row)
		}
		s.Duals[i] = max(dual-gradient/(s.curvature[i]+ridge), 0)
		s.add(row, (s.Duals[i]-dual)*s.problem.Signs[i])
	}
	return worst
}

// slack is how far beyond the margin a row may be and stay in the working set.
const slack = 0.02

// scan rebuilds the working set from all rows, and returns the largest violation.
func (s *Solver) scan() (worst float32) {
	s.working = s.working[:0]
	for i, dual := range s.Duals {
		gradient, _ := s.gradient(uint32(i))
		if dual > 0 {
			worst = max(worst, gradient)
		}
		worst = max(worst, -gradient)
		if dual > 0 || gradient < slack {
			s.working = append(s.working, uint32(i))
		}
	}
	return worst
}

// gradient returns y·(w·x + b) − 1 + ridge·dual, and ridge = 1/(2·cost).
func (s *Solver) gradient(i uint32) (gradient, ridge float32) {
	p := &s.problem
	ridge = 0.5 / p.NegativeCost
	if p.Signs[i] > 0 {
		ridge = 0.5 / p.PositiveCost
	}
	return p.Signs[i]*s.Margin(p.Rows[i]) - 1 + ridge*s.Duals[i], ridge
}

func (s *Solver) squaredLength(row []Cell) float32 {
	scales, sum := s.problem.Scales, float32(biasScale)
	for _, c := range row {
		sum += c.Value * c.Value * scales[c.Feature]
	}
	return sum
}

func (s *Solver) add(row []Cell, step float32) {
	weights := s.Weights
	scales := s.problem.Scales[:len(weights)]
	for _, c := range row {
		weights[c.Feature] += step * c.Value * scales[c.Feature]
	}
	s.Bias += step * biasScale
}

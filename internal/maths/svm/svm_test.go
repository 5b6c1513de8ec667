package svm

import (
	"math"
	"math/rand/v2"
	"testing"
)

const features = 12

func randomProblem(rows int) Problem {
	random := rand.New(rand.NewPCG(5, 6))
	p := Problem{PositiveCost: 1, NegativeCost: 0.25, Tolerance: 0.002}
	for feature := range features {
		p.Scales = append(p.Scales, float32(feature%4)/2)
	}
	for i := range rows {
		var row []Cell
		for feature := range uint32(features) {
			if random.IntN(3) == 0 {
				row = append(row, Cell{feature, random.Float32()})
			}
		}
		sign := float32(-1)
		if len(row) > 0 && row[0].Feature == 1 && row[0].Value > 0.4 || i == 7 {
			sign = 1
		}
		p.Rows, p.Signs = append(p.Rows, row), append(p.Signs, sign)
	}
	return p
}

// descend minimizes the primal objective by plain gradient descent, with each
// step multiplied by the feature's scale. The bias is the last weight.
func descend(p Problem) []float64 {
	scales := append(p.Scales[:features:features], biasScale)
	w := make([]float64, features+1)
	for range 5000 {
		pull := make([]float64, len(w))
		for i, row := range p.Rows {
			y, cost, margin := float64(p.Signs[i]), p.NegativeCost, w[features]
			if y > 0 {
				cost = p.PositiveCost
			}
			for _, c := range row {
				margin += w[c.Feature] * float64(c.Value)
			}
			force := 2 * float64(cost) * y * max(0, 1-y*margin)
			for _, c := range row {
				pull[c.Feature] += force * float64(c.Value)
			}
			pull[features] += force
		}
		for t := range w {
			w[t] += 0.002 * (float64(scales[t])*pull[t] - w[t])
		}
	}
	return w
}

func TestSolveMatchesPrimalDescent(t *testing.T) {
	p := randomProblem(600)
	want := descend(p)
	s := NewSolver(len(p.Rows), features)
	for _, start := range []string{"cold", "warm", "misleading"} {
		if start == "misleading" {
			for i := range s.Duals {
				s.Duals[i] = float32(i % 3)
			}
		}
		if err := s.Solve(t.Context(), p); err != nil {
			t.Fatal(err)
		}
		for feature, got := range append(s.Weights[:features:features], s.Bias) {
			if math.Abs(float64(got)-want[feature]) > 0.01 {
				t.Errorf("%s start: weight %d is %.4f, want %.4f", start, feature, got, want[feature])
			}
		}
	}
}

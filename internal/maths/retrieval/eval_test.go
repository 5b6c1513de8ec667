package retrieval

import (
	"math"
	"testing"

	"gonum.org/v1/gonum/floats"
)

func figures(q Quality) []float64 {
	return append([]float64{float64(q.Queries), q.MAP, q.NDCG10, q.P10}, q.Interpolated[:]...)
}

func TestEvaluate(t *testing.T) {
	// Of four relevant documents, three are found: at ranks 1, 3 and 12.
	ranking := []string{"a", "no", "b", "4", "5", "6", "7", "8", "9", "10", "11", "c"}
	got := Evaluate(ranking, Judgments{"a": 1, "b": 3, "c": 1, "lost": 2, "no": 0, "4": -1})
	want := Quality{
		Queries: 1, MAP: (1 + 2.0/3 + 0.25) / 4, P10: 0.2,
		NDCG10:       (1 + 3.0/2) / (3 + 2/math.Log2(3) + 1.0/2 + 1/math.Log2(5)),
		Interpolated: [RecallLevels]float64{1, 1, 1, 2.0 / 3, 2.0 / 3, 2.0 / 3, 0.25, 0.25},
	}
	if !floats.EqualApprox(figures(got), figures(want), 1e-12) {
		t.Errorf("got %+v, want %+v", got, want)
	}

	// A query with no hits counts, and one with no relevant document does not.
	mean := Mean([]Quality{got, Evaluate(nil, Judgments{"a": 1}), Evaluate(ranking, Judgments{"a": 0})})
	halved := figures(want)
	floats.Scale(0.5, halved)
	if mean.Queries != 2 || !floats.EqualApprox(figures(mean)[1:], halved[1:], 1e-12) || Mean(nil) != (Quality{}) {
		t.Errorf("mean %+v", mean)
	}
}

package lsi

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/stat"

	"github.com/fqstream/fqstream/internal/maths/lsi/lsitest"
)

func TestRulesMatchTheirDefinitions(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for range 50 {
		p, n := 5+rng.IntN(60), 100+rng.IntN(900)
		values, squares := make([]float64, p), make([]float64, p)
		for i := range values {
			values[i] = 1 + math.Pow(rng.ExpFloat64(), 2)
		}
		slices.Sort(values)
		slices.Reverse(values)
		floats.MulTo(squares, values, values)

		spread := func(x []float64) float64 { return stat.PopVariance(x, nil) * float64(len(x)) }
		var within, lengths []float64
		for k := 1; k < p; k++ {
			within = append(within, spread(values[:k])+spread(values[k:]))
			tail := squares[k:]
			ratio := floats.Norm(tail, 2) / math.Sqrt(float64(p-k)) / stat.Mean(tail, nil)
			lengths = append(lengths, float64(n*(p-k))*math.Log(ratio)+float64(k*(2*p-k))*math.Log(float64(n))/2)
		}
		if got, want := profileLikelihood(squares), floats.MinIdx(within)+1; got != want {
			t.Errorf("pl of %v is %d, want %d", values, got, want)
		}
		if got, want := amdl(squares, n), floats.MinIdx(lengths)+1; got != want {
			t.Errorf("amdl of %v is %d, want %d", values, got, want)
		}
	}
}

func TestParallelAnalysis(t *testing.T) {
	for want, null := range map[int][]float64{1: {1, 5, 1, 1}, 2: {20, 4, 3, 0}, 4: {20, 4, 2, 0}} {
		if got := parallelAnalysis([]float64{9, 5, 3, 1}, null); got != want {
			t.Errorf("against %v: got %d, want %d", null, got, want)
		}
	}
}

func measure(t *testing.T, corpus lsitest.Bags, o Options) *Dimensions {
	t.Helper()
	d, err := Measure(t.Context(), corpus, o)
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestDegenerateMatricesReportTheirRank(t *testing.T) {
	for _, tc := range []struct {
		corpus    lsitest.Bags
		weighting Weighting
		want      int
	}{
		{nil, None, 0},
		{lsitest.Letters("", ""), None, 0},
		{lsitest.Letters("ab", "ab", "ab"), LogIDF, 0},
		{lsitest.Letters("ab", "ab", "ab"), None, 1},
		{lsitest.Letters("abb"), None, 1},
	} {
		for _, estimate := range []bool{false, true} {
			d := measure(t, tc.corpus, Options{Scheme: Scheme{tc.weighting, 1, true}, Estimate: estimate})
			if d.PL != tc.want || d.AMDL != tc.want || d.PA != tc.want || (d.Reason != "") != (tc.want == 0) {
				t.Errorf("%v under %s: got %+v, want %d", tc.corpus, tc.weighting, d, tc.want)
			}
		}
	}
}

func TestEstimatesAreNearExactAnswers(t *testing.T) {
	const topics = 90
	corpus := lsitest.Topical{Documents: 900, Topics: topics, Words: 30, Tokens: 40}.Generate(1)
	o := usual()
	exact := measure(t, corpus, o)
	o.Estimate = true
	estimate := measure(t, corpus, o)
	if exact.Estimated || !estimate.Estimated || exact.PA != topics {
		t.Errorf("estimated: %t and %t; pa found %d of %d topics", exact.Estimated, estimate.Estimated, exact.PA, topics)
	}
	for _, rule := range rules {
		got, want := estimate.Of(rule), exact.Of(rule)
		if !near(float64(got), float64(want), 0.15*float64(want)) {
			t.Errorf("%s: estimated %d, exact %d", rule, got, want)
		}
		if !slices.ContainsFunc(exact.Scree, func(p ScreePoint) bool { return p.Dimension == want }) {
			t.Errorf("the scree curve lacks %s's cut", rule)
		}
	}
	if last := exact.Scree[len(exact.Scree)-1]; last.Dimension != len(corpus) || len(exact.Scree) > 2*screePoints {
		t.Errorf("the scree curve has %d points and ends at %d", len(exact.Scree), last.Dimension)
	}
}

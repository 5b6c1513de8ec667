package aizawa

import (
	"math"
	"math/rand/v2"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/floats/scalar"
	"gonum.org/v1/gonum/stat"
)

func TestInformation(t *testing.T) {
	for name, tc := range map[string]struct{ got, want float64 }{
		"a cell twice as full as chance":  {CellInformation(2, 2, 4, 8), math.Ln2},
		"a cell half as full as chance":   {CellInformation(1, 4, 4, 8), -math.Ln2},
		"an empty cell":                   {CellInformation(0, 0, 0, 0), 0},
		"a cell whose products pass 2^64": {CellInformation(1<<40, 1<<40, 1<<40, 1<<41), math.Ln2},
		"idf of a term in 2 of 16":        {IDF(2, 16), 3 * math.Ln2},
		"idf of a term in all":            {IDF(16, 16), 0},
		// Twice in one document of 4 tokens, of 8 in all: the term has all its mass where the corpus has half.
		"K of a term in one document": {KLI(2*math.Log(2.0/4), 2, 8), math.Ln2},
	} {
		if !scalar.EqualWithinAbs(tc.got, tc.want, 1e-14) {
			t.Errorf("%s: got %g, want %g", name, tc.got, tc.want)
		}
	}
}

func TestAnEvenlySpreadTermHasExactlyNoInformation(t *testing.T) {
	for length := uint64(2); length < 200; length++ {
		const documents = 7 // The term is once in each.
		if got := KLI(documents*math.Log(1/float64(length)), documents, documents*length); got != 0 {
			t.Fatalf("K = %g in documents of %d tokens", got, length)
		}
	}
}

// Eq. 16: cells and terms both add up to the mutual information, here found as H(W) + H(D) − H(W,D).
func TestQuantitiesSumToTheMutualInformation(t *testing.T) {
	const terms, documents = 30, 12
	random := rand.New(rand.NewPCG(1, 2))
	var cells [terms][documents]uint64
	frequencies, lengths, tokens := make([]uint64, terms), make([]uint64, documents), uint64(0)
	for i := range terms {
		for j := range documents {
			f := uint64(random.IntN(2) * random.IntN(9))
			cells[i][j], frequencies[i], lengths[j], tokens = f, frequencies[i]+f, lengths[j]+f, tokens+f
		}
	}
	entropy := func(counts []uint64) float64 { return stat.Entropy(Linear.Of(counts, tokens)) }
	want, byCell, byTerm := entropy(frequencies)+entropy(lengths), 0.0, 0.0
	for i, row := range cells {
		want -= entropy(row[:])
		s := 0.0
		for j, f := range row {
			if byCell += float64(f) / float64(tokens) * CellInformation(f, frequencies[i], lengths[j], tokens); f > 0 {
				s += float64(f) * math.Log(float64(f)/float64(lengths[j]))
			}
		}
		byTerm += float64(frequencies[i]) / float64(tokens) * KLI(s, frequencies[i], tokens)
	}
	if want < 0.1 || !floats.EqualApprox([]float64{byCell, byTerm}, []float64{want, want}, 1e-12) {
		t.Errorf("the cells sum to %g and the terms to %g, and the entropies give %g", byCell, byTerm, want)
	}
}

func TestProbability(t *testing.T) {
	counts, logs := []uint64{1, 4, 9}, math.Log(2*5*10)
	for _, tc := range []struct {
		p    Probability
		want []float64
	}{
		{Linear, []float64{0.05, 0.2, 0.45}},
		{Probability{Discount: 2, TF: TFLinear, Draws: 1}, []float64{0, 0.1, 0.35}},
		{Probability{TF: TFSqrt, Draws: 1}, []float64{1.0 / 6, 2.0 / 6, 3.0 / 6}},
		{Probability{TF: TFLog, Draws: 1}, []float64{math.Log(2) / logs, math.Log(5) / logs, math.Log(10) / logs}},
		{Probability{TF: TFFlat, Draws: 1}, []float64{1.0 / 3, 1.0 / 3, 1.0 / 3}},
		{Probability{TF: TFLinear, Draws: 2}, []float64{0.0975, 0.36, 0.6975}},
		{Probability{TF: TFLinear, Draws: math.Inf(1)}, []float64{1, 1, 1}},
		{Probability{Discount: 5, TF: TFSqrt, Draws: 3}, []float64{0, 0, 1}},
		{Probability{Discount: 9, TF: TFSqrt, Draws: 1}, []float64{0, 0, 0}},
	} {
		if got := tc.p.Of(counts, 20); !floats.EqualApprox(got, tc.want, 1e-14) {
			t.Errorf("%+v gives %v, want %v", tc.p, got, tc.want)
		}
	}
}

func TestDrawsKeepTheDigitsOfARareTerm(t *testing.T) {
	got := Probability{TF: TFLinear, Draws: 3}.Of([]uint64{1}, 1e18)[0]
	if !scalar.EqualWithinRel(got, 3e-18, 1e-12) {
		t.Errorf("three draws of 1e-18 give %g", got)
	}
}

func TestCompare(t *testing.T) {
	classes, overall := Compare([]uint64{5, 1, 1, 1}, []float64{2, 1, 2, 3}, []float64{2, 1, 3, 2})
	want := []FrequencyClass{
		{Frequency: 1, Terms: 3, MeanTFIDF: 2, MeanTFKLI: 2, TotalTFIDF: 6, TotalTFKLI: 6, Correlation: 0.5},
		{Frequency: 5, Terms: 1, MeanTFIDF: 2, MeanTFKLI: 2, TotalTFIDF: 2, TotalTFKLI: 2},
	}
	if len(classes) != 2 || classes[0] != want[0] || classes[1] != want[1] || !scalar.EqualWithinAbs(overall, 0.5, 1e-14) {
		t.Errorf("got %+v and %g, want %+v and 0.5", classes, overall, want)
	}
	if _, overall := Compare([]uint64{1, 1}, []float64{1, math.Nextafter(1, 2)}, []float64{1, 2}); overall != 0 {
		t.Errorf("scores that differ only by rounding have the correlation %g", overall)
	}
}

package lsi

import (
	"math"
	"testing"

	"github.com/fqstream/fqstream/internal/maths/lsi/lsitest"
)

func near(got, want, tolerance float64) bool { return math.Abs(got-want) <= tolerance }

func TestWeights(t *testing.T) {
	// "a" occurs 4 times in 2 of 4 documents, 3 times in the first. "z" is in every one but the empty one.
	corpus := lsitest.Letters("aaazq", "az", "z", "")
	entropy := 1 + (0.75*math.Log(0.75)+0.25*math.Log(0.25))/math.Log(4)
	for _, tc := range []struct {
		scheme Scheme
		term   uint32
		want   float64
	}{
		{Scheme{None, 1, false}, 'a', 3},
		{Scheme{TFIDF, 1, false}, 'a', 3 * math.Ln2},
		{Scheme{LogIDF, 1, false}, 'a', (1 + math.Log(3)) * math.Ln2},
		{Scheme{GFIDF, 1, false}, 'a', math.Log10(4) * 2},
		{Scheme{GFIDFPrinted, 1, false}, 'a', 2 * math.Ln2},
		{Scheme{LogEntropy, 1, false}, 'a', math.Log(4) * entropy},
		{Scheme{None, 1, true}, 'a', 3 / math.Sqrt(11)},
		{Scheme{None, 2, true}, 'a', 3 / math.Sqrt(10)},
		{Scheme{None, 2, false}, 'q', 0},
		{Scheme{None, 1, false}, 9999, 0},
	} {
		space, err := Weigh(t.Context(), corpus, tc.scheme)
		if err != nil {
			t.Fatal(err)
		}
		if got := space.Weight(tc.term, corpus[0]); !near(got, tc.want, 1e-12) {
			t.Errorf("%v, term %c: weight %g, want %g", tc.scheme, tc.term, got, tc.want)
		}
	}
}

func TestEntropyAtItsExtremes(t *testing.T) {
	for want, corpus := range []lsitest.Bags{lsitest.Letters("aaa", "aaa", "aaa"), lsitest.Letters("aaa")} {
		space, err := Weigh(t.Context(), corpus, Scheme{LogEntropy, 1, true})
		if err != nil || space.Global[0] != float64(want) {
			t.Errorf("%d documents: global weights %v and error %v, want %d", len(corpus), space.Global, err, want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, text := range []string{"", "0", "-3", "1.5", "best"} {
		if _, err := ParseRank(text); err == nil {
			t.Errorf("rank %q was accepted", text)
		}
	}
	for text, want := range map[string]Rank{"auto": {Rule: Auto}, "amdl": {Rule: AMDL}, "12": {Fixed: 12}} {
		if got, err := ParseRank(text); err != nil || got != want {
			t.Errorf("rank %q gave %v and %v", text, got, err)
		}
	}
	for name, spoil := range map[string]func(*Options){
		"weighting": func(o *Options) { o.Weighting = "bm25" },
		"min-df":    func(o *Options) { o.MinDF = 0 },
		"rank":      func(o *Options) { o.Rank = Rank{} },
		"rule":      func(o *Options) { o.Rank.Rule = "elbow" },
		"max-rank":  func(o *Options) { o.MaxRank = 0 },
	} {
		o := usual()
		spoil(&o)
		if _, err := Fit(t.Context(), lsitest.Letters("ab"), o); err == nil {
			t.Errorf("a bad %s was accepted", name)
		}
	}
}

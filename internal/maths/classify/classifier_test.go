package classify

import (
	"math"
	"math/rand/v2"
	"reflect"
	"runtime"
	"slices"
	"sync"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

func TestEveryMethodSurvivesOddInput(t *testing.T) {
	long := make([]bag.Posting, 100_000)
	for i := range long {
		long[i] = bag.Posting{Term: uint32(i), Count: math.MaxUint32}
	}
	texts := [][]bag.Posting{nil, words(red), words(red, blue), words(zebra, bag.NoTerm), {{Term: red}}, long}
	corpora := [][]Example{
		nil,
		{example("A", red)},
		{example("A")},
		{example("A"), example("B")},
		{example("", red), example("\xff\n"), example("B", blue)},
		{example("A", red), example("B", red)},
		{{Labels: []string{"A", "B"}, Postings: words(red, blue)}},
		slices.Repeat([]Example{example("A", red), example("B", red), example("C")}, 30),
		{{Labels: []string{"A"}, Postings: long[:10]}, example("B", blue)},
	}
	for _, fitted := range corpora {
		model := mustFit(t, fitted, FitOptions{})
		for _, live := range corpora {
			for _, c := range []*Classifier{classifierOf(live, nil), classifierOf(live, model)} {
				for _, o := range everyMethod() {
					for _, text := range texts {
						if a := ask(t, c, text, o); len(a.Scores) != len(c.counts.categories) {
							t.Fatalf("%+v: scores %v for %d categories", o, a.Scores, len(c.counts.categories))
						}
					}
				}
			}
		}
	}
}

func TestReasons(t *testing.T) {
	examples := []Example{example("A", red), example("B", blue), example("B", blue, green)}
	unfitted, fitted := classifierOf(examples, nil), classifierOf(examples, mustFit(t, examples, FitOptions{}))
	pruned := *fitted.model
	pruned.Weighted.Pruned = true
	for _, tc := range []struct {
		c         *Classifier
		text      []bag.Posting
		o         Options
		predicted []string
		reason    Reason
	}{
		{classifierOf(nil, nil), words(red), Options{}, nil, NoLabels},
		{classifierOf(examples[:1], nil), words(red), Options{}, []string{"A"}, OneCategory},
		{unfitted, words(red), Options{}, []string{"A"}, NotFitted},
		{unfitted, words(red), Options{Method: SVM}, []string{"A"}, NotFitted},
		{unfitted, words(red), Options{Method: Born}, []string{"A"}, ""},
		{unfitted, words(red, blue), Options{Method: NBayes, Smoothing: Freq}, nil, ZeroProbability},
		{fitted, words(red), Options{}, []string{"A"}, ""},
		{fitted, words(red), Options{Method: SVM}, []string{"A"}, ""},
		{fitted, words(zebra), Options{}, []string{"B"}, NoKnownTerms},
		{fitted, nil, Options{Method: NBayes}, []string{"B"}, NoKnownTerms},
		{fitted, words(red), Options{MinConfidence: 0.9}, nil, LowConfidence},
		{classifierOf(examples, &Model{TooLarge: true}), words(red), Options{}, []string{"A"}, TooLarge},
		{classifierOf(examples, &pruned), words(red), Options{}, []string{"A"}, Pruned},
	} {
		if a := ask(t, tc.c, tc.text, tc.o); !slices.Equal(a.Predicted, tc.predicted) || a.Reason != tc.reason {
			t.Errorf("%v, %+v: got %v (%s), want %v (%s)", tc.text, tc.o, a.Predicted, a.Reason, tc.predicted, tc.reason)
		}
	}
}

func TestBadOptions(t *testing.T) {
	for _, o := range []Options{
		{Method: "knn"}, {Smoothing: "none"}, {MixtureWeight: new(1.5)}, {MixtureWeight: new(math.NaN())},
		{MinConfidence: -1}, {Top: -1}, {Explain: -1},
	} {
		if _, err := classifierOf(nil, nil).Classify(Text{}, o); err == nil {
			t.Errorf("%+v: no error", o)
		}
	}
}

func TestExplanationsAddUpToTheLead(t *testing.T) {
	f := newFeed(3, 0.15)
	examples := f.take(120)
	model := mustFit(t, examples, FitOptions{})
	c, text := classifierOf(examples, model), f.about(1).Postings[:12]
	for _, o := range everyMethod() {
		a := ask(t, c, text, o)
		if a.Reason == ZeroProbability || o.Method == FQPi {
			continue
		}
		first, second := a.Scores[0], a.Scores[1]
		if a.Explanation.Label != first.Label || a.Explanation.Rival != second.Label {
			t.Fatalf("%+v: %+v explains %v", o, a.Explanation, a.Scores)
		}
		i, j := slices.Index(model.Labels, first.Label), slices.Index(model.Labels, second.Label)
		want := first.Score - second.Score
		switch o.Method {
		case NBayes:
			if second.Score == 0 {
				continue
			}
			prior := c.counts.joint(o).prior
			want = math.Log(first.Score / second.Score * prior[j] / prior[i])
		case SVM:
			want -= float64(model.Plain.Bias[i]) - float64(model.Plain.Bias[j])
		case Auto:
			want -= trust(40, 40) * (float64(model.Weighted.Bias[i]) - float64(model.Weighted.Bias[j]))
		}
		var got float64
		for _, e := range a.Explanation.Terms {
			got += e.Weight - e.RivalWeight
		}
		if !near(got, want) {
			t.Errorf("%+v: the terms give a lead of %g, want %g", o, got, want)
		}
	}
}

func TestExplanationKeepsTheStrongestTermsOnBothSides(t *testing.T) {
	c := classifierOf([]Example{example("A", red, green), example("B", blue, green)}, nil)
	terms := ask(t, c, words(blue, green, red, red), Options{Explain: 2}).Explanation.Terms
	if len(terms) != 2 || terms[0].Term != red || terms[0].Count != 2 || terms[1].Term != blue {
		t.Errorf("got %+v, want red twice and then blue", terms)
	}
}

func TestRankEqualsStableSort(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	scores, want := make([]float64, 200), make([]int, 200)
	for c := range scores {
		scores[c], want[c] = float64(random.IntN(20)), c
	}
	slices.SortStableFunc(want, func(a, b int) int { return int(scores[b] - scores[a]) })
	for n, length := range map[int]int{0: 200, 1: 1, 20: 20, 100: 100, 300: 200} {
		if got := topk.Of(scores, n, nil); !slices.Equal(got, want[:length]) {
			t.Errorf("top %d: got %v, want %v", n, got, want[:length])
		}
	}
}

func TestThousandsOfCategories(t *testing.T) {
	examples := newFeed(5000, 0.7).take(5000)
	categories := recount(examples)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	c := New(NewCounts(categories), &Model{TooLarge: true}, nil)
	for _, o := range everyMethod() {
		if a := ask(t, c, examples[4321].Postings, o); !slices.Equal(a.Predicted, examples[4321].Labels) {
			t.Errorf("%+v: predicted %v", o, a.Predicted)
		}
	}
	runtime.ReadMemStats(&after)
	// A dense table would take gigabytes.
	if used := after.TotalAlloc - before.TotalAlloc; used > 50<<20 {
		t.Errorf("allocated %d bytes", used)
	}
	if a := ask(t, c, examples[0].Postings, Options{Top: 3}); a.Reason != TooLarge || len(a.Scores) != 3 {
		t.Errorf("got %+v, want three scores from counts alone", a)
	}
}

func TestConcurrentFirstUse(t *testing.T) {
	examples := newFeed(3, 0.3).take(60)
	model := mustFit(t, examples, FitOptions{})
	shared := classifierOf(examples, model)
	var group sync.WaitGroup
	for _, weight := range []*float64{nil, new(0.3), new(0.8)} {
		for _, o := range everyMethod() {
			o.MixtureWeight = weight
			want := ask(t, classifierOf(examples, model), examples[0].Postings, o)
			group.Go(func() {
				if got, err := shared.Classify(Text{Postings: examples[0].Postings}, o); err != nil || !reflect.DeepEqual(got, want) {
					t.Errorf("%+v: got %+v, %v; want %+v", o, got, err, want)
				}
			})
		}
	}
	group.Wait()
}

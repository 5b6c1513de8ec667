package classify

import (
	"context"
	"errors"
	"math"
	"reflect"
	"slices"
	"testing"
)

func TestPlainSVMByHand(t *testing.T) {
	// Each document has one term, so its row is a unit vector and by symmetry the
	// bias is 0. At C = 1, ½w² + (1 − w)² is least at w = ⅔.
	examples := []Example{example("A", red, red), example("B", blue)}
	c := classifierOf(examples, mustFit(t, examples, FitOptions{}))
	x := 1 + math.Log(3)
	want := 2.0 / 3 * (x - 1) / math.Hypot(x, 1)
	got := scoresByLabel(ask(t, c, words(red, red, red, blue), Options{Method: SVM}))
	if math.Abs(got["A"]-want) > 0.02 || math.Abs(got["B"]+want) > 0.02 {
		t.Errorf("got %v, want ±%.3f", got, want)
	}
}

func TestFitIgnoresTheWorkerCount(t *testing.T) {
	f := newFeed(7, 0.15)
	f.secondLabel = 0.2
	examples := f.take(400)
	want := mustFit(t, examples, FitOptions{Workers: 1})
	for _, workers := range []int{2, 16} {
		if !reflect.DeepEqual(mustFit(t, examples, FitOptions{Workers: workers}), want) {
			t.Errorf("%d workers give another model than one does", workers)
		}
	}
}

func TestFitKeepsNoneOfTheCallersSlices(t *testing.T) {
	examples := newFeed(3, 0.2).take(90)
	got, err := Fit(t.Context(), func(yield func(Example) bool) {
		var reused Example
		for _, e := range examples {
			reused = Example{e.Key, append(reused.Labels[:0], e.Labels...), append(reused.Postings[:0], e.Postings...)}
			if !yield(reused) || !yield(Example{Postings: words(zebra)}) {
				return
			}
		}
	}, FitOptions{})
	if err != nil || !reflect.DeepEqual(got, mustFit(t, examples, FitOptions{})) {
		t.Errorf("reused buffers or unlabelled documents changed the model (error: %v)", err)
	}
}

func TestWarmStartReachesTheColdSolution(t *testing.T) {
	f := newFeed(5, 0.15)
	examples := f.take(1000)
	first := mustFit(t, examples, FitOptions{})

	// Ten go, twenty come, and one is relabelled, which counts as both.
	examples = append(examples[10:], f.take(20)...)
	examples[0].Labels = []string{labelOf(3)}
	warm := mustFit(t, examples, FitOptions{Previous: first})
	want := first.Constants
	want.Changes = 32
	if warm.Constants != want {
		t.Fatalf("constants %+v, want %+v", warm.Constants, want)
	}

	withoutDuals := *first
	withoutDuals.Plain.Duals, withoutDuals.Weighted.Duals = Sparse{}, Sparse{}
	cold := mustFit(t, examples, FitOptions{Previous: &withoutDuals})
	a, b := classifierOf(examples, warm), classifierOf(examples, cold)
	for _, e := range append(f.take(20), examples[0]) {
		for _, o := range []Options{{Method: SVM}, {Method: Auto}} {
			want := scoresByLabel(ask(t, b, e.Postings, o))
			for label, got := range scoresByLabel(ask(t, a, e.Postings, o)) {
				if math.Abs(got-want[label]) > 2*fitTolerance {
					t.Fatalf("%s, %s: warm %.3f, cold %.3f", o.Method, label, got, want[label])
				}
			}
		}
	}
}

func TestDualsFollowTheirKeys(t *testing.T) {
	examples := newFeed(2, 0.3).take(20)
	previous := mustFit(t, examples, FitOptions{})
	slices.Reverse(examples)
	c, err := readCorpus(t.Context(), slices.Values(examples))
	if err != nil {
		t.Fatal(err)
	}
	duals := make([]float32, 20)
	newWarmStart(previous, c).load(duals, &previous.Plain, labelOf(1))
	for row, got := range duals {
		if want := previous.Plain.Duals.at(1, uint32(19-row)); got != want || got == 0 {
			t.Errorf("row %d starts from %g, want %g", row, got, want)
		}
	}
}

func TestSmallChangesAddUpToARetune(t *testing.T) {
	f := newFeed(3, 0.3)
	examples := f.take(300)
	model := mustFit(t, examples, FitOptions{})
	for _, want := range []int{30, 60, 0} {
		examples = append(examples, f.take(30)...)
		if model = mustFit(t, examples, FitOptions{Previous: model}); model.Changes != want {
			t.Errorf("at %d examples: %d changes, want %d", len(examples), model.Changes, want)
		}
	}
	if model = mustFit(t, append(examples, f.about(0, 1)), FitOptions{Previous: model}); !model.MultiLabel {
		t.Error("the first document with two labels should bring a threshold")
	}
}

func TestFitStopsWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	_, err := Fit(ctx, func(yield func(Example) bool) {
		slices.Values(newFeed(3, 0.3).take(90))(yield)
		cancel()
	}, FitOptions{Workers: 2})
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestCompressKeepsTheLargest(t *testing.T) {
	values := []float32{0.1, -4, 0, 2, -1, 3}
	if got, want := compress(values, 0.5, 4), (vector{[]uint32{1, 3, 4, 5}, []float32{-4, 2, -1, 3}, false}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	if got, want := compress(values, 0.5, 2), (vector{[]uint32{1, 5}, []float32{-4, 3}, true}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestValidateRefusesDamage(t *testing.T) {
	examples := newFeed(3, 0.3).take(9)
	for name, damage := range map[string]func(m *Model){
		"label order":   func(m *Model) { m.Labels[1] = m.Labels[0] },
		"sizes":         func(m *Model) { m.Sizes = m.Sizes[1:] },
		"terms":         func(m *Model) { m.Terms = m.Terms[1:] },
		"idf":           func(m *Model) { m.IDF[0] = float32(math.Inf(1)) },
		"keys":          func(m *Model) { m.Keys = m.Keys[:1] },
		"cost":          func(m *Model) { m.C = 0 },
		"calibration":   func(m *Model) { m.Calibration[2] = math.NaN() },
		"bias":          func(m *Model) { m.Plain.Bias = nil },
		"no weights":    func(m *Model) { m.Plain.Weights = Sparse{} },
		"row start":     func(m *Model) { m.Weighted.Weights.Starts[1] = 1 << 30 },
		"column":        func(m *Model) { m.Weighted.Weights.Columns[0] = 3 },
		"weight":        func(m *Model) { m.Weighted.Weights.Values[0] = float32(math.NaN()) },
		"cut values":    func(m *Model) { m.Weighted.Weights.Values = m.Weighted.Weights.Values[1:] },
		"negative dual": func(m *Model) { m.Plain.Duals.Values[0] = -1 },
	} {
		m := mustFit(t, examples, FitOptions{})
		damage(m)
		if err := m.Validate(); !errors.Is(err, ErrDamagedModel) {
			t.Errorf("%s: got %v", name, err)
		}
	}
}

func TestTheCommonestTermsAreKept(t *testing.T) {
	c, err := readCorpus(t.Context(), slices.Values([]Example{example("A", red, green), example("A", blue, zebra), example("B", zebra)}))
	if err != nil {
		t.Fatal(err)
	}
	if c.keepCommonest(2); !slices.Equal(c.terms, []uint32{red, zebra}) || len(c.rows[0]) != 1 || c.rows[1][0].Feature != 1 {
		t.Errorf("kept the terms %v, in the rows %v", c.terms, c.rows)
	}
}

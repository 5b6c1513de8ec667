package classify

import (
	"math"
	"reflect"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

func TestAutoIsAccurateAndCalibrated(t *testing.T) {
	// A text with none of its category's terms can only be guessed, 1 time in 6.
	const signal = 0.06
	ceiling := 1 - math.Pow(1-signal, 30)*5/6
	f := newFeed(6, signal)
	examples := f.take(3000)
	r := evaluate(t, classifierOf(examples, mustFit(t, examples, FitOptions{})), f.take(3000), Options{})
	if r.Accuracy < ceiling-0.06 || r.CalibrationError > 0.03 {
		t.Errorf("accuracy %.3f of a possible %.3f, calibration error %.3f", r.Accuracy, ceiling, r.CalibrationError)
	}
	if r.MicroF1 != r.Accuracy {
		t.Errorf("predicted several labels, though no example has them")
	}
}

func TestAutoAdmitsThatItIsGuessing(t *testing.T) {
	f := newFeed(4, 0)
	examples := f.take(1200)
	r := evaluate(t, classifierOf(examples, mustFit(t, examples, FitOptions{})), f.take(1200), Options{})
	if r.CalibrationError > 0.05 {
		t.Errorf("calibration error %.3f at accuracy %.3f", r.CalibrationError, r.Accuracy)
	}
}

func TestAutoPredictsSeveralLabels(t *testing.T) {
	f := newFeed(8, 0.3)
	f.secondLabel = 0.4
	examples := f.take(800)
	c := classifierOf(examples, mustFit(t, examples, FitOptions{}))
	if r := evaluate(t, c, f.take(400), Options{Top: 1}); r.Accuracy < 0.95 {
		t.Errorf("%.3f of the label sets are right", r.Accuracy)
	}
}

func TestAutoLearnsFromOneExampleEach(t *testing.T) {
	f := newFeed(10, 0.6)
	examples := f.take(10)
	for _, model := range []*Model{nil, mustFit(t, examples, FitOptions{})} {
		if r := evaluate(t, classifierOf(examples, model), f.take(100), Options{}); r.Accuracy < 0.95 {
			t.Errorf("fitted %v: accuracy %.3f", model != nil, r.Accuracy)
		}
	}
}

func TestAutoPredictsACategoryNewerThanItsModel(t *testing.T) {
	const newcomer = 20
	f := newFeed(20, 0.4)
	old := f.take(4000)
	model := mustFit(t, old, FitOptions{})
	var probes []Example
	for range 50 {
		probes = append(probes, f.about(newcomer))
	}
	for count, wantRecall := range map[int]float64{1: 0.7, 3: 0.95} {
		live := slices.Concat(old, probes[:count])
		for _, m := range []*Model{model, mustFit(t, live, FitOptions{Previous: model})} {
			c := classifierOf(live, m)
			if r := evaluate(t, c, probes[count:], Options{}); r.Accuracy < wantRecall {
				t.Errorf("%d examples, refitted %v: recall %.3f", count, m != model, r.Accuracy)
			}
			if r := evaluate(t, c, old[:400], Options{}); r.Accuracy < 0.99 {
				t.Errorf("%d examples, refitted %v: the old categories fell to %.3f", count, m != model, r.Accuracy)
			}
			if a := ask(t, c, probes[0].Postings, Options{}); (a.Reason == NewCategory) != (m == model) {
				t.Errorf("%d examples, refitted %v: reason %q", count, m != model, a.Reason)
			}
		}
	}
}

func TestCorrectionsAct(t *testing.T) {
	f := newFeed(4, 0.3)
	examples := f.take(400)
	model := mustFit(t, examples, FitOptions{})
	// The first category's documents are relabelled, from some position on. While
	// a few are left the counts fit them best, so that case needs a refit.
	for _, tc := range []struct {
		name, label string
		from        int
	}{{"renamed", "renamed", 0}, {"merged", labelOf(1), 0}, {"mostly moved", labelOf(1), 20}} {
		live, m := slices.Clone(examples), model
		for i := tc.from; i < len(live); i += 4 {
			live[i].Labels = []string{tc.label}
		}
		if tc.from > 0 {
			m = mustFit(t, live, FitOptions{Previous: model})
		}
		c, right := classifierOf(live, m), 0
		for range 50 {
			text := f.about(0).Postings
			if ask(t, c, text, Options{}).Predicted[0] == tc.label {
				right++
			}
			if _, scored := scoresByLabel(ask(t, c, text, Options{Method: SVM}))[labelOf(0)]; scored != (tc.from > 0) {
				t.Fatalf("%s: the old category is scored: %v", tc.name, scored)
			}
		}
		if right < 45 {
			t.Errorf("%s: %d of 50 follow the correction", tc.name, right)
		}
	}
}

func TestNewWordsActBeforeARefit(t *testing.T) {
	f := newFeed(4, 0.3)
	examples := f.take(400)
	model := mustFit(t, examples, FitOptions{})
	const novel = 50_000
	c := classifierOf(append(examples, example(labelOf(2), novel)), model)
	if a := ask(t, c, words(novel, 0), Options{}); a.Predicted[0] != labelOf(2) {
		t.Errorf("got %+v", a)
	}
}

func TestModelBindsToOtherTermIDs(t *testing.T) {
	examples := newFeed(4, 0.2).take(200)
	model := mustFit(t, examples, FitOptions{})
	renumber := func(term uint32) uint32 { return 2*term + 5 }
	moved := slices.Clone(examples)
	for i, e := range examples {
		moved[i].Postings = nil
		for _, p := range e.Postings {
			moved[i].Postings = append(moved[i].Postings, bag.Posting{Term: renumber(p.Term), Count: p.Count})
		}
	}
	want := ask(t, classifierOf(examples, model), examples[0].Postings, Options{})
	if got := ask(t, New(NewCounts(recount(moved)), model, rowsOf(model, renumber)), moved[0].Postings, Options{}); !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
	lost := New(NewCounts(recount(moved)), model, func(uint32) uint32 { return bag.NoTerm })
	if got := ask(t, lost, moved[0].Postings, Options{}); !slices.Equal(got.Predicted, moved[0].Labels) {
		t.Errorf("with no term bound, the counts should decide: got %+v", got)
	}
}

func TestCalibrateRecoversALogisticModel(t *testing.T) {
	want := [CalibrationSize]float64{-3, 4, 0, -1, 0, 2}
	random := newFeed(0, 0).random
	outcomes := make([]outcome, 30_000)
	for i := range outcomes {
		o := &outcomes[i]
		o.signs[0] = 1
		for j := 1; j < CalibrationSize; j++ {
			o.signs[j] = random.NormFloat64()
		}
		o.right = random.Float64() < 1/(1+math.Exp(3-4*o.signs[1]+o.signs[3]-2*o.signs[5]))
	}
	for i, got := range calibrate(priorCalibration, outcomes) {
		if math.Abs(got-want[i]) > 0.15 {
			t.Errorf("coefficient %d is %.2f, want %g", i, got, want[i])
		}
	}
}

func TestFewExamplesGiveNoFalseCertainty(t *testing.T) {
	// Chance words decide most of these short texts, and often only one category has them.
	for _, each := range []int{1, 3} {
		var e Evaluation
		f := newFeed(8, 0.15)
		f.length = 8
		for range 20 {
			examples := f.take(8 * each)
			c := classifierOf(examples, mustFit(t, examples, FitOptions{}))
			for _, probe := range f.take(80) {
				a := ask(t, c, probe.Postings, Options{MinConfidence: 0.9})
				e.Add(probe.Labels, a.Predicted, a.Confidence)
			}
		}
		if sure := e.Report(0).Coverage[0]; sure.Coverage*(1-sure.Precision) > 0.005 {
			t.Errorf("%d examples each: %d answers had confidence 0.9, and %.2f of them were right", each, sure.Answered, sure.Precision)
		}
	}
}

package classify

import (
	"reflect"
	"strings"
	"testing"
)

func TestEvaluationByHand(t *testing.T) {
	var e Evaluation
	for _, d := range []struct {
		labels, predicted string
		confidence        float64
	}{
		{"a", "a", 1}, {"a b", "b a", 0.9}, {"a", "b", 0.6}, {"a", "b", 0.3}, {"b", "b c", 0.7}, {"b", "c", 0.2},
		{"b", "", 0.1}, {"", "a", 0.5},
	} {
		e.Add(strings.Fields(d.labels), strings.Fields(d.predicted), d.confidence)
	}
	r := e.Report(0)
	if r.Documents != 7 || r.Answered != 6 || !near(r.Accuracy, 2.0/7) || !near(r.MicroF1, 0.5) ||
		!near(r.BestLabelAccuracy, 3.0/7) ||
		!near(r.MacroF1, (2.0/3+0.5)/3) || !near(r.CalibrationError, (0.1+0.6+0.3+0.7+0.2)/6) {
		t.Errorf("got %+v", r)
	}
	categories := []CategoryReport{{"a", 4, 2, 1, 0.5, 2.0 / 3}, {"b", 4, 4, 0.5, 0.5, 0.5}, {"c", 0, 2, 0, 0, 0}}
	if !reflect.DeepEqual(r.Categories, categories) {
		t.Errorf("got %v, want %v", r.Categories, categories)
	}
	confusions := []Confusion{{"a", "b", 2}, {"b", "c", 1}}
	if !reflect.DeepEqual(r.Confusions, confusions) || !reflect.DeepEqual(e.Report(1).Confusions, confusions[:1]) {
		t.Errorf("got %v, want %v", r.Confusions, confusions)
	}
	if got, want := r.Coverage[3], (Coverage{0.6, 4, 4.0 / 7, 0.5}); got != want {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestEmptyEvaluation(t *testing.T) {
	var e Evaluation
	if r := e.Report(5); r.Accuracy+r.MicroF1+r.MacroF1+r.CalibrationError+r.Coverage[0].Precision != 0 {
		t.Errorf("got %+v", r)
	}
}

package classify

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// Evaluation accumulates answers against their true labels. Its memory follows
// the categories and the distinct confusions, not the documents. The zero value
// is ready to use, by one goroutine at a time.
type Evaluation struct {
	documents, right int
	bestRight        int
	categories       map[string]*tally
	confusions       map[[2]string]int
	// bands holds the answered documents by confidence, in equal steps.
	bands [confidenceBands]band
}

const confidenceBands = 100

type tally struct{ support, predicted, hits int }

type band struct {
	answered, right int
	confidence      float64
}

// Report sums up an [Evaluation]. A ratio with a zero denominator is 0.
type Report struct {
	Documents int `json:"documents"`
	// Answered counts the documents with at least one predicted label.
	Answered int `json:"answered"`
	// Accuracy is the share of all documents whose predicted labels are exactly the true ones.
	Accuracy float64 `json:"accuracy"`
	// BestLabelAccuracy is the share whose first predicted label is one of the true ones.
	BestLabelAccuracy float64 `json:"best_label_accuracy"`
	MicroF1           float64 `json:"micro_f1"`
	// MacroF1 is the mean F1 of the labels that were true or predicted at least once.
	MacroF1 float64 `json:"macro_f1"`
	// CalibrationError is the mean distance between confidence and accuracy, over
	// the answered documents grouped by tenths of confidence.
	CalibrationError float64 `json:"calibration_error"`
	// Categories is sorted by label.
	Categories []CategoryReport `json:"categories"`
	// Confusions is sorted by count, the worst first, then by labels.
	Confusions []Confusion `json:"confusions"`
	// Coverage is sorted by rising MinConfidence.
	Coverage []Coverage `json:"coverage"`
}

// CategoryReport is how one label fared.
type CategoryReport struct {
	Label string `json:"label"`
	// Support counts the documents that have the label, and Predicted those given it.
	Support   int     `json:"support"`
	Predicted int     `json:"predicted"`
	Precision float64 `json:"precision"`
	Recall    float64 `json:"recall"`
	F1        float64 `json:"f1"`
}

// Confusion counts the documents that missed one label and wrongly got another.
type Confusion struct {
	Label     string `json:"label"`
	Predicted string `json:"predicted"`
	Count     int    `json:"count"`
}

// Coverage is what a minimum confidence would have kept.
type Coverage struct {
	MinConfidence float64 `json:"min_confidence"`
	Answered      int     `json:"answered"`
	// Coverage is Answered as a share of all documents, and Precision is the
	// share of Answered that was exactly right.
	Coverage  float64 `json:"coverage"`
	Precision float64 `json:"precision"`
}

// Add records one document, with distinct labels on each side. Predicting
// nothing is a miss. A document with no true label is ignored.
func (e *Evaluation) Add(labels, predicted []string, confidence float64) {
	if len(labels) == 0 {
		return
	}
	if e.categories == nil {
		e.categories, e.confusions = map[string]*tally{}, map[[2]string]int{}
	}
	e.documents++
	var wrong []string
	for _, label := range predicted {
		e.tally(label).predicted++
		if !slices.Contains(labels, label) {
			wrong = append(wrong, label)
		}
	}
	for _, label := range labels {
		t := e.tally(label)
		t.support++
		if slices.Contains(predicted, label) {
			t.hits++
			continue
		}
		for _, instead := range wrong {
			e.confusions[[2]string{label, instead}]++
		}
	}
	if len(predicted) == 0 {
		return
	}
	if slices.Contains(labels, predicted[0]) {
		e.bestRight++
	}
	if !inUnitRange(confidence) {
		confidence = 0
	}
	b := &e.bands[min(int(confidence*confidenceBands), confidenceBands-1)]
	b.answered++
	b.confidence += confidence
	if SameSet(labels, predicted) {
		b.right++
		e.right++
	}
}

func (e *Evaluation) tally(label string) *tally {
	if e.categories[label] == nil {
		e.categories[label] = &tally{}
	}
	return e.categories[label]
}

// Report returns the figures so far, with the worst confusions, or all if that is 0.
func (e *Evaluation) Report(confusions int) Report {
	r := Report{Documents: e.documents, Answered: merge(e.bands[:]).answered, Accuracy: share(e.right, e.documents)}
	r.BestLabelAccuracy = share(e.bestRight, e.documents)

	var all tally
	for _, label := range slices.Sorted(maps.Keys(e.categories)) {
		t := e.categories[label]
		r.Categories = append(r.Categories, CategoryReport{
			Label: label, Support: t.support, Predicted: t.predicted,
			Precision: share(t.hits, t.predicted), Recall: share(t.hits, t.support), F1: t.f1(),
		})
		r.MacroF1 += t.f1()
		all = tally{all.support + t.support, all.predicted + t.predicted, all.hits + t.hits}
	}
	r.MicroF1, r.MacroF1 = all.f1(), ratio(r.MacroF1, float64(len(r.Categories)))

	for pair, count := range e.confusions {
		r.Confusions = append(r.Confusions, Confusion{Label: pair[0], Predicted: pair[1], Count: count})
	}
	slices.SortFunc(r.Confusions, func(a, b Confusion) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Label, b.Label), cmp.Compare(a.Predicted, b.Predicted))
	})
	if confusions > 0 {
		r.Confusions = r.Confusions[:min(confusions, len(r.Confusions))]
	}

	for _, from := range []int{0, 30, 50, 60, 70, 80, 90, 95, 99} {
		kept := merge(e.bands[from:])
		r.Coverage = append(r.Coverage, Coverage{
			MinConfidence: float64(from) / confidenceBands, Answered: kept.answered,
			Coverage: share(kept.answered, e.documents), Precision: share(kept.right, kept.answered),
		})
	}
	for tenth := range slices.Chunk(e.bands[:], confidenceBands/10) {
		b := merge(tenth)
		r.CalibrationError += ratio(math.Abs(b.confidence-float64(b.right)), float64(r.Answered))
	}
	return r
}

// f1 is the harmonic mean of precision and recall: 2·hits/(predicted + support).
func (t tally) f1() float64 { return share(2*t.hits, t.predicted+t.support) }

func merge(bands []band) band {
	var sum band
	for _, b := range bands {
		sum = band{sum.answered + b.answered, sum.right + b.right, sum.confidence + b.confidence}
	}
	return sum
}

func share(part, whole int) float64 { return ratio(float64(part), float64(whole)) }

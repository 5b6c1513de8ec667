package categories

import (
	"iter"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/schema"
)

// Arrivals yields a prediction for each document that came after the cursor, and
// keeps the cursor just past the last one yielded. An unlabelled document gets
// the benefit of all that is known. A labelled one is a test, so it is predicted
// by counts and a model that have not learnt from it. A correction is a test too, but is not yielded.
//
// last, which may be nil, is the predictor of the previous call. It saves work,
// and holds an older model in case this one's is too new to be tested.
func (p *Predictor) Arrivals(cursor *Cursor, last *Predictor, keywords int) iter.Seq[schema.Prediction] {
	return func(yield func(schema.Prediction) bool) {
		changed, r := p.Documents.From(cursor.Row), p.reader()
		test := newExam(p, last, cursor, slices.Collect(labelled(changed)))
		for ref := range changed {
			arrived, document := ref.Written() >= cursor.Arrived, ref.Document()
			var prediction schema.Prediction
			if arrived {
				prediction = p.describe(&document, ref.Postings(nil), keywords)
			}
			if len(document.Labels) > 0 {
				prediction.Verdict = test.next(ref)
				prediction.ModelAsOf = test.student.modelAsOf()
			} else if arrived {
				text, unread := r.stored(ref, p.Model)
				prediction.Verdict, prediction.ModelAsOf = p.auto(text, unread, 0), p.modelAsOf()
			}
			cursor.Row, cursor.AsOf = document.Row+1, max(cursor.AsOf, document.Seq-1)
			if arrived && !yield(prediction) {
				return
			}
		}
		cursor.AsOf, cursor.Row, cursor.Arrived = p.Tally.AsOf, p.Tally.NextRow, p.Tally.NextRow
	}
}

// Unscored reports whether a document was given labels after the cursor.
func (c *Cursor) Unscored(snapshot *counts.Snapshot) bool {
	for range labelled(snapshot.Documents.From(c.Row)) {
		return true
	}
	return false
}

// Replay returns the accuracy that counts alone would have had on the newest labelled documents, or nil if they had no answers.
func Replay(snapshot *counts.Snapshot) *schema.RunningAccuracy {
	tests := slices.Collect(labelled(snapshot.Documents.All()))
	tests = tests[max(0, len(tests)-recentDocuments):]
	cursor := &Cursor{AsOf: snapshot.Tally.AsOf}
	test := newExam(&Predictor{Source: Source{Snapshot: snapshot}}, nil, cursor, tests)
	for _, ref := range tests {
		test.next(ref)
	}
	accuracy := cursor.Accuracy()
	if accuracy != nil {
		accuracy.Replayed = true
	}
	return accuracy
}

// exam puts labelled documents, in order, to a student that has not seen them.
//
// Rebuilding the student costs the size of the category table, so it learns in
// steps that each add a quarter to what it knows. The cost for each document is
// then constant, and yet a large first batch teaches as it goes.
type exam struct {
	now     *reader
	student *Predictor
	cursor  *Cursor
	// unseen holds the documents that the student's counts lack, of which asked have been put to it.
	unseen []counts.Ref
	asked  int
	// step is how many it is asked before it learns them.
	step int
	// earlier holds, by id, the versions of documents that its counts have and that have since been replaced.
	earlier map[string]counts.Ref
}

func newExam(now, last *Predictor, cursor *Cursor, tests []counts.Ref) *exam {
	e := &exam{now: now.reader(), cursor: cursor, unseen: tests}
	if len(tests) == 0 {
		return e
	}
	var model *Model
	for _, p := range []*Predictor{last, now} {
		if p != nil && p.Model != nil && p.Model.nextRow <= tests[0].Row() {
			model = p.Model
		}
	}
	if last == nil || last.Tally.NextRow != cursor.Row || len(tests) > stepAfter(last.Categories) {
		e.teach(e.now.Categories, nil, tests, model)
		return e
	}
	// The previous commit's counts are ready made.
	e.student, e.step, e.earlier = New(last.Source, model, last), len(tests), map[string]counts.Ref{}
	for ref := range labelled(e.now.Documents.RemovedSince(last.Documents)) {
		e.earlier[ref.ID()] = ref
	}
	return e
}

func stepAfter(known counts.Categories) int {
	documents := 0
	for _, category := range known {
		documents += category.Documents
	}
	return max(1, documents/4)
}

// teach makes the student one with these categories, changed by some documents.
func (e *exam) teach(categories counts.Categories, added, removed []counts.Ref, model *Model) {
	known, source := *e.now.Snapshot, e.now.Source
	source.Snapshot = &known
	known.Categories = categories.With(slices.Values(added), slices.Values(removed), known.Terms.Slots())
	e.student, e.step = newBefore(e.unseen[0].Row(), source, model, nil), stepAfter(known.Categories)
}

// next predicts the next document, and records whether that was right.
func (e *exam) next(ref counts.Ref) schema.Verdict {
	if e.asked == e.step {
		e.teach(e.student.Categories, e.unseen[:e.asked], nil, e.student.Model)
		e.unseen, e.asked = e.unseen[e.asked:], 0
	}
	e.asked++
	id, labels, model := ref.ID(), ref.Labels(nil), e.student.Model
	text, unread := e.now.stored(ref, model)
	if then := e.student.Terms; then != e.now.Terms {
		// An id that has passed to a new term must not bring the old one's counts.
		text.Postings = slices.DeleteFunc(text.Postings, func(p bag.Posting) bool { return !holds(then, p.Term, e.now.Terms.Name(p.Term).Term) })
	}
	verdict := e.student.auto(text, unread, 0)
	earlier, replaced := e.earlier[id]
	corrected := replaced && earlier.Written() == ref.Written() && !classify.SameSet(earlier.Labels(nil), labels)
	// A document that is sent again is no test, and nor is one that came before any other.
	if len(verdict.Predicted) > 0 && (!replaced || corrected) && (model == nil || !model.learnt(id, labels)) {
		e.cursor.record(verdict.Predicted, labels)
	}
	return verdict
}

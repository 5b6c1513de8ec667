package categories

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ReviewSuspect lists the labels to check.
var ReviewSuspect = query.Question[schema.ReviewQuery, schema.ReviewSuspect]{
	Name: "review-suspect", Summary: "The labelled documents that are likeliest to be wrong", Example: `{"top":5}`, Answer: answerSuspect,
	List: query.Flat(func(r *schema.ReviewSuspect) *[]schema.Suspect { return &r.Documents }),
	Bytes: func(s *counts.Snapshot, q schema.ReviewQuery) int {
		const suspectBytes = 512
		return suspectBytes * min(query.Listed(q.List, s.Tally.Documents), mostJudged)
	},
}

const (
	auditFolds = 5
	// mostJudged bounds the documents of an audit.
	mostJudged = 200_000
)

// audit holds what models that had not learnt from them made of a snapshot's labelled documents.
type audit struct {
	// model is the one that was stored at the time, or nil. The audit serves as long as that does.
	model *Model
	asOf  uint64
	// doubts has the highest score first.
	doubts []doubt
}

type doubt struct {
	row       uint64
	score     float64
	predicted []string
}

func answerSuspect(ctx context.Context, c *query.Corpus, q schema.ReviewQuery) (*schema.ReviewSuspect, error) {
	top, topErr := query.Top(q.List)
	f, err := filter.New(q.Filter)
	if err = cmp.Or(err, topErr); err != nil {
		return nil, err
	}
	a, err := currentAudit(ctx, c, q.Fresh)
	if err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(_ filter.Corpus, choice *filter.Choice) (*schema.ReviewSuspect, error) {
		return &schema.ReviewSuspect{ModelAsOf: a.asOf, Documents: a.among(choice.Documents, top)}, nil
	})
}

// currentAudit returns the audit of the stored model, and makes it if this scorer has none.
func currentAudit(ctx context.Context, c *query.Corpus, fresh bool) (*audit, error) {
	model, err := modelFor(ctx, c, fresh)
	if model == nil && err == nil { // An audit takes its constants from a model.
		model, err = modelFor(ctx, c, true)
	}
	if model == nil {
		return new(audit), err
	}
	kept := &query.State[state](c).audit
	if last := kept.Load(); last != nil && last.model == model {
		return last, nil
	}
	var a *audit
	err = c.Heavy(ctx, query.Awaited, func(workers int) error {
		if a = kept.Load(); a != nil && a.model == model { // The work that this waited for was the same.
			return nil
		}
		snapshot, err := c.Reader.Snapshot(ctx, store.NeedCategories)
		if err != nil {
			return err
		}
		if a, err = newAudit(ctx, sourceOf(ctx, c, snapshot, true), model, workers); err == nil {
			kept.Store(a)
		}
		return err
	})
	return a, err
}

// newAudit deals the labelled documents to folds, and judges each fold by counts and a model that lack it.
func newAudit(ctx context.Context, source Source, model *Model, workers int) (*audit, error) {
	a := &audit{model: model, asOf: source.Tally.AsOf}
	for _, fold := range dealFolds(source.Documents) {
		if fold.Len() == 0 {
			continue
		}
		rest, without := *source.Snapshot, source
		rest.Documents = source.Documents.Without(fold)
		rest.Categories = source.Categories.With(slices.Values([]counts.Ref{}), fold.All(), source.Terms.Slots())
		without.Snapshot = &rest
		// With half the room, the fits together take about as long as one that tunes its constants.
		options := classify.FitOptions{Workers: workers, Previous: &model.fit, Trial: true}
		student, err := fitWithin(ctx, without, options, classify.Room(len(rest.Categories))/2)
		if err != nil {
			return nil, err
		}
		p, r := New(without, student, nil), source.reader()
		for ref := range fold.All() {
			text, unread := r.stored(ref, student)
			if err := cmp.Or(unread, ctx.Err()); err != nil {
				return nil, err
			}
			answer, _ := p.classifier.Classify(text, classify.Options{}) // Only invalid options fail.
			if score, judged := lead(answer.Scores, ref.Labels(nil)); judged {
				a.doubts = append(a.doubts, doubt{ref.Row(), score, answer.Predicted})
			}
		}
	}
	slices.SortFunc(a.doubts, func(a, b doubt) int { return cmp.Or(cmp.Compare(b.score, a.score), cmp.Compare(a.row, b.row)) })
	return a, nil
}

// dealFolds deals each category's documents in turn, so that a small one is in every fit. Past [mostJudged] it draws them by lot.
func dealFolds(documents *counts.Documents) (folds [auditFolds]*counts.Documents) {
	var rows [auditFolds][]bag.RowSet
	var labels []string
	dealt, share := map[string]int{}, mostJudged/float64(count(labelled(documents.All())))
	for _, part := range documents.Parts() {
		for fold := range rows {
			rows[fold] = append(rows[fold], counts.NewRowSet(part.Segment))
		}
		for index := range part.Rows().All() {
			// The top of the lots is judged, since a fit's sample takes the bottom.
			if ref := (counts.Ref{Segment: part.Segment, Index: index}); ref.LabelCount() > 0 && 1-lot(ref) < share {
				labels = ref.Labels(labels[:0])
				fold := rows[dealt[labels[0]]%auditFolds]
				fold[len(fold)-1].Add(index)
				dealt[labels[0]]++
			}
		}
	}
	for fold := range folds {
		folds[fold] = documents.Only(rows[fold])
	}
	return folds
}

// lead returns how far the best other category is ahead of the worst of a document's own. It
// cannot judge if there is no other, or the document was the only example of each of its own.
func lead(scores []classify.Score, labels []string) (score float64, judged bool) {
	own, other := math.Inf(1), math.Inf(-1)
	for _, s := range scores {
		if slices.Contains(labels, s.Label) {
			own = min(own, s.Score)
		} else {
			other = max(other, s.Score)
		}
	}
	return other - own, !math.IsInf(other-own, 0)
}

// among lists the top doubts about some documents, or all if top is 0. One that has been corrected since has another row.
func (a *audit) among(documents *counts.Documents, top int) (suspects []schema.Suspect) {
	for _, d := range a.doubts {
		if top > 0 && len(suspects) == top {
			break
		}
		if ref, found := documents.AtRow(d.row); found {
			document := ref.Document()
			suspects = append(suspects, schema.Suspect{ID: document.ID, Preview: document.Preview, Labels: document.Labels, Predicted: d.predicted, Score: d.score})
		}
	}
	return suspects
}

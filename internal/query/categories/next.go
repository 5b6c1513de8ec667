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

// ReviewNext lists the documents to label next.
var ReviewNext = query.Question[schema.ReviewQuery, schema.ReviewNext]{
	Name: "review-next", Summary: "The unlabelled documents that would teach most", Example: `{"top":5}`, Answer: answerNext,
	List: query.Flat(func(r *schema.ReviewNext) *[]schema.Uncertain { return &r.Documents }),
	Bytes: func(s *counts.Snapshot, q schema.ReviewQuery) int {
		const candidateBytes, cosineBytes = 512, 4
		pool := min(poolFactor*query.Listed(q.List, s.Tally.Documents), mostPooled)
		return candidateBytes*min(int(s.Tally.Documents), mostCandidates) + cosineBytes*pool*pool
	},
}

const (
	// mostCandidates bounds the documents that are classified for one answer.
	mostCandidates = 50_000
	// The documents are chosen from a pool of the most uncertain, which is this many times as large.
	poolFactor, mostPooled = 10, 3_000
	// Only this many of a pooled document's terms are compared.
	mostCompared = 500
)

func answerNext(ctx context.Context, c *query.Corpus, q schema.ReviewQuery) (*schema.ReviewNext, error) {
	top, topErr := query.Top(q.List)
	f, err := filter.New(q.Filter)
	if err = cmp.Or(err, topErr); err != nil {
		return nil, err
	}
	model, err := modelFor(ctx, c, q.Fresh)
	if err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedCategories, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.ReviewNext, error) {
		p := predictorOf(c, corpus.Snapshot, model)
		documents, err := p.next(ctx, choice.Documents, top)
		return &schema.ReviewNext{ModelAsOf: p.modelAsOf(), Documents: documents}, err
	})
}

// candidate is an unlabelled document, and how sure the classifier is of it.
type candidate struct {
	ref            counts.Ref
	predicted      []string
	confidence     float64
	certainty, lot float64
}

// next returns the top unlabelled documents among some, or all if top is 0: uncertain, and unlike each other.
func (p *Predictor) next(ctx context.Context, among *counts.Documents, top int) ([]schema.Uncertain, error) {
	candidates, err := p.candidates(ctx, among)
	if err != nil {
		return nil, err
	}
	// Before there are labels all are equally uncertain, and the pool is then drawn by lot.
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.certainty, b.certainty), cmp.Compare(a.lot, b.lot))
	})
	top = min(cmp.Or(top, len(candidates)), len(candidates))
	pool := make([][]bag.Posting, min(poolFactor*top, mostPooled, len(candidates)))
	for i := range pool {
		pool[i] = slices.Clone(query.First(candidates[i].ref.Postings(nil), mostCompared))
	}
	order := classify.Cover(pool, top, func(term uint32) float64 {
		return 1 + math.Log(float64(p.Tally.Documents)/float64(p.Terms.Sums(term).Documents))
	})
	for len(order) < top { // The whole pool is listed, and the rest follow it.
		order = append(order, len(order))
	}
	documents := make([]schema.Uncertain, len(order))
	for i, at := range order {
		chosen, document := candidates[at], candidates[at].ref.Document()
		documents[i] = schema.Uncertain{ID: document.ID, Preview: document.Preview, Predicted: chosen.predicted, Confidence: chosen.confidence}
	}
	return documents, nil
}

// candidates classifies the unlabelled documents, or about [mostCandidates] of them by lot.
func (p *Predictor) candidates(ctx context.Context, among *counts.Documents) (candidates []candidate, err error) {
	share, r := mostCandidates/float64(among.Len()-int(count(labelled(among.All())))), p.reader()
	for ref := range among.All() {
		if ref.LabelCount() > 0 || lot(ref) >= share {
			continue
		}
		text, unread := r.stored(ref, p.Model)
		if err := cmp.Or(unread, ctx.Err()); err != nil {
			return nil, err
		}
		a, _ := p.classifier.Classify(text, classify.Options{Top: 2}) // Only invalid options fail.
		c := candidate{ref: ref, predicted: a.Predicted, confidence: a.Confidence, lot: lot(ref)}
		switch {
		case len(a.Scores) < 2:
		case p.modelAsOf() == 0 || p.Model.fit.MultiLabel: // The gap then has no common scale, or both may be right.
			c.certainty = a.Confidence
		default:
			c.certainty = a.Scores[0].Score - a.Scores[1].Score
		}
		candidates = append(candidates, c)
	}
	return candidates, nil
}

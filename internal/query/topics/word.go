package topics

import (
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

const unheld = "no document holds the word"

// NearestTerms returns the terms nearest to one.
func NearestTerms(view *View, analyzer *analysis.Analyzer, q schema.RelatedQuery, top int) (*schema.Related, error) {
	terms := view.Snapshot.Terms
	term, id, held, err := query.OneTerm(terms, analyzer, q.Term)
	reply := &schema.Related{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, Term: term}
	if !held {
		reply.Reason = unheld
		return reply, err
	}
	holders := func(id uint32) uint32 { return terms.Sums(id).Documents }
	nearest, inside := view.Related(id, termList(terms, query.Excluded(terms, analyzer, q.ExcludeTerms), top), holders)
	switch {
	case view.Rank() == 0:
		reply.Reason = view.Reason()
	case !inside:
		reply.Reason = "the word lies outside the model, which lacks " + view.LeftOut()
	case len(nearest) == 0:
		reply.Reason = "no other term is like it"
	}
	for _, other := range nearest {
		name, sums := terms.Name(other.Term), terms.Sums(other.Term)
		reply.Terms = append(reply.Terms, schema.Term{
			Term: name.Term, Display: name.Display, Score: other.Score, Frequency: sums.Frequency, Documents: sums.Documents,
		})
	}
	return reply, nil
}

// column returns a term's column of the matrix. It costs one pass over the postings.
func column(snapshot *counts.Snapshot, weighed *Model, analyzer *analysis.Analyzer, word string, top int) (*schema.Weights, error) {
	term, id, held, err := query.OneTerm(snapshot.Terms, analyzer, word)
	reply := &schema.Weights{Matrix: Matrix(weighed.Scheme), Term: term}
	if !held {
		reply.Reason = unheld
		return reply, err
	}
	space := weighed.Bind(snapshot.Terms)
	if _, found := space.Column(id); !found {
		reply.Reason = fmt.Sprintf("the word is in fewer than %d documents; lower min-df", space.MinDF)
		return reply, nil
	}
	var (
		entries  []schema.Weight
		weights  []float64
		postings []bag.Posting
	)
	for ref := range snapshot.Documents.All() {
		postings = ref.Postings(postings[:0])
		if at := slices.IndexFunc(postings, func(p bag.Posting) bool { return p.Term == id }); at >= 0 {
			weight := space.Weight(id, postings)
			entries, weights = append(entries, schema.Weight{ID: ref.ID(), Count: postings[at].Count, Weight: weight}), append(weights, weight)
		}
	}
	for _, i := range topk.Of(weights, top, func(i int) string { return entries[i].ID }) {
		reply.Weights = append(reply.Weights, entries[i])
	}
	return reply, nil
}

package search

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// MostQueries bounds the queries of one request.
const MostQueries = 1000

// check refuses a wrong request, so that it costs no fit.
func check(q schema.SearchQuery) error {
	if (q.Text == nil) == (q.Queries == nil) {
		return schema.Errorf(schema.CodeBadRequest, "give either text, or queries")
	}
	if len(q.Queries) > MostQueries {
		return schema.Errorf(schema.CodeTooLarge, "the request has %d queries: send at most %d at once", len(q.Queries), MostQueries)
	}
	seen := map[string]bool{}
	for i := range q.Queries {
		id := questionID(q.Queries, i)
		if seen[id] {
			return schema.Errorf(schema.CodeBadRequest, "two queries have the id %.60q: give each its own", id)
		}
		seen[id] = true
	}
	_, err := query.Top(q.List)
	return cmp.Or(err, query.CheckChoice("mode", q.Mode, schema.ModeHybrid, schema.ModeLSI, schema.ModeCosine, schema.ModeBM25))
}

func questionID(questions []schema.Question, i int) string {
	return cmp.Or(string(questions[i].ID), strconv.Itoa(i+1))
}

// rankAll ranks documents for a text or for several. The request has passed [check].
func rankAll(ctx context.Context, view *topics.View, indexes []*bag.Index, analyzer *analysis.Analyzer, q schema.SearchQuery) (*schema.Search, error) {
	r := ranker{view: view, analyzer: analyzer, mode: retrieval.Mode(cmp.Or(q.Mode, schema.ModeHybrid))}
	r.top, _ = query.Top(q.List)
	if hits := len(q.Queries) * min(cmp.Or(r.top, math.MaxInt), int(view.Snapshot.Tally.Documents)); len(q.Queries) > 1 && hits > query.MostItems {
		return nil, schema.Errorf(schema.CodeTooLarge, "that may be %d hits, and an answer holds %d: lower top, or send fewer queries", hits, query.MostItems)
	}
	var shown func(counts.Ref) bool
	exists := q.Category == nil
	if !exists {
		var labels []string
		shown = func(ref counts.Ref) bool {
			labels = ref.Labels(labels[:0])
			holds := slices.Contains(labels, string(*q.Category))
			exists = exists || holds
			return holds
		}
	}
	if r.searcher = searcher(view, indexes, q.Tag, shown); !exists {
		return nil, query.NoCategory(string(*q.Category))
	}

	reply := &schema.Search{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, Mode: string(r.mode)}
	if view.Space == nil && r.mode == retrieval.Hybrid {
		reply.Reason = "there is no model yet, so these are BM25's hits alone"
	}
	if q.Text != nil {
		ranking, err := r.rank(*q.Text)
		reply.Hits, reply.Reason = ranking.Hits, cmp.Or(ranking.Reason, reply.Reason)
		return reply, err
	}
	reply.Results = []schema.Ranking{}
	for i, question := range q.Queries {
		ranking, err := r.rank(question.Text)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		ranking.ID = questionID(q.Queries, i)
		reply.Results = append(reply.Results, ranking)
	}
	return reply, nil
}

type ranker struct {
	view     *topics.View
	searcher *retrieval.Searcher
	analyzer *analysis.Analyzer
	mode     retrieval.Mode
	top      int
}

func (r ranker) rank(text string) (schema.Ranking, error) {
	words, counts := r.analyzer.Terms(text), map[string]uint32{}
	r.analyzer.Trim()
	for _, word := range words {
		counts[word]++
	}
	var query []bag.Posting
	// In the order of the terms, not of their ids, so that every history of a corpus rounds alike.
	for _, term := range slices.Sorted(maps.Keys(counts)) {
		if id, found := r.view.Snapshot.Terms.ID(term); found {
			query = append(query, bag.Posting{Term: id, Count: counts[term]})
		}
	}
	hits, err := r.searcher.Search(query, r.mode, r.top)
	var ranking schema.Ranking
	if err == nil {
		ranking.Hits, err = r.view.Hits(hits)
	}
	switch {
	case len(hits) > 0:
	case len(words) == 0:
		ranking.Reason = "the query has no terms: it is empty, or all stop words"
	case len(query) == 0:
		ranking.Reason = "no document holds a word of the query"
	case r.mode == retrieval.BM25 || r.mode == retrieval.Hybrid:
		ranking.Reason = "no document of that tag or category holds a word of the query"
	case r.view.Documents == 0:
		ranking.Reason = "the model has no documents: check the tag"
	default:
		ranking.Reason = fmt.Sprintf("nothing is like the query in the model, which lacks %s; hybrid search finds those", r.view.LeftOut())
	}
	return ranking, err
}

// Nearest returns the documents nearest to one.
func Nearest(view *topics.View, id string, top int) (*schema.Similar, error) {
	ref, found := view.Snapshot.Documents.WithID(id)
	if !found {
		return nil, query.NoDocument(id)
	}
	hits, err := searcher(view, nil, "", nil).Similar(view.Place(ref), top)
	reply := &schema.Similar{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, ID: id}
	if err == nil {
		reply.Hits, err = view.Hits(hits)
	}
	switch {
	case len(hits) > 0:
	case view.Rank() == 0:
		reply.Reason = view.Reason()
	case view.Direction(ref) == nil:
		reply.Reason = "the document lies outside the model, which lacks " + view.LeftOut()
	default:
		reply.Reason = "no other document is like it"
	}
	return reply, err
}

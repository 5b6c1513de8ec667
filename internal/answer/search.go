package answer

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
	"github.com/fqstream/fqstream/internal/latent"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

const (
	// MostQueries bounds the queries of one request.
	MostQueries = 1000
	// mostItems bounds the lists of an answer that has several, all of which a scorer holds until they are read.
	mostItems = 1_000_000
)

// CheckSearch refuses a wrong request, so that it costs no fit.
func CheckSearch(q schema.SearchQuery) error {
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
	_, err := Top(q.List)
	return cmp.Or(err, checkChoice("mode", q.Mode, schema.ModeHybrid, schema.ModeLSI, schema.ModeCosine, schema.ModeBM25))
}

func questionID(questions []schema.Question, i int) string {
	return cmp.Or(string(questions[i].ID), strconv.Itoa(i+1))
}

// Search ranks documents for a text or for several. The view is indexed, and the request has passed [CheckSearch].
func Search(ctx context.Context, view *latent.View, analyzer *analysis.Analyzer, q schema.SearchQuery) (*schema.Search, error) {
	r := ranker{view: view, analyzer: analyzer, mode: retrieval.Mode(cmp.Or(q.Mode, schema.ModeHybrid))}
	r.top, _ = Top(q.List)
	if hits := len(q.Queries) * min(cmp.Or(r.top, math.MaxInt), int(view.Snapshot.Tally.Documents)); len(q.Queries) > 1 && hits > mostItems {
		return nil, schema.Errorf(schema.CodeTooLarge, "that may be %d hits, and an answer holds %d: lower top, or send fewer queries", hits, mostItems)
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
	if r.searcher = view.Searcher(q.Tag, shown); !exists {
		return nil, NoCategory(string(*q.Category))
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
	view     *latent.View
	searcher *retrieval.Searcher
	analyzer *analysis.Analyzer
	mode     retrieval.Mode
	top      int
}

func (r ranker) rank(text string) (schema.Ranking, error) {
	words, counts := r.analyzer.Terms(text), map[string]uint32{}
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
	ranking := schema.Ranking{Hits: hitsOf(r.view, hits)}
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
		ranking.Reason = fmt.Sprintf("nothing is like the query in the model, which lacks %s; hybrid search finds those", leftOut(r.view))
	}
	return ranking, err
}

func leftOut(view *latent.View) string {
	return fmt.Sprintf("words that are new, have no weight, or are in fewer than %d documents", view.MinDF)
}

// hitsOf never returns nil, since a reply tells an empty list from none.
func hitsOf(view *latent.View, found []retrieval.Hit) []schema.Hit {
	hits := make([]schema.Hit, len(found))
	for i, hit := range found {
		document := view.Document(hit.Ref).Document()
		hits[i] = schema.Hit{ID: document.ID, Score: hit.Score, Preview: document.Preview, Labels: document.Labels}
		if document.Meta != "" {
			hits[i].Meta = []byte(document.Meta)
		}
	}
	return hits
}

// Similar returns the documents nearest to one.
func Similar(view *latent.View, id string, top int) (*schema.Similar, error) {
	ref, found := view.Snapshot.Documents.WithID(id)
	if !found {
		return nil, NoDocument(id)
	}
	hits, err := view.Searcher("", nil).Similar(view.Place(ref), top)
	reply := &schema.Similar{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, ID: id, Hits: hitsOf(view, hits)}
	switch {
	case len(hits) > 0:
	case view.Rank() == 0:
		reply.Reason = view.Reason()
	case view.Direction(ref) == nil:
		reply.Reason = "the document lies outside the model, which lacks " + leftOut(view)
	default:
		reply.Reason = "no other document is like it"
	}
	return reply, err
}

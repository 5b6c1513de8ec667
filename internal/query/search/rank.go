package search

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

// MostQueries bounds the queries of one request.
const MostQueries = 1000

// check refuses a wrong request, so that it costs no fit.
func check(q schema.SearchQuery, f filter.Filter) error {
	if q.Text != nil && q.Queries != nil || q.Text == nil && q.Queries == nil && f.All() {
		return schema.Errorf(schema.CodeBadRequest, "give either text, or queries, or a filter alone")
	}
	if q.Offset < 0 {
		return schema.Errorf(schema.CodeBadRequest, "offset is %d: give 0 or a positive number", q.Offset)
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

// ranker answers one request, which has passed [check].
type ranker struct {
	describer
	choice      *filter.Choice
	finder      *filter.Finder
	offset, top int

	searcher *retrieval.Searcher
	mode     retrieval.Mode
}

// limit returns how many documents must be found for the request's page. It is positive.
func (r *ranker) limit() int {
	all := max(r.choice.Documents.Len(), 1)
	return min(min(r.offset, all)+min(cmp.Or(r.top, all), all), all)
}

const (
	noneChosen = "the filter chooses no document"
	pastTheEnd = "the offset is past the last hit"
)

// list gives the chosen documents, the newest first.
func (r *ranker) list(ctx context.Context) (reply *schema.Search, err error) {
	reply = &schema.Search{Mode: schema.ModeNewest, Total: r.choice.Documents.Len(), Suggestions: filter.Suggest(r.view.Snapshot.Terms, r.choice.Words)}
	refs := newest(r.choice.Documents, r.limit())
	var found []retrieval.Hit
	for _, ref := range refs[min(r.offset, len(refs)):] {
		found = append(found, retrieval.Hit{Ref: r.view.Place(ref)})
	}
	if reply.Total == 0 {
		reply.Reason = noneChosen
	} else if len(found) == 0 {
		reply.Reason = pastTheEnd
	}
	reply.Hits, err = r.hits(ctx, found, r.choice.Patterns)
	return reply, err
}

// rankAll ranks documents for a text or for several.
func (r *ranker) rankAll(ctx context.Context, q schema.SearchQuery) (*schema.Search, error) {
	view := r.view
	if hits := len(q.Queries) * min(cmp.Or(r.top, math.MaxInt), r.choice.Documents.Len()); len(q.Queries) > 1 && hits > query.MostItems {
		return nil, schema.Errorf(schema.CodeTooLarge, "that may be %d hits, and an answer holds %d: lower top, or send fewer queries", hits, query.MostItems)
	}
	indexes, indexErr := view.Snapshot.Indexes(ctx)
	present, err := filter.Filter{}.WithTag(q.Tag).Choose(ctx, r.corpus)
	if err = cmp.Or(err, indexErr); err != nil {
		return nil, err
	}
	r.searcher, r.mode = searcher(view, indexes, present.Documents), retrieval.Mode(cmp.Or(q.Mode, schema.ModeHybrid))

	reply := &schema.Search{Fit: schema.Fit{ModelAsOf: view.ModelAsOf}, Mode: string(r.mode), Total: r.choice.Documents.Len()}
	if view.Space == nil && r.mode == retrieval.Hybrid {
		reply.Reason = "there is no model yet, so these are BM25's hits alone"
	}
	if q.Text != nil {
		ranking, matches, err := r.rank(ctx, *q.Text)
		reply.Hits, reply.Matches, reply.Reason = ranking.Hits, &matches, cmp.Or(ranking.Reason, reply.Reason)
		reply.Suggestions = filter.Suggest(view.Snapshot.Terms, append(r.finder.Words(*q.Text), r.choice.Words...))
		return reply, err
	}
	reply.Results = []schema.Ranking{}
	for i, question := range q.Queries {
		ranking, _, err := r.rank(ctx, question.Text)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return nil, err
		}
		ranking.ID = questionID(q.Queries, i)
		reply.Results = append(reply.Results, ranking)
	}
	return reply, nil
}

// rank also returns how many chosen documents hold a word of the text.
func (r *ranker) rank(ctx context.Context, text string) (ranking schema.Ranking, matches int, err error) {
	var query []bag.Posting
	words, patterns, variants := r.finder.Words(text), slices.Clone(r.choice.Patterns), map[uint32][]uint32{}
	// In the order of the terms, not of their ids, so that every history of a corpus rounds alike.
	slices.SortFunc(words, func(a, b filter.Word) int { return strings.Compare(a.Term, b.Term) })
	for _, word := range words {
		if len(word.Finds) > 0 {
			id := word.Finds[0]
			query, patterns = append(query, bag.Posting{Term: id, Count: word.Count}), append(patterns, r.finder.Patterns(word)...)
			variants[id] = append(variants[id], word.Finds[1:]...)
		}
	}
	hits, matches, err := r.searcher.WithVariants(variants).SearchAndCount(query, r.mode, r.limit())
	if err == nil {
		ranking.Hits, err = r.hits(ctx, hits[min(r.offset, len(hits)):], patterns)
	}
	switch {
	case len(ranking.Hits) > 0:
	case len(hits) > 0:
		ranking.Reason = pastTheEnd
	case len(words) == 0:
		ranking.Reason = "the query has no terms: it is empty, or all stop words"
	case len(query) == 0:
		ranking.Reason = "no document holds a word of the query"
	case r.choice.Documents.Len() == 0:
		ranking.Reason = noneChosen
	case r.mode == retrieval.BM25 || r.mode == retrieval.Hybrid:
		ranking.Reason = "no chosen document holds a word of the query"
	case r.view.Documents == 0:
		ranking.Reason = "the model has no documents: check the tag"
	default:
		ranking.Reason = fmt.Sprintf("nothing is like the query in the model, which lacks %s; hybrid search finds those, and --fresh brings the model up to date", r.view.LeftOut())
	}
	return ranking, matches, err
}

// Nearest returns the documents nearest to one.
func Nearest(view *topics.View, id string, top int) (*schema.Similar, error) {
	ref, found := view.Snapshot.Documents.WithID(id)
	if !found {
		return nil, query.NoDocument(id)
	}
	hits, err := searcher(view, nil, view.Snapshot.Documents).Similar(view.Place(ref), top)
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
	case view.Chosen() != view.Snapshot.Documents:
		reply.Reason = "no other chosen document is like it"
	default:
		reply.Reason = "no other document is like it"
	}
	return reply, err
}

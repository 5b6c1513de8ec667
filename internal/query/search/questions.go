// Package search finds a corpus's documents by their words, by LSI or by both.
package search

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

// The questions that find documents.
var (
	Search = query.Question[schema.SearchQuery, schema.Search]{
		Name: "search", Summary: "Search", Example: `{"text":"ferry fares","top":5}`, Answer: answerSearch,
		Bytes: func(s *counts.Snapshot, q schema.SearchQuery) int {
			return topics.HitsBytes(s, max(1, len(q.Queries))*query.Listed(q.List, s.Tally.Documents))
		},
		List: query.Chosen[schema.Search](func(reply *schema.Search) query.List[schema.Search] {
			if reply.Results == nil {
				return query.Flat(func(r *schema.Search) *[]schema.Hit { return &r.Hits })
			}
			return query.Nested(
				func(r *schema.Search) *[]schema.Ranking { return &r.Results },
				func(r *schema.Ranking) *[]schema.Hit { return &r.Hits },
				func(r *schema.Ranking) string { return r.ID })
		}),
	}
	Similar = query.Question[schema.SimilarQuery, schema.Similar]{
		Name: "similar", Summary: "The documents nearest to one", Example: `{"id":"n001","top":5}`, Answer: answerSimilar,
		Bytes: func(s *counts.Snapshot, q schema.SimilarQuery) int {
			return topics.HitsBytes(s, query.Listed(q.List, s.Tally.Documents))
		},
		List: query.Flat(func(r *schema.Similar) *[]schema.Hit { return &r.Hits }),
	}
)

// searchUses says how much of the LSI model each mode needs.
var searchUses = map[string]topics.Use{
	schema.ModeBM25: topics.ToCount, schema.ModeCosine: topics.ToWeigh, schema.ModeLSI: topics.ToDescribe, schema.ModeHybrid: topics.ToBlend,
}

func answerSearch(ctx context.Context, c *query.Corpus, q schema.SearchQuery) (*schema.Search, error) {
	analyzer, err := c.Analyzer()
	if err = cmp.Or(err, check(q)); err != nil {
		return nil, err
	}
	model, err := topics.ModelFor(ctx, c, q.ModelChoice, searchUses[cmp.Or(q.Mode, schema.ModeHybrid)], q.Tag)
	if err != nil {
		return nil, err
	}
	return topics.FromView(ctx, c, model, func(view *topics.View) (*schema.Search, error) {
		indexes, err := view.Snapshot.Indexes(ctx)
		if err != nil {
			return nil, err
		}
		return rankAll(ctx, view, indexes, analyzer, q)
	})
}

func answerSimilar(ctx context.Context, c *query.Corpus, q schema.SimilarQuery) (*schema.Similar, error) {
	top, err := query.Top(q.List)
	if err != nil {
		return nil, err
	}
	model, err := topics.ModelFor(ctx, c, q.ModelChoice, topics.ToDescribe, "")
	if err != nil {
		return nil, err
	}
	return topics.FromView(ctx, c, model, func(view *topics.View) (*schema.Similar, error) { return Nearest(view, string(q.ID), top) })
}

// Package search finds a corpus's documents by their words, by LSI or by both, lists those that a filter chooses, and shows their passages.
package search

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

// The questions that find documents.
var (
	Search = query.Question[schema.SearchQuery, schema.Search]{
		Name: "search", Summary: "Search, or list the chosen documents", Example: `{"text":"ferry fares","where":"-label:sport","top":5}`, Answer: answerSearch,
		Bytes: func(s *counts.Snapshot, q schema.SearchQuery) int {
			hits := max(1, len(q.Queries)) * query.Listed(q.List, s.Tally.Documents)
			if wantsPassages(q) {
				return topics.HitsBytes(s, hits) + min(query.MostBytes, hits*passageBytes)
			}
			return topics.HitsBytes(s, hits)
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
	analyzer, analyzerErr := c.Analyzer()
	f, err := filter.New(q.Filter)
	f = f.WithTag(q.Tag).WithLabel(q.Category)
	if err = cmp.Or(err, analyzerErr, check(q, f)); err != nil {
		return nil, err
	}
	lists, use := q.Text == nil && q.Queries == nil, searchUses[cmp.Or(q.Mode, schema.ModeHybrid)]
	if lists {
		use = topics.ToCount
	}
	model, err := topics.ModelFor(ctx, c, q.ModelChoice, use, q.Tag)
	if err != nil {
		return nil, err
	}
	return topics.FromChosen(ctx, c, model, f, func(view *topics.View, corpus filter.Corpus, choice *filter.Choice) (*schema.Search, error) {
		if err := query.CheckCategory(ctx, corpus, choice, q.Tag, q.Category); err != nil {
			return nil, err
		}
		r := &ranker{
			describer: describer{view: view, corpus: corpus, markers: query.State[markers](c), passages: wantsPassages(q)},
			choice:    choice, finder: filter.NewFinder(view.Snapshot.Terms, analyzer), offset: q.Offset,
		}
		if r.top, _ = query.Top(q.List); lists {
			return r.list(ctx)
		}
		return r.rankAll(ctx, q)
	})
}

func answerSimilar(ctx context.Context, c *query.Corpus, q schema.SimilarQuery) (*schema.Similar, error) {
	top, topErr := query.Top(q.List)
	f, err := filter.New(q.Filter)
	if err = cmp.Or(err, topErr); err != nil {
		return nil, err
	}
	model, err := topics.ModelFor(ctx, c, q.ModelChoice, topics.ToDescribe, "")
	if err != nil {
		return nil, err
	}
	return topics.FromChosen(ctx, c, model, f, func(view *topics.View, _ filter.Corpus, _ *filter.Choice) (*schema.Similar, error) {
		return Nearest(view, string(q.ID), top)
	})
}

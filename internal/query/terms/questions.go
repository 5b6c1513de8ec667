// Package terms ranks terms, documents and categories by Aizawa's feature quantities.
package terms

import (
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// The questions that the counts alone answer.
var (
	Stats = query.Question[schema.Query, schema.Stats]{
		Name: "stats", Summary: "The corpus's totals", Example: `{}`, Answer: answerStats,
	}
	Analyze = query.Question[schema.AnalyzeQuery, schema.Analysis]{
		Name: "analyze", Summary: "The terms of a text", Example: `{"text":"Ferries were cancelled"}`, Answer: answerAnalyze,
		List: query.Flat(func(r *schema.Analysis) *[]string { return &r.Terms }),
	}
	Terms = query.Question[schema.TermsQuery, schema.Terms]{
		Name: schema.JobTerms, Summary: "Representative terms", Example: `{"top":5,"category":"weather","draws":"inf"}`, Answer: answerTerms,
		Bytes: func(s *counts.Snapshot, q schema.TermsQuery) int {
			return query.ItemBytes * query.Listed(q.List, s.Tally.Terms)
		},
		List: query.Flat(func(r *schema.Terms) *[]schema.Term { return &r.Terms }),
		Score: &query.Score[schema.Terms]{Defaults: query.Every(0, 100), Compute: scoreTerms, View: func(page *render.Page, r *schema.Terms, top int) {
			r.Terms = query.First(r.Terms, top)
			page.Terms(r, "documents")
		}},
	}
	Documents = query.Question[schema.DocumentsQuery, schema.Documents]{
		Name: "documents", Summary: "Documents by feature quantity", Example: `{"top":5}`, Answer: answerDocuments,
		Bytes: func(s *counts.Snapshot, q schema.DocumentsQuery) int {
			return query.ItemBytes * query.Listed(q.List, max(s.Tally.Documents, s.Tally.Categories))
		},
		List: query.Flat(func(r *schema.Documents) *[]schema.DocumentScore { return &r.Documents }),
	}
	Compare = query.Question[schema.CompareQuery, schema.Comparison]{
		Name: "compare", Summary: "tf-idf against tfkli, by term frequency", Example: `{"top":5}`, Answer: answerCompare,
		List: query.Flat(func(r *schema.Comparison) *[]schema.FrequencyClass { return &r.Frequencies }),
	}
)

func scoreTerms(ctx context.Context, c *query.Corpus, size int) (*schema.Terms, error) {
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	// It does not wait its turn for a core as a query does, since subscribers expect it after every commit.
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedTerms)
	if err != nil {
		return nil, err
	}
	reply, err := Rank(snapshot, analyzer, schema.TermsQuery{List: schema.List{Top: &size}})
	if err == nil {
		reply.Header = c.Header(snapshot.Tally.AsOf)
	}
	return reply, err
}

func scopeNeed(scope schema.Scope) store.Need {
	switch {
	case scope.Tag != "":
		return store.NeedDocuments
	case scope.Unit == schema.UnitCategory:
		return store.NeedCategories
	}
	return store.NeedTerms
}

func answerTerms(ctx context.Context, c *query.Corpus, q schema.TermsQuery) (*schema.Terms, error) {
	need := scopeNeed(termsScope(q))
	if q.Document != nil {
		need = store.NeedDocuments
	}
	return query.WithAnalyzer(ctx, c, need, q, Rank)
}

func answerStats(ctx context.Context, c *query.Corpus, _ schema.Query) (*schema.Stats, error) {
	return query.FromSnapshot(ctx, c, store.NeedTerms, func(s *counts.Snapshot) (*schema.Stats, error) { return Totals(s), nil })
}

func answerDocuments(ctx context.Context, c *query.Corpus, q schema.DocumentsQuery) (*schema.Documents, error) {
	need := max(scopeNeed(q.Scope), store.NeedDocuments)
	return query.FromSnapshot(ctx, c, need, func(s *counts.Snapshot) (*schema.Documents, error) { return RankDocuments(s, q) })
}

func answerCompare(ctx context.Context, c *query.Corpus, q schema.CompareQuery) (*schema.Comparison, error) {
	return query.FromSnapshot(ctx, c, scopeNeed(q.Scope), func(s *counts.Snapshot) (*schema.Comparison, error) { return CompareMeasures(s, q) })
}

func answerAnalyze(ctx context.Context, c *query.Corpus, q schema.AnalyzeQuery) (*schema.Analysis, error) {
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	if err := query.Reserve(ctx, query.TextBytes*len(q.Text)); err != nil {
		return nil, err
	}
	header, err := c.CommittedHeader(ctx)
	return &schema.Analysis{Header: header, Terms: analyzer.Terms(q.Text)}, err
}

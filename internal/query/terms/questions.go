// Package terms ranks terms, documents and categories by Aizawa's feature quantities.
package terms

import (
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// The questions that the counts alone answer.
var (
	StatsOf = query.Question[schema.StatsQuery, schema.Stats]{
		Name: "stats", Summary: "The totals of the corpus, or of the chosen documents", Example: `{}`, Answer: answerStats,
	}
	// Stats is how a client asks StatsOf with no filter. The Go API had this request type before there were filters.
	Stats   = query.Question[schema.Query, schema.Stats]{Name: StatsOf.Name}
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
	reply, err := Rank(snapshot, analyzer, schema.TermsQuery{List: schema.List{Top: &size}, ExcludeTerms: c.Hidden(nil)})
	if err == nil {
		reply.Header = c.Header(snapshot.Tally.AsOf)
	}
	return reply, err
}

// inScope answers from a snapshot that has just the documents of a request's filter and tag.
func inScope[R any](ctx context.Context, c *query.Corpus, need store.Need, keys schema.Filter, scope schema.Scope, compute func(*counts.Snapshot) (*R, error)) (*R, error) {
	f, err := filter.New(keys)
	if err != nil {
		return nil, err
	}
	if scope.Unit == schema.UnitCategory {
		need = store.NeedCategories
	}
	return query.AsIfOnly(ctx, c, need, f.WithTag(scope.Tag), compute)
}

func answerTerms(ctx context.Context, c *query.Corpus, q schema.TermsQuery) (*schema.Terms, error) {
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	need := store.NeedTerms
	if q.ExcludeTerms = c.Hidden(q.ExcludeTerms); q.Document != nil {
		need = store.NeedDocuments
	}
	return inScope(ctx, c, need, q.Filter, termsScope(q), func(s *counts.Snapshot) (*schema.Terms, error) { return Rank(s, analyzer, q) })
}

func answerStats(ctx context.Context, c *query.Corpus, q schema.StatsQuery) (*schema.Stats, error) {
	return inScope(ctx, c, store.NeedTerms, q.Filter, schema.Scope{}, func(s *counts.Snapshot) (*schema.Stats, error) { return Totals(s), nil })
}

func answerDocuments(ctx context.Context, c *query.Corpus, q schema.DocumentsQuery) (*schema.Documents, error) {
	return inScope(ctx, c, store.NeedDocuments, q.Filter, q.Scope, func(s *counts.Snapshot) (*schema.Documents, error) { return RankDocuments(s, q) })
}

func answerCompare(ctx context.Context, c *query.Corpus, q schema.CompareQuery) (*schema.Comparison, error) {
	return inScope(ctx, c, store.NeedTerms, q.Filter, q.Scope, func(s *counts.Snapshot) (*schema.Comparison, error) { return CompareMeasures(s, q) })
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

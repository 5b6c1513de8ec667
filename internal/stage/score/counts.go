package score

import (
	"context"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// countRoutes are the queries that need no fitted model.
var countRoutes = []route{
	handle(api.Stats, answerStats),
	handle(api.Terms, answerTerms),
	handle(api.Documents, answerDocuments),
	handle(api.Compare, answerCompare),
	handle(api.Analyze, answerAnalyze),
	handle(api.Rejected, answerRejected),
	handle(api.Config, answerConfig),
}

var termsJob = job{name: schema.JobTerms, run: func(ctx context.Context, c *corpus, size int) error {
	analyzer, err := c.analyzer()
	if err != nil {
		return err
	}
	var terms *schema.Terms
	err = c.reader.BorrowTerms(ctx, func(s *counts.Snapshot) (err error) {
		if terms, err = answer.Terms(s, analyzer, schema.TermsQuery{List: schema.List{Top: &size}}); err == nil {
			terms.Header = c.Header(s.Tally.AsOf)
		}
		return err
	})
	if err != nil {
		return err
	}
	return publish(ctx, c, schema.JobTerms, api.Terms, terms)
}}

func scopeNeed(scope schema.Scope) store.Need {
	switch documents, categories := answer.ScopeNeeds(scope); {
	case categories:
		return store.NeedCategories
	case documents:
		return store.NeedDocuments
	}
	return store.NeedTerms
}

func answerStats(ctx context.Context, c *corpus, _ schema.Query) (*schema.Stats, error) {
	return fromSnapshot(ctx, c, store.NeedTerms, func(s *counts.Snapshot) (*schema.Stats, error) { return answer.Stats(s), nil })
}

func answerTerms(ctx context.Context, c *corpus, q schema.TermsQuery) (*schema.Terms, error) {
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	need := scopeNeed(answer.TermsScope(q))
	if q.Document != nil {
		need = store.NeedDocuments
	}
	return fromSnapshot(ctx, c, need, func(s *counts.Snapshot) (*schema.Terms, error) { return answer.Terms(s, analyzer, q) })
}

func answerDocuments(ctx context.Context, c *corpus, q schema.DocumentsQuery) (*schema.Documents, error) {
	need := max(scopeNeed(q.Scope), store.NeedDocuments)
	return fromSnapshot(ctx, c, need, func(s *counts.Snapshot) (*schema.Documents, error) { return answer.Documents(s, q) })
}

func answerCompare(ctx context.Context, c *corpus, q schema.CompareQuery) (*schema.Comparison, error) {
	return fromSnapshot(ctx, c, scopeNeed(q.Scope), func(s *counts.Snapshot) (*schema.Comparison, error) { return answer.Compare(s, q) })
}

func answerAnalyze(ctx context.Context, c *corpus, q schema.AnalyzeQuery) (*schema.Analysis, error) {
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	manifest, err := c.Counts.Manifest(ctx)
	return &schema.Analysis{Header: c.Header(manifest.Tally.AsOf), Terms: analyzer.Terms(q.Text)}, err
}

func answerRejected(ctx context.Context, c *corpus, q schema.List) (*schema.Rejections, error) {
	top, err := answer.Top(q)
	if err != nil {
		return nil, err
	}
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	rejections, err := c.Rejected.Last(ctx, manifest.Tally.AsOf, top)
	return &schema.Rejections{Header: c.Header(manifest.Tally.AsOf), Total: manifest.Tally.Rejected, Rejected: rejections}, err
}

func answerConfig(ctx context.Context, c *corpus, _ schema.Query) (*schema.Config, error) {
	config, err := c.Config(ctx)
	return &config, err
}

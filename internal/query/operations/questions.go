// Package operations answers the questions about a corpus's settings and health.
package operations

import (
	"context"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

// The questions about a corpus itself.
var (
	Config = query.Question[schema.Query, schema.Config]{
		Name: "config", Summary: "The corpus's settings", Example: `{}`, Answer: answerConfig,
	}
	// Status is answered at once, since it is asked when the counts are behind.
	Status = query.Question[schema.Query, schema.Status]{
		Name: "status", Summary: "Workers, lag and storage", Example: `{}`, AtOnce: true,
		Answer: func(ctx context.Context, c *query.Corpus, _ schema.Query) (*schema.Status, error) {
			return c.Health.Status(ctx)
		},
	}
	Verify = query.Question[schema.Query, schema.Verification]{
		Name: "verify", Summary: "Recount from the postings, and compare", Example: `{}`, Answer: answerVerify,
	}
	Rejected = query.Question[schema.List, schema.Rejections]{
		Name: "rejected", Summary: "The latest refused lines", Example: `{"top":5}`, Answer: answerRejected,
		List:   query.Flat(func(r *schema.Rejections) *[]schema.Rejection { return &r.Rejected }),
		Events: []query.Subject{query.NewSubject(schema.SubjectRejected, func(page *render.Page, r *schema.Rejection, _ int) { page.Rejection(*r) })},
	}
)

func answerConfig(ctx context.Context, c *query.Corpus, _ schema.Query) (*schema.Config, error) {
	config, err := c.Config(ctx)
	return &config, err
}

// answerVerify is heavy work because it loads a second copy of the corpus.
func answerVerify(ctx context.Context, c *query.Corpus, _ schema.Query) (report *schema.Verification, err error) {
	err = c.Heavy(ctx, query.Awaited, func(int) (err error) {
		report, err = c.Counts.Verify(ctx)
		return err
	})
	return report, err
}

func answerRejected(ctx context.Context, c *query.Corpus, q schema.List) (*schema.Rejections, error) {
	top, err := query.Top(q)
	if err == nil {
		err = query.ReserveEvents(ctx, top)
	}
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

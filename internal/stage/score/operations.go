package score

import (
	"context"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/schema"
)

var operationsRoutes = []route{{api.Status.Name, answerStatus}, handle(api.Verify, answerVerify)}

// answerStatus does not wait for the counts, since it is asked when they are behind.
func answerStatus(ctx context.Context, c *corpus, body []byte) (api.Pages, error) {
	if err := decode(body, new(schema.Query)); err != nil {
		return nil, err
	}
	status, err := c.Health.Status(ctx)
	if err != nil {
		return nil, err
	}
	return api.Status.Pages(status), nil
}

// answerVerify is heavy work because it loads a second copy of the corpus.
func answerVerify(ctx context.Context, c *corpus, _ schema.Query) (report *schema.Verification, err error) {
	err = heavy(ctx, awaited, func(int) (err error) {
		report, err = c.Counts.Verify(ctx)
		return err
	})
	return report, err
}

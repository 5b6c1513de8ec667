package themes

import (
	"context"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
)

// FitIn is the second of the job's two steps.
func FitIn(ctx context.Context, c *query.Corpus, space *query.Fitted[topics.Model]) error {
	_, err := query.State[state](c).model.Recent(ctx, c, kindIn(c, space))
	return err
}

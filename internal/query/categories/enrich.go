package categories

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/keyphrases"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/schema"
)

// enrich adds what the other models say of a snapshot's documents to their predictions. It uses those that are stored, and fits none.
func enrich(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, predictions []schema.Prediction) error {
	if len(predictions) == 0 {
		return nil
	}
	fitted, themesErr := themes.Latest(ctx, c)
	ledger, err := stories.Latest(ctx, c)
	if err = cmp.Or(err, themesErr); err != nil {
		return err
	}
	themeOf := func(counts.Ref) uint64 { return 0 }
	if fitted != nil && !c.Settings().Jobs[schema.JobThemes].Off {
		themeOf = fitted.Fit.Assigner(snapshot)
	}
	for i := range predictions {
		if ref, found := snapshot.Documents.WithID(predictions[i].ID); found {
			predictions[i].Theme, predictions[i].Story = themeOf(ref), ledger.Of(ref)
		}
	}
	return keyphrases.Add(ctx, c, snapshot, predictions)
}

package topics

import (
	"context"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
)

// FromChosen is [FromView] for an answer that returns only the documents that a filter chooses. The model is the same whatever they are.
func FromChosen[R any](ctx context.Context, c *query.Corpus, model *query.Fitted[Model], f filter.Filter,
	compute func(*View, filter.Corpus, *filter.Choice) (*R, error), fields ...string,
) (*R, error) {
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*R, error) {
		view, err := viewOf(ctx, corpus.Snapshot, model)
		if err != nil {
			return nil, err
		}
		view.chosen = choice.Documents
		return compute(view, corpus, choice)
	}, fields...)
}

// Chosen returns the documents that an answer may show.
func (v *View) Chosen() *counts.Documents {
	if v.chosen == nil {
		return v.Snapshot.Documents
	}
	return v.chosen
}

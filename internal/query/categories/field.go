package categories

import (
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
)

// predictedField lets a filter choose documents by the labels that `predict` gives them.
var predictedField = query.Field{Name: filter.Predicted, Need: store.NeedCategories, Load: loadPredicted}

func loadPredicted(ctx context.Context, c *query.Corpus) (func(*counts.Snapshot) filter.Model, error) {
	model, err := classifier(ctx, c)
	return func(s *counts.Snapshot) filter.Model {
		p := predictorOf(c, s, model)
		readers := &sync.Pool{New: func() any { return p.reader() }}
		field := filter.Model{Names: append([]string{}, s.Categories.Labels()...), Values: func(ref counts.Ref, dst []string) []string {
			r := readers.Get().(*reader)
			defer readers.Put(r)
			text, unread := r.stored(ref, model)
			return append(dst, p.auto(text, unread, 0).Predicted...)
		}}
		if model == nil && len(s.Categories) > 0 {
			field.Warning = "no classifier has been fitted yet, so predictions go by the counts alone: `fqstream predict --fresh` fits one"
		}
		return field
	}, err
}

package query

import (
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Field supplies a field of filters whose values a model assigns.
type Field struct {
	Name string
	// Need is how much of a snapshot the model uses.
	Need store.Need
	// Load finds the current model, and never fits one. The snapshot is taken after it, so that the model is never the newer.
	Load func(context.Context, *Corpus) (bind func(*counts.Snapshot) filter.Model, err error)
}

// WithDocuments calls read with what filters read of the newest snapshot, including the models
// of these fields. It calls again with a later one if an object of texts was replaced meanwhile.
func (c *Corpus) WithDocuments(ctx context.Context, need store.Need, fields []string, read func(filter.Corpus) error) error {
	binds := map[string]func(*counts.Snapshot) filter.Model{}
	for _, field := range c.Fields {
		if slices.Contains(fields, field.Name) {
			bind, err := field.Load(ctx, c)
			if err != nil {
				return err
			}
			binds[field.Name], need = bind, max(need, field.Need)
		}
	}
	return c.Reader.WithTexts(ctx, func(snapshot *counts.Snapshot) (err error) {
		if need > store.NeedDocuments {
			if snapshot, err = c.Reader.Snapshot(ctx, need); err != nil {
				return err
			}
		}
		corpus := filter.Corpus{
			Settings: c.Settings(), Snapshot: snapshot, Models: map[string]filter.Model{},
			Texts:     func(buffer *[]byte) filter.FindText { return c.Reader.Texts(snapshot).In(buffer).Find },
			TextParts: func() filter.FindTextPart { return c.Reader.Texts(snapshot).PartOf },
		}
		for name, bind := range binds {
			corpus.Models[name] = bind(snapshot)
		}
		return read(corpus)
	})
}

// FromChosen is [FromSnapshot] for an answer that also needs the documents that a filter chooses. It puts the
// filter's warning first in the reply's. fields names any models that compute uses, besides those of the filter.
func FromChosen[R any](ctx context.Context, c *Corpus, need store.Need, f filter.Filter,
	compute func(filter.Corpus, *filter.Choice) (*R, error), fields ...string,
) (reply *R, err error) {
	err = c.WithDocuments(ctx, need, append(f.Models(), fields...), func(corpus filter.Corpus) (err error) {
		reply, err = Compute(ctx, c, corpus.Snapshot, func(*counts.Snapshot) (*R, error) {
			choice, err := f.Choose(ctx, corpus)
			if err != nil {
				return nil, err
			}
			reply, err := compute(corpus, choice)
			if err == nil {
				Header(reply).Warning = joinWarnings(choice.Warning(), Header(reply).Warning)
			}
			return reply, err
		})
		return err
	})
	return reply, err
}

func joinWarnings(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "; " + second
}

// AsIfOnly is [FromSnapshot] for the snapshot that the corpus would have if only the chosen documents existed.
func AsIfOnly[R any](ctx context.Context, c *Corpus, need store.Need, f filter.Filter, compute func(*counts.Snapshot) (*R, error)) (*R, error) {
	if f.All() {
		return FromSnapshot(ctx, c, need, compute)
	}
	return FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (reply *R, err error) {
		only := corpus.Snapshot.Only(choice.Documents)
		if need >= store.NeedCategories {
			if only, err = only.Categorized(); err != nil {
				return nil, err
			}
		}
		return compute(only)
	})
}

// CheckCategory fails if a request names a category that none of the corpus's documents with its tag has. Unlike the
// labels of a filter, that is an error. It costs nothing unless the request's choice, which includes both, is empty.
func CheckCategory(ctx context.Context, corpus filter.Corpus, choice *filter.Choice, tag string, category *schema.Name) error {
	if category == nil || choice.Documents.Len() > 0 {
		return nil
	}
	members, err := filter.Filter{}.WithTag(tag).WithLabel(category).Choose(ctx, corpus)
	if err == nil && members.Documents.Len() == 0 {
		err = NoCategory(string(*category), filter.NearLabels(corpus.Snapshot.Documents.Labels(), string(*category)))
	}
	return err
}

// Hidden returns the words that a request's lists leave out: its own, and the corpus's.
func (c *Corpus) Hidden(words []string) []string {
	return slices.Concat(words, c.Settings().ExcludeTerms)
}

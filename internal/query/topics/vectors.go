package topics

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

func answerVectors(ctx context.Context, c *query.Corpus, q schema.VectorsQuery) (*schema.Vectors, error) {
	of := cmp.Or(q.Of, schema.VectorsOfDocuments)
	if of != schema.VectorsOfDocuments && of != schema.VectorsOfTerms {
		return nil, schema.Errorf(schema.CodeBadRequest, "of is %.60q: give documents or terms", q.Of)
	}
	reply, view, err := vectors(ctx, c, q)
	if err != nil {
		return nil, err
	}
	rows := view.Chosen().Len()
	if of == schema.VectorsOfTerms {
		rows = len(view.Global)
	}
	if err := query.Reserve(ctx, rows*(query.ItemBytes+4*view.Rank())); err != nil {
		return nil, err
	}
	if reply.Of = of; of == schema.VectorsOfTerms {
		held := view.Snapshot.Only(view.Chosen()).Terms
		for id, values := range view.TermVectors() {
			if held.Sums(id).Documents > 0 {
				reply.Vectors = append(reply.Vectors, schema.Vector{ID: held.Name(id).Term, Values: values})
			}
		}
		return reply, nil
	}
	for ref, values := range view.DocumentVectors() {
		reply.Vectors = append(reply.Vectors, schema.Vector{ID: ref.ID(), Values: values})
	}
	return reply, nil
}

// vectors returns a reply with no list yet, and the newest snapshot with a vector for each document and for each term of the model.
func vectors(ctx context.Context, c *query.Corpus, q schema.VectorsQuery) (reply *schema.Vectors, view *View, err error) {
	f, err := filter.New(q.Filter)
	if err != nil {
		return nil, nil, err
	}
	model, err := ModelFor(ctx, c, q.ModelChoice, ToDescribe, "")
	if err != nil {
		return nil, nil, err
	}
	reply, err = FromChosen(ctx, c, model, f, func(v *View, _ filter.Corpus, _ *filter.Choice) (*schema.Vectors, error) {
		view = v
		return &schema.Vectors{Fit: v.describe(), Topics: v.TopicIDs}, nil
	})
	return reply, view, err
}

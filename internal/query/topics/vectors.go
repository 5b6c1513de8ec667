package topics

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

func answerVectors(ctx context.Context, c *query.Corpus, q schema.VectorsQuery) (*schema.Vectors, error) {
	of := cmp.Or(q.Of, schema.VectorsOfDocuments)
	if of != schema.VectorsOfDocuments && of != schema.VectorsOfTerms {
		return nil, schema.Errorf(schema.CodeBadRequest, "of is %.60q: give documents or terms", q.Of)
	}
	view, err := vectors(ctx, c, q.ModelChoice)
	if err != nil {
		return nil, err
	}
	rows := int(view.Snapshot.Tally.Documents)
	if of == schema.VectorsOfTerms {
		rows = len(view.Global)
	}
	if err := query.Reserve(ctx, rows*(query.ItemBytes+4*view.Rank())); err != nil {
		return nil, err
	}
	reply := &schema.Vectors{
		Header: c.Header(view.Snapshot.Tally.AsOf), Fit: view.describe(), Of: of, Topics: view.TopicIDs,
	}
	if of == schema.VectorsOfTerms {
		for id, values := range view.TermVectors() {
			reply.Vectors = append(reply.Vectors, schema.Vector{ID: view.Snapshot.Terms.Name(id).Term, Values: values})
		}
		return reply, nil
	}
	for ref, values := range view.DocumentVectors() {
		reply.Vectors = append(reply.Vectors, schema.Vector{ID: ref.ID(), Values: values})
	}
	return reply, nil
}

// vectors returns the newest snapshot with a vector for each document, and for each term of the model.
func vectors(ctx context.Context, c *query.Corpus, choice schema.ModelChoice) (*View, error) {
	model, err := ModelFor(ctx, c, choice, ToDescribe, "")
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return nil, err
	}
	return viewOf(ctx, snapshot, model)
}

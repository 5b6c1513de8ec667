package topics

import (
	"cmp"
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// vectorList knows that its items are wide, which spares encoding many pages' worth to make each one.
type vectorList struct{ query.List[schema.Vectors] }

func (vectorList) ItemBytes(reply *schema.Vectors) int {
	const idBytes, numberBytes = 64, 14
	return idBytes + numberBytes*len(reply.Topics)
}

func answerVectors(ctx context.Context, c *query.Corpus, q schema.VectorsQuery) (*schema.Vectors, error) {
	of := cmp.Or(q.Of, schema.VectorsOfDocuments)
	if of != schema.VectorsOfDocuments && of != schema.VectorsOfTerms {
		return nil, schema.Errorf(schema.CodeBadRequest, "of is %.60q: give documents or terms", q.Of)
	}
	view, err := vectors(ctx, c, q.ModelChoice)
	if err != nil {
		return nil, err
	}
	reply := &schema.Vectors{
		Header: c.Header(view.Snapshot.Tally.AsOf), Fit: schema.Fit{ModelAsOf: view.ModelAsOf, Reason: view.Reason()}, Of: of, Topics: view.TopicIDs,
	}
	if of == schema.VectorsOfTerms {
		for id, values := range view.TermVectors() {
			reply.Vectors = append(reply.Vectors, schema.Vector{ID: view.Snapshot.Terms.Names[id].Term, Values: slices.Clone(values)})
		}
		return reply, nil
	}
	for ref, values := range view.DocumentVectors() {
		reply.Vectors = append(reply.Vectors, schema.Vector{ID: ref.ID(), Values: slices.Clone(values)})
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

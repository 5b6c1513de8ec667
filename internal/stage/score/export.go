package score

import (
	"cmp"
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/schema"
)

var exportRoutes = []route{handle(api.Vectors, answerVectors)}

func answerVectors(ctx context.Context, c *corpus, q schema.VectorsQuery) (*schema.Vectors, error) {
	of := cmp.Or(q.Of, schema.VectorsOfDocuments)
	if of != schema.VectorsOfDocuments && of != schema.VectorsOfTerms {
		return nil, schema.Errorf(schema.CodeBadRequest, "of is %.60q: give documents or terms", q.Of)
	}
	view, err := c.vectors(ctx, q.ModelChoice)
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

package cli

import (
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

type predictCommand struct {
	ID         *string         `arg:"" optional:"" help:"One document's id; all documents by default."`
	Unlabelled bool            `aliases:"unlabeled" help:"Only the documents that have no label."`
	Filter     filterFlags     `embed:""`
	Publish    bool            `help:"Also send the predictions to the subscribers of fq.CORPUS.predictions."`
	Confidence confidenceFlags `embed:""`
	Fresh      freshFlags      `embed:""`
}

func (predictCommand) Help() string {
	return `A service predicts the documents that arrive while it runs; this does the same for the rest. With --json each is a line. The model has learnt from the labelled ones, so their predictions say nothing of its accuracy.

    fqstream predict --unlabelled
    fqstream predict --unlabelled --publish --nats nats://127.0.0.1:4222`
}

func (c *predictCommand) Run(a *app) error {
	query := schema.PredictQuery{
		ID: (*schema.Name)(c.ID), Filter: c.Filter.withoutTag(), Tag: c.Filter.tag(), Unlabelled: c.Unlabelled, MinConfidence: c.Confidence.MinConfidence,
	}
	if _, err := categories.Options(schema.ClassifyQuery{MinConfidence: query.MinConfidence}); err != nil {
		return err
	}
	var reply *schema.Predictions
	err := a.connected(toRead, func(s *session) (err error) {
		query.Fresh = c.Fresh.wanted(s)
		if reply, err = ask(s, categories.Predict, query); err != nil || !c.Publish {
			return err
		}
		return s.publishPredictions(reply.Predictions)
	})
	switch {
	case err != nil:
	case a.JSON:
		for _, prediction := range reply.Predictions {
			render.JSON(a.page, prediction)
		}
	default:
		a.page.Predictions(reply.Predictions, "No documents to predict.")
	}
	return err
}

func (s *session) publishPredictions(predictions []schema.Prediction) error {
	const atOnce = 1024
	corpus, err := s.open()
	if err != nil {
		return err
	}
	for some := range slices.Chunk(predictions, atOnce) {
		events := make([][]byte, len(some))
		for i, prediction := range some {
			if events[i], err = categories.Event(prediction, corpus.MessageBytes()); err != nil {
				return err
			}
		}
		_, err := retry(s, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, corpus.Logs[schema.SubjectPredictions].Publish(ctx, events)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

type predictionsCommand struct {
	List listFlags `embed:""`
}

func (predictionsCommand) Help() string {
	return "These are the last messages on fq.CORPUS.predictions, up to 10,000. To follow them, use `fqstream watch predictions`."
}

func (c *predictionsCommand) Run(a *app) error {
	return askAndShow(a, categories.Predictions, c.List.list(), func(reply *schema.Predictions) {
		a.page.Predictions(reply.Predictions, "No predictions: they are made for the documents that reach `fqstream serve`, or by `fqstream predict --publish`.")
	})
}

package score

import (
	"cmp"
	"context"
	"errors"
	"math"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/predict"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// isService reports whether the process stays to serve. A short command starts no predictions.
func isService(env stage.Env) bool { return env.Unattended == nil }

// startAllPredictions gives a cursor to each corpus that is older than this scorer.
func startAllPredictions(ctx context.Context, env stage.Env) error {
	if !isService(env) {
		return nil
	}
	names, failures := env.Catalog.Names(ctx)
	for _, name := range names {
		stored, err := env.Catalog.Open(ctx, name)
		if err == nil {
			err = startPredictionsNow(ctx, stored)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

func startPredictionsNow(ctx context.Context, stored *store.Corpus) error {
	manifest, err := stored.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	return stored.Logs[schema.SubjectPredictions].Start(ctx, new(predict.CursorAt(manifest.Tally)).Encode())
}

// startPredictions gives a corpus a cursor if it has none. One that was made
// while the scorer ran is predicted from its first document, however soon that came.
func (s *scorer) startPredictions(ctx context.Context, c *corpus) error {
	if !isService(s.env) || c.classify.started.Load() {
		return nil
	}
	restored, err := c.Docs.Restored(ctx)
	switch {
	case err != nil:
	case restored || !s.startedAll:
		err = startPredictionsNow(ctx, c.Corpus)
	default:
		err = c.Logs[schema.SubjectPredictions].Start(ctx, new(predict.CursorAt(counts.Tally{})).Encode())
	}
	c.classify.started.Store(err == nil)
	return err
}

// predictionsCursor returns nil if no service has served the corpus.
func (c *corpus) predictionsCursor(ctx context.Context) (*predict.Cursor, error) {
	data, err := c.Logs[schema.SubjectPredictions].Cursor(ctx)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	return predict.DecodeCursor(data)
}

func predictionsPosition(ctx context.Context, c *corpus) (uint64, error) {
	cursor, err := c.predictionsCursor(ctx)
	switch {
	case err != nil:
		return 0, err
	case cursor == nil:
		return math.MaxUint64, nil
	}
	return cursor.AsOf, nil
}

// awaitPredictions returns the cursor, after giving it a moment to reach the last commit.
func (c *corpus) awaitPredictions(ctx context.Context, q schema.Query) (*predict.Cursor, error) {
	const poll, patience = 20 * time.Millisecond, 2 * time.Second
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	waits := isService(c.env) && !c.Settings().Jobs[schema.JobPredictions].Off && (q.MinAsOf == nil || *q.MinAsOf > 0)
	for began := time.Now(); ; {
		cursor, err := c.predictionsCursor(ctx)
		if cursor == nil || cursor.AsOf >= manifest.Tally.AsOf || !waits || time.Since(began) > patience || !stage.Sleep(ctx, poll) {
			return cursor, err
		}
	}
}

// runPredictions publishes an event for each document after the cursor. It uses
// whichever model is stored, and so never waits for a fit.
func runPredictions(ctx context.Context, c *corpus, keywords int) error {
	// eventsPerCursor bounds what a crash makes the next scorer publish again.
	const eventsPerCursor = 1024
	cursor, err := c.predictionsCursor(ctx)
	if cursor == nil {
		return err
	}
	model, err := c.classifier(ctx)
	if err != nil {
		return err
	}
	snapshot, err := c.reader.Snapshot(ctx, store.NeedCategories)
	if err != nil || snapshot.Tally.AsOf <= cursor.AsOf {
		return err
	}
	var events [][]byte
	flush := func() error {
		metrics.Results.WithLabelValues(c.Name(), schema.JobPredictions).Add(float64(len(events)))
		defer func() { events = nil }()
		return c.Logs[schema.SubjectPredictions].Append(ctx, events, cursor.Encode())
	}
	predictor := c.predictor(snapshot, model)
	for prediction := range predictor.Arrivals(cursor, c.classify.predicted.Load(), keywords) {
		prediction.Header = c.Header(snapshot.Tally.AsOf)
		event, err := predict.Event(prediction, c.MessageBytes())
		if events = append(events, event); err == nil && len(events) == eventsPerCursor {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	c.classify.predicted.Store(predictor)
	return flush()
}

func answerPredict(ctx context.Context, c *corpus, q schema.PredictQuery) (*schema.Predictions, error) {
	return fromPredictor(ctx, c, q.Fresh, func(p *predict.Predictor) (*schema.Predictions, error) {
		predictions, err := p.Stored(q, c.Settings().Jobs[schema.JobPredictions].Size)
		for i := range predictions {
			predictions[i].Header = c.Header(p.Snapshot.Tally.AsOf)
		}
		return &schema.Predictions{Predictions: predictions}, err
	})
}

// maxListedPredictions bounds a query that reads its messages one at a time.
const maxListedPredictions = 10_000

func answerPredictions(ctx context.Context, c *corpus, q schema.List) (*schema.Predictions, error) {
	top, err := answer.Top(q)
	if err != nil {
		return nil, err
	}
	cursor, err := c.awaitPredictions(ctx, q.Query)
	if err != nil {
		return nil, err
	}
	events, err := c.Logs[schema.SubjectPredictions].Last(ctx, min(cmp.Or(top, maxListedPredictions), maxListedPredictions))
	reply := &schema.Predictions{Header: c.Header(0)}
	if cursor != nil {
		reply.AsOf = cursor.AsOf
	}
	reply.Truncated = len(events) == maxListedPredictions && top != maxListedPredictions
	for _, event := range events {
		// Any client of the broker can write to the subject, so a message may not be ours.
		var prediction schema.Prediction
		if json.Unmarshal(event, &prediction) == nil && prediction.ID != "" {
			reply.Predictions = append(reply.Predictions, prediction)
		}
	}
	return reply, err
}

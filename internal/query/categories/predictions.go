package categories

import (
	"cmp"
	"context"
	"math"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var predictionLog = query.Log[Cursor, schema.Prediction]{
	Subject: schema.SubjectPredictions, Version: cursorVersion,
	First: func(_ schema.Corpus, origin query.Origin) Cursor { return CursorAt(origin.Tally) },
	Ours:  func(prediction *schema.Prediction) bool { return prediction.ID != "" },
}

// predictionsPosition is past every commit until a service has given the log a cursor.
func predictionsPosition(ctx context.Context, c *query.Corpus) (uint64, error) {
	cursor, err := predictionLog.Cursor(ctx, c)
	switch {
	case err != nil:
		return 0, err
	case cursor == nil:
		return math.MaxUint64, nil
	}
	return cursor.AsOf, nil
}

// awaitPredictions returns the cursor, after giving it a moment to reach the last commit.
func awaitPredictions(ctx context.Context, c *query.Corpus, q schema.Query) (*Cursor, error) {
	const poll, patience = 20 * time.Millisecond, 2 * time.Second
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	waits := c.Service && !c.Settings().Jobs[schema.JobPredictions].Off && (q.MinAsOf == nil || *q.MinAsOf > 0)
	for began := time.Now(); ; {
		cursor, err := predictionLog.Cursor(ctx, c)
		if cursor == nil || cursor.AsOf >= manifest.Tally.AsOf || !waits || time.Since(began) > patience {
			return cursor, err
		}
		time.Sleep(poll)
	}
}

// runPredictions publishes an event for each document after the cursor. It uses
// whichever model is stored, and so never waits for a fit.
func runPredictions(ctx context.Context, c *query.Corpus, keywords int) error {
	// eventsPerCursor bounds what a crash makes the next scorer publish again.
	const eventsPerCursor = 1024
	cursor, err := predictionLog.Cursor(ctx, c)
	if cursor == nil {
		return err
	}
	model, err := classifier(ctx, c)
	if err != nil {
		return err
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedCategories)
	if err != nil || snapshot.Tally.AsOf <= cursor.AsOf {
		return err
	}
	if stories.On(c.Settings()) {
		if _, err := stories.Current(ctx, c); err != nil {
			return err
		}
	}
	var made []schema.Prediction
	flush := func() error {
		defer func() { made = made[:0] }()
		events, err := make([][]byte, len(made)), enrich(ctx, c, snapshot, made)
		for i := 0; i < len(made) && err == nil; i++ {
			events[i], err = Event(made[i], c.MessageBytes())
		}
		if err != nil {
			return err
		}
		return predictionLog.Append(ctx, c, nil, events, cursor)
	}
	predictor, err := predictorOf(c, snapshot, model).hiding(c)
	if err != nil {
		return err
	}
	for prediction := range predictor.Arrivals(cursor, query.State[state](c).predicted.Load(), keywords) {
		c.GiveWay(ctx, len(made))
		prediction.Header = c.Header(snapshot.Tally.AsOf)
		if made = append(made, prediction); len(made) == eventsPerCursor {
			err = flush()
		}
		if err != nil {
			return err
		}
	}
	query.State[state](c).predicted.Store(predictor)
	return flush()
}

// maxListedPredictions bounds a query that reads its messages one at a time.
const maxListedPredictions = 10_000

func answerPredictions(ctx context.Context, c *query.Corpus, q schema.List) (*schema.Predictions, error) {
	top, err := query.Top(q)
	if err != nil {
		return nil, err
	}
	cursor, err := awaitPredictions(ctx, c, q.Query)
	if err != nil {
		return nil, err
	}
	if err := query.ReserveEvents(ctx, top); err != nil {
		return nil, err
	}
	events, err := c.Logs[schema.SubjectPredictions].Last(ctx, min(cmp.Or(top, maxListedPredictions), maxListedPredictions))
	reply := &schema.Predictions{Header: c.Header(0)}
	if cursor != nil {
		reply.AsOf = cursor.AsOf
	}
	reply.Truncated = len(events) == maxListedPredictions && top != maxListedPredictions
	reply.Predictions = predictionLog.Decode(events)
	return reply, err
}

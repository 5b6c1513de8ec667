package categories

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type state struct {
	model query.ModelSlot[Model]

	building sync.Mutex
	// predictor is the last one built, which the queries and the predictions share.
	predictor *Predictor
	// analyzers keep their stems from one query to the next.
	analyzers sync.Pool
	made      sync.Once
	words     Analyzers

	// predicted is the predictor of this scorer's last predictions.
	predicted atomic.Pointer[Predictor]
	audit     atomic.Pointer[audit]
}

func classifierKind(c *query.Corpus) query.ModelKind[Model] {
	return query.ModelKind[Model]{
		Name:     "classifier",
		Settings: func(schema.Corpus) string { return Format },
		Earlier:  firstFormat,
		Need:     store.NeedCategories,
		Fit: func(ctx context.Context, _ schema.Corpus, snapshot *counts.Snapshot, previous *Model, workers int) (*Model, error) {
			return Fit(ctx, sourceOf(ctx, c, snapshot, true), previous, workers)
		},
		Encode: (*Model).Encode,
		Decode: Decode,
	}
}

// classifier returns the stored model, or nil. Take the snapshot after it, so that the model is never the newer.
func classifier(ctx context.Context, c *query.Corpus) (*Model, error) {
	latest, err := query.State[state](c).model.Latest(ctx, c, classifierKind(c))
	if latest == nil {
		return nil, err
	}
	return latest.Fit, nil
}

// refitDue returns when the job should next fit, or the zero time if the labelled documents have not changed.
func refitDue(ctx context.Context, c *query.Corpus) (time.Time, error) {
	latest, err := query.State[state](c).model.Latest(ctx, c, classifierKind(c))
	if err != nil {
		return time.Time{}, err
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedCategories)
	switch {
	case err != nil || latest == nil && len(snapshot.Categories) == 0:
		return time.Time{}, err
	case latest == nil:
		return time.Now(), nil
	}
	return latest.Fit.refitAt(latest.Fitted, snapshot), nil
}

// refitClassifier fits and stores a model if one is due. For a query, any change makes one due.
func refitClassifier(ctx context.Context, c *query.Corpus, how query.Urgency) error {
	due, err := refitDue(ctx, c)
	if due.IsZero() || how == query.InBackground && time.Now().Before(due) {
		return err
	}
	if _, err = query.State[state](c).model.Current(ctx, c, classifierKind(c), how); err != nil {
		return err
	}
	// The categories tell of the model, and their own job runs only after a commit.
	job := c.Settings().Jobs[schema.JobCategories]
	if job.Off || how == query.Awaited && !c.Service {
		return nil
	}
	if err = Categories.Publish(ctx, c, job.Size); err != nil && how == query.Awaited && ctx.Err() == nil {
		c.Log.Warn().Err(err).Msg("the published categories tell of an older model until the next commit")
		return nil // The query can still be answered.
	}
	return err
}

// classifierDue is [refitDue] for the job, which has nothing to wait for while the table of categories is too large.
func classifierDue(ctx context.Context, c *query.Corpus) (time.Time, error) {
	due, err := refitDue(ctx, c)
	if schema.HasCode(err, schema.CodeTooLarge) {
		err = nil
	}
	return due, err
}

func predictorOf(c *query.Corpus, snapshot *counts.Snapshot, model *Model) *Predictor {
	kept := query.State[state](c)
	kept.building.Lock()
	defer kept.building.Unlock()
	kept.predictor = New(sourceOf(c.Alive, c, snapshot, false), model, kept.predictor)
	return kept.predictor
}

// modelFor is [classifier] for a query, which may ask for a refit first.
func modelFor(ctx context.Context, c *query.Corpus, fresh bool) (*Model, error) {
	if fresh {
		if err := refitClassifier(ctx, c, query.Awaited); err != nil {
			return nil, err
		}
	}
	return classifier(ctx, c)
}

// fromPredictor is [query.FromSnapshot] for the queries that classify.
func fromPredictor[R any](ctx context.Context, c *query.Corpus, fresh bool, compute func(*Predictor) (*R, error)) (*R, error) {
	model, err := modelFor(ctx, c, fresh)
	if err != nil {
		return nil, err
	}
	return query.FromSnapshot(ctx, c, store.NeedCategories, func(s *counts.Snapshot) (*R, error) { return compute(predictorOf(c, s, model)) })
}

// describesClassifier reports whether a result tells of the model that is stored now.
func describesClassifier(ctx context.Context, c *query.Corpus, result *schema.Categories) (bool, error) {
	model, err := classifier(ctx, c)
	return model == nil || result.Model != nil && result.Model.AsOf == model.AsOf(), err
}

// runClassifier refits. It is a job of its own so that the categories never wait for a fit.
func runClassifier(ctx context.Context, c *query.Corpus, _ int) error {
	return refitClassifier(ctx, c, query.InBackground)
}

func classifierPosition(ctx context.Context, c *query.Corpus) (uint64, error) {
	model, err := classifier(ctx, c)
	if model == nil {
		return 0, err
	}
	return model.AsOf(), nil
}

package score

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/predict"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

var classifyRoutes = []route{
	handle(api.Categories, answerCategories),
	handle(api.Classify, answerClassify),
	handle(api.Predict, answerPredict),
	handle(api.Predictions, answerPredictions),
}

var classifyJobs = []job{
	{name: schema.JobCategories, run: runCategories, position: categoriesPosition},
	{name: schema.JobClassifier, run: runClassifier, position: classifierPosition},
	{name: schema.JobPredictions, run: runPredictions, position: predictionsPosition},
}

type classifyState struct {
	model modelSlot[predict.Model]

	building sync.Mutex
	// predictor is the last one built, which the queries and the predictions share.
	predictor *predict.Predictor
	// analyzers keep their stems from one query to the next.
	analyzers sync.Pool

	// started says that the predictions have a cursor.
	started atomic.Bool
	// predicted is the predictor of this scorer's last predictions.
	predicted atomic.Pointer[predict.Predictor]
}

var classifierKind = modelKind[predict.Model]{
	name:     "classifier",
	settings: func(schema.Corpus) string { return predict.Format },
	need:     store.NeedCategories,
	fit: func(ctx context.Context, _ schema.Corpus, snapshot *counts.Snapshot, previous *predict.Model, workers int) (*predict.Model, error) {
		return predict.Fit(ctx, snapshot, previous, workers)
	},
	encode: (*predict.Model).Encode,
	decode: predict.Decode,
}

// classifier returns the stored model, or nil. Take the snapshot after it, so that the model is never the newer.
func (c *corpus) classifier(ctx context.Context) (*predict.Model, error) {
	latest, err := c.classify.model.latest(ctx, c, classifierKind)
	if latest == nil {
		return nil, err
	}
	return latest.model, nil
}

// refitClassifier fits and stores a model if the labelled documents have changed, and reports whether they had.
func (c *corpus) refitClassifier(ctx context.Context, how urgency) (bool, error) {
	model, err := c.classifier(ctx)
	if err != nil {
		return false, err
	}
	snapshot, err := c.reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil || model == nil && snapshot.Tally.Categories == 0 || model != nil && !model.Stale(snapshot) {
		return false, err
	}
	_, err = c.classify.model.current(ctx, c, classifierKind, how)
	return true, err
}

func (c *corpus) predictor(snapshot *counts.Snapshot, model *predict.Model) *predict.Predictor {
	c.classify.building.Lock()
	defer c.classify.building.Unlock()
	c.classify.predictor = predict.New(snapshot, model, c.classify.predictor)
	return c.classify.predictor
}

// fromPredictor is [fromSnapshot] for the queries that classify.
func fromPredictor[R any](ctx context.Context, c *corpus, fresh bool, compute func(*predict.Predictor) (*R, error)) (*R, error) {
	if fresh {
		if _, err := c.refitClassifier(ctx, awaited); err != nil {
			return nil, err
		}
	}
	model, err := c.classifier(ctx)
	if err != nil {
		return nil, err
	}
	return fromSnapshot(ctx, c, store.NeedCategories, func(s *counts.Snapshot) (*R, error) { return compute(c.predictor(s, model)) })
}

func answerClassify(ctx context.Context, c *corpus, q schema.ClassifyQuery) (*schema.Classifications, error) {
	options, err := predict.Options(q)
	if err != nil {
		return nil, err
	}
	analyzer, pooled := c.classify.analyzers.Get().(*analysis.Analyzer)
	if !pooled {
		if analyzer, err = c.analyzer(); err != nil {
			return nil, err
		}
	}
	reply, err := fromPredictor(ctx, c, q.Fresh && options.Method.Fitted(), func(p *predict.Predictor) (*schema.Classifications, error) {
		return p.Classify(q, analyzer, c.Settings().Limits)
	})
	c.classify.analyzers.Put(analyzer) // Not deferred: a panic may have left it broken.
	return reply, err
}

func answerCategories(ctx context.Context, c *corpus, q schema.CategoriesQuery) (*schema.Categories, error) {
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	cursor, err := c.awaitPredictions(ctx, q.Query)
	if err != nil {
		return nil, err
	}
	model, err := c.classifier(ctx)
	if err != nil {
		return nil, err
	}
	return fromSnapshot(ctx, c, store.NeedCategories, func(s *counts.Snapshot) (*schema.Categories, error) {
		reply, err := answer.Categories(s, analyzer, q)
		if err != nil {
			return nil, err
		}
		if model != nil {
			reply.Model = model.Describe(s)
		}
		if cursor != nil {
			reply.RunningAccuracy = cursor.Accuracy()
		}
		if q.Replay && (reply.RunningAccuracy == nil || cursor.Unscored(s)) {
			reply.RunningAccuracy = predict.Replay(s)
		}
		return reply, nil
	})
}

// runCategories publishes the categories. A model that is stored meanwhile has them
// published too, at the same as_of, so this goes on until it has not overwritten that.
func runCategories(ctx context.Context, c *corpus, size int) error {
	for {
		categories, err := answerCategories(ctx, c, schema.CategoriesQuery{List: schema.List{Top: &size}})
		if err != nil {
			return err
		}
		if err := publish(ctx, c, schema.JobCategories, api.Categories, categories); err != nil {
			return err
		}
		if current, err := c.describesClassifier(ctx, categories); current || err != nil {
			return err
		}
	}
}

// describesClassifier reports whether a result tells of the model that is stored now.
func (c *corpus) describesClassifier(ctx context.Context, result *schema.Categories) (bool, error) {
	model, err := c.classifier(ctx)
	return model == nil || result.Model != nil && result.Model.AsOf == model.AsOf(), err
}

// categoriesPosition counts a result that tells of an older model as no progress.
func categoriesPosition(ctx context.Context, c *corpus) (uint64, error) {
	result, err := c.Results.Last(ctx, schema.JobCategories)
	var last schema.Categories
	if err != nil || json.Unmarshal(result.Data, &last) != nil {
		return 0, err
	}
	if current, err := c.describesClassifier(ctx, &last); !current {
		return 0, err
	}
	return last.AsOf, nil
}

// runClassifier refits. It is a job of its own so that the categories never wait for a fit.
func runClassifier(ctx context.Context, c *corpus, _ int) error {
	refitted, err := c.refitClassifier(ctx, inBackground)
	if categories := c.Settings().Jobs[schema.JobCategories]; refitted && err == nil && !categories.Off {
		return runCategories(ctx, c, categories.Size)
	}
	return err
}

func classifierPosition(ctx context.Context, c *corpus) (uint64, error) {
	model, err := c.classifier(ctx)
	if model == nil {
		return 0, err
	}
	return model.AsOf(), nil
}

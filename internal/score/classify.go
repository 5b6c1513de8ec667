package score

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/analysis"
	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/predict"
	"github.com/fqstream/fqstream/internal/stats"
	"github.com/fqstream/fqstream/internal/store"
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
	need:     store.NeedDocuments,
	fit: func(ctx context.Context, _ schema.Corpus, snapshot *stats.Snapshot, previous *predict.Model, workers int) (*predict.Model, error) {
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

func (c *corpus) predictor(snapshot *stats.Snapshot, model *predict.Model) *predict.Predictor {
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
	return fromSnapshot(ctx, c, store.NeedCategories, func(s *stats.Snapshot) (*R, error) { return compute(c.predictor(s, model)) })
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
	return fromSnapshot(ctx, c, store.NeedCategories, func(s *stats.Snapshot) (*schema.Categories, error) {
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

// runCategories publishes before it refits as well as after, since a fit may be long.
func runCategories(ctx context.Context, c *corpus, size int) error {
	announce := func() error {
		categories, err := answerCategories(ctx, c, schema.CategoriesQuery{List: schema.List{Top: &size}})
		if err != nil {
			return err
		}
		return publish(ctx, c, schema.JobCategories, api.Categories, categories)
	}
	if err := announce(); err != nil {
		return err
	}
	if refitted, err := c.refitClassifier(ctx, inBackground); !refitted || err != nil {
		return err
	}
	return announce()
}

// categoriesPosition counts a result without a current model as no progress, so that a fit cut short is made again.
func categoriesPosition(ctx context.Context, c *corpus) (uint64, error) {
	result, err := c.Result(ctx, schema.JobCategories)
	var last schema.Categories
	if err != nil || json.Unmarshal(result.Data, &last) != nil {
		return 0, err
	}
	if len(last.Categories) > 0 && (last.Model == nil || last.Model.Stale) {
		return 0, nil
	}
	return last.AsOf, nil
}

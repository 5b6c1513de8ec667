// Package categories fits the category models to a corpus, classifies texts by them, and
// predicts documents as they arrive.
package categories

import (
	"cmp"
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Categories lists the categories, with their terms and the classifier's state.
var Categories = query.Question[schema.CategoriesQuery, schema.Categories]{
	Name: schema.JobCategories, Summary: "Categories, their terms and the running accuracy", Example: `{"top":5}`, Answer: answerCategories,
	Bytes: terms.CategoriesBytes,
	List: query.Nested(
		func(r *schema.Categories) *[]schema.Category { return &r.Categories },
		func(c *schema.Category) *[]schema.Term { return &c.Terms },
		func(c *schema.Category) string { return c.Label }),
	Score: &query.Score[schema.Categories]{
		Defaults: query.Every(2*time.Second, 20), Current: describesClassifier,
		Compute: func(ctx context.Context, c *query.Corpus, size int) (*schema.Categories, error) {
			return answerCategories(ctx, c, schema.CategoriesQuery{List: schema.List{Top: &size}})
		},
		View: func(page *render.Page, r *schema.Categories, top int) {
			r.Categories = query.First(r.Categories, top)
			page.CategoriesAndModel(r)
		},
	},
}

// The questions that the classifier answers.
var (
	Classify = query.Question[schema.ClassifyQuery, schema.Classifications]{
		Name: "classify", Summary: "Classify a text or several documents", Example: `{"text":"Heavy rain and gales tonight","explain":true}`, Answer: answerClassify,
		Bytes: classificationsBytes,
		List:  query.Flat(func(r *schema.Classifications) *[]schema.Classification { return &r.Results }),
		Jobs:  []query.Job{{Name: schema.JobClassifier, Defaults: query.Every(10*time.Second, 0), Run: runClassifier, Position: classifierPosition, Due: classifierDue}},
	}
	Predict = query.Question[schema.PredictQuery, schema.Predictions]{
		Name: "predict", Summary: "Classify stored documents", Example: `{"id":"n001"}`, Answer: answerPredict, List: predictionList,
		Bytes: predictionsBytes, Fields: []query.Field{predictedField},
	}
	Predictions = query.Question[schema.List, schema.Predictions]{
		Name: "predictions", Summary: "The latest predictions", Example: `{"top":5}`, Answer: answerPredictions, List: predictionList,
		Jobs: []query.Job{{
			Name: schema.JobPredictions, Defaults: query.Every(0, 5), Start: predictionLog.Start, Run: runPredictions, Position: predictionsPosition,
		}},
		Events: []query.Subject{query.NewSubject(schema.SubjectPredictions, func(page *render.Page, p *schema.Prediction, _ int) { page.Prediction(*p) })},
	}

	predictionList = query.Flat(func(r *schema.Predictions) *[]schema.Prediction { return &r.Predictions })
)

func classificationsBytes(s *counts.Snapshot, q schema.ClassifyQuery) int {
	const resultBytes, scoreBytes = 1 << 10, 24
	return min(query.MostBytes, max(1, len(q.Documents))*(resultBytes+scoreBytes*query.Listed(q.List, s.Tally.Categories)))
}

// predictionsBytes does not know yet how many documents the filter will choose.
func predictionsBytes(s *counts.Snapshot, q schema.PredictQuery) int {
	const predictionBytes = 768
	if q.ID != nil {
		return 0
	}
	bytes := 0
	for ref := range s.Documents.All() {
		bytes += predictionBytes + ref.CopyBytes()
	}
	return bytes
}

func answerCategories(ctx context.Context, c *query.Corpus, q schema.CategoriesQuery) (*schema.Categories, error) {
	analyzer, analyzerErr := c.Analyzer()
	f, err := filter.New(q.Filter)
	if err = cmp.Or(err, analyzerErr); err != nil {
		return nil, err
	}
	q.ExcludeTerms = c.Hidden(q.ExcludeTerms)
	cursor, err := awaitPredictions(ctx, c, q.Query)
	if err != nil {
		return nil, err
	}
	model, err := classifier(ctx, c)
	if err != nil {
		return nil, err
	}
	return query.AsIfOnly(ctx, c, store.NeedCategories, f, func(s *counts.Snapshot) (*schema.Categories, error) {
		if !f.All() { // The model and its accuracy are of the whole corpus.
			return new(terms.CategoryRanker).Rank(s, analyzer, q)
		}
		reply, err := query.State[terms.CategoryRanker](c).Rank(s, analyzer, q)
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
			reply.RunningAccuracy = Replay(s)
		}
		return reply, nil
	})
}

func answerClassify(ctx context.Context, c *query.Corpus, q schema.ClassifyQuery) (*schema.Classifications, error) {
	options, err := Options(q)
	if err != nil {
		return nil, err
	}
	analyzer, pooled := query.State[state](c).analyzers.Get().(*analysis.Analyzer)
	if !pooled {
		if analyzer, err = c.Analyzer(); err != nil {
			return nil, err
		}
	}
	reply, err := fromPredictor(ctx, c, q.Fresh && options.Method.Fitted(), func(p *Predictor) (*schema.Classifications, error) {
		return p.Classify(q, analyzer, c.Settings().Limits)
	})
	query.State[state](c).analyzers.Put(analyzer) // Not deferred: a panic may have left it broken.
	return reply, err
}

func answerPredict(ctx context.Context, c *query.Corpus, q schema.PredictQuery) (*schema.Predictions, error) {
	f, err := filter.New(q.Filter)
	if err != nil {
		return nil, err
	}
	model, err := modelFor(ctx, c, q.Fresh)
	if err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedCategories, f.WithTag(q.Tag), func(corpus filter.Corpus, choice *filter.Choice) (*schema.Predictions, error) {
		p, err := predictorOf(c, corpus.Snapshot, model).hiding(c)
		if err != nil {
			return nil, err
		}
		predictions, err := p.Stored(choice.Documents, q, c.Settings().Jobs[schema.JobPredictions].Size)
		for i := range predictions {
			predictions[i].Header = c.Header(p.Tally.AsOf)
		}
		return &schema.Predictions{Predictions: predictions}, cmp.Or(err, enrich(ctx, c, corpus.Snapshot, predictions))
	})
}

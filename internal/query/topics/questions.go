// Package topics joins LSI to a corpus's snapshots. It fits a model that names its terms, stores
// it as Arrow, views later snapshots through it, and describes its topics.
package topics

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Topics describes the dimensions of the corpus's LSI model. Its job is what keeps that model fitted.
var Topics = query.Question[schema.TopicsQuery, schema.Topics]{
	Name: schema.JobTopics, Summary: "The LSI topics", Example: `{"top":5,"topics":3,"fresh":true}`, Answer: answerTopics,
	List: query.Nested(
		func(r *schema.Topics) *[]schema.Topic { return &r.Topics },
		func(t *schema.Topic) *[]schema.Loading { return &t.Terms },
		func(t *schema.Topic) string { return strconv.FormatUint(uint64(t.ID), 10) }),
	Score: &query.Score[schema.Topics]{
		Defaults: query.Every(30*time.Second, 20), Settings: SpaceKey, Compute: scoreTopics, Due: refitOf(spaceName),
		View: func(page *render.Page, r *schema.Topics, top int) {
			page.TopicTable(query.First(r.Topics, top))
			page.Reason(r.Reason)
		},
	},
}

// The other questions about the weighted matrix and its model.
var (
	Dimensions = query.Question[schema.DimensionsQuery, schema.Dimensions]{
		Name: schema.JobDimensions, Summary: "How many dimensions the corpus has", Example: `{"fresh":true}`, Answer: answerDimensions,
		List: query.Flat(func(r *schema.Dimensions) *[]schema.ScreePoint { return &r.Scree }),
		Score: &query.Score[schema.Dimensions]{
			Defaults: query.Every(time.Minute, 100), Settings: dimensionsKind.Settings, Compute: scoreDimensions, Due: refitOf(dimensionsKind.Name),
			View: func(page *render.Page, r *schema.Dimensions, _ int) { page.Cuts(r) },
		},
	}
	Map = query.Question[schema.MapQuery, schema.Map]{
		Name: "map", Summary: "A sample of documents on two topics", Example: `{"sample":20}`, Answer: answerMap,
		Bytes: func(s *counts.Snapshot, q schema.MapQuery) int {
			return HitsBytes(s, min(cmp.Or(q.Sample, defaultSample), largestSample, int(s.Tally.Documents)))
		},
		List: query.Flat(func(r *schema.Map) *[]schema.Point { return &r.Points }),
	}
	Vectors = query.Question[schema.VectorsQuery, schema.Vectors]{
		Name: "vectors", Summary: "Every document or term in the topics' space", Example: `{"of":"documents"}`, Answer: answerVectors,
		List: query.Flat(func(r *schema.Vectors) *[]schema.Vector { return &r.Vectors }),
	}
	Related = query.Question[schema.RelatedQuery, schema.Related]{
		Name: "related", Summary: "The terms nearest to one", Example: `{"term":"rain","top":5}`, Answer: answerRelated,
		Bytes: func(s *counts.Snapshot, q schema.RelatedQuery) int {
			return query.ItemBytes * query.Listed(q.List, s.Tally.Terms)
		},
		List: query.Flat(func(r *schema.Related) *[]schema.Term { return &r.Terms }),
	}
	Weights = query.Question[schema.WeightsQuery, schema.Weights]{
		Name: "weights", Summary: "A term's weight in each document", Example: `{"term":"rain"}`, Answer: answerWeights,
		Bytes: func(s *counts.Snapshot, q schema.WeightsQuery) int {
			return query.ItemBytes * query.Listed(q.List, s.Tally.Documents)
		},
		List: query.Flat(func(r *schema.Weights) *[]schema.Weight { return &r.Weights }),
	}
)

func refitOf(kind string) func(context.Context, *query.Corpus) (time.Time, error) {
	return func(ctx context.Context, c *query.Corpus) (time.Time, error) { return query.RefitAt(ctx, c, kind) }
}

func scoreTopics(ctx context.Context, c *query.Corpus, size int) (*schema.Topics, error) {
	model, err := RecentSpace(ctx, c)
	var topics *schema.Topics
	if err == nil {
		topics, err = topicsOf(ctx, c, model, schema.TopicsQuery{List: schema.List{Top: &size}})
	}
	if schema.HasCode(err, schema.CodeTooLarge) {
		topics = &schema.Topics{Fit: schema.Fit{Reason: err.Error()}, Matrix: c.Settings().Model.Matrix}
		topics.Header, err = c.CommittedHeader(ctx)
	}
	return topics, err
}

// scoreDimensions thins the scree curve to about size points.
func scoreDimensions(ctx context.Context, c *query.Corpus, size int) (*schema.Dimensions, error) {
	var dimensions *schema.Dimensions
	switch measured, err := query.State[state](c).dimensions.Recent(ctx, c, dimensionsKind); {
	case schema.HasCode(err, schema.CodeTooLarge):
		dimensions = &schema.Dimensions{Fit: schema.Fit{Reason: err.Error()}, Matrix: c.Settings().Model.Matrix}
	case err != nil:
		return nil, err
	default:
		dimensions = describeDimensions(measured.Fit, measured.AsOf)
	}
	var err error
	if dimensions.Header, err = c.CommittedHeader(ctx); err != nil {
		return nil, err
	}
	all, cuts := dimensions.Scree, []int{dimensions.PL, dimensions.AMDL, dimensions.PA}
	dimensions.Scree = nil
	for i, point := range all {
		if size == 0 || i*min(size, len(all))%len(all) < size || slices.Contains(cuts, point.Dimension) {
			dimensions.Scree = append(dimensions.Scree, point)
		}
	}
	return dimensions, nil
}

func answerDimensions(ctx context.Context, c *query.Corpus, q schema.DimensionsQuery) (*schema.Dimensions, error) {
	measured, err := dimensions(ctx, c, q)
	if err != nil {
		return nil, err
	}
	reply := describeDimensions(measured.Fit, measured.AsOf)
	reply.Header, err = c.CommittedHeader(ctx)
	return reply, err
}

func answerTopics(ctx context.Context, c *query.Corpus, q schema.TopicsQuery) (*schema.Topics, error) {
	if err := checkTopics(q); err != nil {
		return nil, err
	}
	model, err := ModelFor(ctx, c, q.ModelChoice, ToDescribe, "")
	if err != nil {
		return nil, err
	}
	return topicsOf(ctx, c, model, q)
}

func topicsOf(ctx context.Context, c *query.Corpus, model *query.Fitted[Model], q schema.TopicsQuery) (*schema.Topics, error) {
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return nil, err
	}
	listed := min(cmp.Or(q.Topics, model.Fit.Rank()), model.Fit.Rank())
	terms := min(listed*query.Listed(q.List, snapshot.Tally.Terms), query.MostItems)
	if err := query.Reserve(ctx, query.ItemBytes*terms+HitsBytes(snapshot, listed*2*examplesOf(q))); err != nil {
		return nil, err
	}
	q.ExcludeTerms = c.Hidden(q.ExcludeTerms)
	describe := func(view *View) (*schema.Topics, error) { return Describe(ctx, view, analyzer, q) }
	if model.Fit.Folded() {
		return FromView(ctx, c, model, describe)
	}
	return fromUnfolded(ctx, c, store.NeedDocuments, model, describe)
}

func answerMap(ctx context.Context, c *query.Corpus, q schema.MapQuery) (*schema.Map, error) {
	f, err := filter.New(q.Filter)
	if err != nil {
		return nil, err
	}
	model, err := ModelFor(ctx, c, schema.ModelChoice{Fresh: q.Fresh}, ToDescribe, "")
	if err != nil {
		return nil, err
	}
	return FromChosen(ctx, c, model, f, func(view *View, corpus filter.Corpus, _ *filter.Choice) (*schema.Map, error) {
		return Place(view, q, corpus.Models[filter.Theme].Values)
	}, filter.Theme)
}

func answerRelated(ctx context.Context, c *query.Corpus, q schema.RelatedQuery) (*schema.Related, error) {
	analyzer, analyzerErr := c.Analyzer()
	top, err := query.Top(q.List)
	if err = cmp.Or(err, analyzerErr); err != nil {
		return nil, err
	}
	model, err := ModelFor(ctx, c, q.ModelChoice, ToDescribe, "")
	if err != nil {
		return nil, err
	}
	return fromUnfolded(ctx, c, store.NeedTerms, model, func(view *View) (*schema.Related, error) {
		q.ExcludeTerms = c.Hidden(q.ExcludeTerms)
		return NearestTerms(view, analyzer, q, top)
	})
}

// answerWeights weighs the very snapshot that it answers from, so it is exact and needs no fit.
func answerWeights(ctx context.Context, c *query.Corpus, q schema.WeightsQuery) (*schema.Weights, error) {
	analyzer, analyzerErr := c.Analyzer()
	top, topErr := query.Top(q.List)
	f, filterErr := filter.New(q.Filter)
	options, err := Options(Choose(c.Settings().Model, schema.ModelChoice{MatrixChoice: q.MatrixChoice}))
	if err = cmp.Or(err, filterErr, topErr, analyzerErr); err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(all filter.Corpus, choice *filter.Choice) (*schema.Weights, error) {
		weighed, err := Fit(ctx, all.Snapshot, "", Bounds{}, Weigh, options)
		if err != nil {
			return nil, err
		}
		return column(&counts.Snapshot{Terms: all.Snapshot.Terms, Documents: choice.Documents}, weighed, analyzer, q.Term, top)
	})
}

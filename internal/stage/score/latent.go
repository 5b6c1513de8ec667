package score

import (
	"cmp"
	"context"
	"slices"

	"golang.org/x/sync/singleflight"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/latent"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var latentRoutes = []route{
	handle(api.Dimensions, answerDimensions),
	handle(api.Topics, answerTopics),
	handle(api.Map, answerMap),
	handle(api.Search, answerSearch),
	handle(api.Similar, answerSimilar),
	handle(api.Related, answerRelated),
	handle(api.Weights, answerWeights),
}

// Topics go first, since search needs their model.
var latentJobs = []job{
	{name: schema.JobTopics, run: publishTopics, settings: ownModelKey},
	{name: schema.JobDimensions, run: publishDimensions, settings: dimensionsKind.settings},
}

type latentState struct {
	space      modelSlot[latent.Model]
	dimensions modelSlot[lsi.Dimensions]
	indexes    latent.Indexes
	// firstFit lets the searches that find no model share one fit.
	firstFit singleflight.Group

	otherSpaces     oneOffs[latent.Model]
	otherDimensions oneOffs[lsi.Dimensions]
}

func publishTopics(ctx context.Context, c *corpus, size int) error {
	model, err := c.currentSpace(ctx, inBackground)
	var topics *schema.Topics
	if err == nil {
		topics, err = topicsOf(ctx, c, model, schema.TopicsQuery{List: schema.List{Top: &size}})
	}
	if schema.HasCode(err, schema.CodeTooLarge) {
		topics = &schema.Topics{Fit: schema.Fit{Reason: err.Error()}, Matrix: c.Settings().Model.Matrix}
		topics.Header, err = c.committedHeader(ctx)
	}
	if err != nil {
		return err
	}
	return publish(ctx, c, schema.JobTopics, api.Topics, topics)
}

// publishDimensions thins the scree curve to about size points.
func publishDimensions(ctx context.Context, c *corpus, size int) error {
	var dimensions *schema.Dimensions
	switch measured, err := c.latent.dimensions.current(ctx, c, dimensionsKind, inBackground); {
	case schema.HasCode(err, schema.CodeTooLarge):
		dimensions = &schema.Dimensions{Fit: schema.Fit{Reason: err.Error()}, Matrix: c.Settings().Model.Matrix}
		if dimensions.Header, err = c.committedHeader(ctx); err != nil {
			return err
		}
	case err != nil:
		return err
	default:
		dimensions = answer.Dimensions(measured.model, measured.AsOf)
		dimensions.Header = c.Header(measured.AsOf)
	}
	all, cuts := dimensions.Scree, []int{dimensions.PL, dimensions.AMDL, dimensions.PA}
	dimensions.Scree = nil
	for i, point := range all {
		if size == 0 || i*min(size, len(all))%len(all) < size || slices.Contains(cuts, point.Dimension) {
			dimensions.Scree = append(dimensions.Scree, point)
		}
	}
	return publish(ctx, c, schema.JobDimensions, api.Dimensions, dimensions)
}

func (c *corpus) committedHeader(ctx context.Context) (schema.Header, error) {
	manifest, err := c.Counts.Manifest(ctx)
	return c.Header(manifest.Tally.AsOf), err
}

func answerDimensions(ctx context.Context, c *corpus, q schema.DimensionsQuery) (*schema.Dimensions, error) {
	measured, err := c.dimensions(ctx, q)
	if err != nil {
		return nil, err
	}
	reply := answer.Dimensions(measured.model, measured.AsOf)
	reply.Header, err = c.committedHeader(ctx)
	return reply, err
}

func answerTopics(ctx context.Context, c *corpus, q schema.TopicsQuery) (*schema.Topics, error) {
	if err := answer.CheckTopics(q); err != nil {
		return nil, err
	}
	model, err := c.space(ctx, q.ModelChoice, toDescribe, "")
	if err != nil {
		return nil, err
	}
	return topicsOf(ctx, c, model, q)
}

func topicsOf(ctx context.Context, c *corpus, model *fitted[latent.Model], q schema.TopicsQuery) (*schema.Topics, error) {
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	describe := func(view *latent.View) (*schema.Topics, error) { return answer.Topics(ctx, view, analyzer, q) }
	if model.model.Folded() {
		return fromView(ctx, c, model, describe)
	}
	return fromUnfolded(ctx, c, store.NeedDocuments, model, describe)
}

func answerMap(ctx context.Context, c *corpus, q schema.MapQuery) (*schema.Map, error) {
	model, err := c.space(ctx, schema.ModelChoice{Fresh: q.Fresh}, toDescribe, "")
	if err != nil {
		return nil, err
	}
	return fromView(ctx, c, model, func(view *latent.View) (*schema.Map, error) { return answer.Map(view, q) })
}

func answerSearch(ctx context.Context, c *corpus, q schema.SearchQuery) (*schema.Search, error) {
	analyzer, err := c.analyzer()
	if err = cmp.Or(err, answer.CheckSearch(q)); err != nil {
		return nil, err
	}
	model, err := c.space(ctx, q.ModelChoice, searchUses[cmp.Or(q.Mode, schema.ModeHybrid)], q.Tag)
	if err != nil {
		return nil, err
	}
	return fromView(ctx, c, model, func(view *latent.View) (*schema.Search, error) {
		if err := view.Index(ctx, &c.latent.indexes); err != nil {
			return nil, err
		}
		return answer.Search(ctx, view, analyzer, q)
	})
}

func answerSimilar(ctx context.Context, c *corpus, q schema.SimilarQuery) (*schema.Similar, error) {
	top, err := answer.Top(q.List)
	if err != nil {
		return nil, err
	}
	model, err := c.space(ctx, q.ModelChoice, toDescribe, "")
	if err != nil {
		return nil, err
	}
	return fromView(ctx, c, model, func(view *latent.View) (*schema.Similar, error) { return answer.Similar(view, string(q.ID), top) })
}

func answerRelated(ctx context.Context, c *corpus, q schema.RelatedQuery) (*schema.Related, error) {
	analyzer, analyzerErr := c.analyzer()
	top, err := answer.Top(q.List)
	if err = cmp.Or(err, analyzerErr); err != nil {
		return nil, err
	}
	model, err := c.space(ctx, q.ModelChoice, toDescribe, "")
	if err != nil {
		return nil, err
	}
	return fromUnfolded(ctx, c, store.NeedTerms, model, func(view *latent.View) (*schema.Related, error) {
		return answer.Related(view, analyzer, q, top)
	})
}

// answerWeights weighs the very snapshot that it answers from, so it is exact and needs no fit.
func answerWeights(ctx context.Context, c *corpus, q schema.WeightsQuery) (*schema.Weights, error) {
	analyzer, analyzerErr := c.analyzer()
	top, topErr := answer.Top(q.List)
	options, err := latent.Options(latent.Choose(c.Settings().Model, schema.ModelChoice{MatrixChoice: q.MatrixChoice}))
	if err = cmp.Or(err, topErr, analyzerErr); err != nil {
		return nil, err
	}
	return fromSnapshot(ctx, c, store.NeedDocuments, func(s *counts.Snapshot) (*schema.Weights, error) {
		weighed, err := latent.Fit(ctx, s, "", latent.Weigh, options)
		if err != nil {
			return nil, err
		}
		return answer.Weights(s, weighed, analyzer, q.Term, top)
	})
}

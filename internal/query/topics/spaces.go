package topics

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"time"

	"golang.org/x/sync/singleflight"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type state struct {
	space      query.ModelSlot[Model]
	dimensions query.ModelSlot[lsi.Dimensions]
	// firstFit lets the searches that find no model share one fit.
	firstFit singleflight.Group

	otherSpaces     query.OneOffs[Model]
	otherDimensions query.OneOffs[lsi.Dimensions]
}

// Use says how much of a model a query needs. Each level includes those before it.
type Use int

// The levels of [Use].
const (
	ToCount    Use = iota // nothing
	ToWeigh               // the global weights
	ToDescribe            // the decomposition
	ToBlend               // its agreement with BM25
)

var fitters = map[Use]Fitter{ToWeigh: Weigh, ToDescribe: lsi.Fit, ToBlend: retrieval.Fit}

// firstFitPatience is how long a hybrid search waits for a corpus's first model before it does without.
const firstFitPatience = 2 * time.Second

// largeModelBytes is the size from which a refit is worth a garbage collection.
const largeModelBytes = 32 << 20

func matrixKey(scheme lsi.Scheme) string {
	return fmt.Sprintf("v%d %s min-df=%d normalize=%t", Format, scheme.Weighting, scheme.MinDF, scheme.Normalize)
}

func modelKey(o lsi.Options) string {
	return fmt.Sprintf("%s rule=%s rank=%d max-rank=%d", matrixKey(o.Scheme), o.Rank.Rule, o.Rank.Fixed, o.MaxRank)
}

// ownOptions leaves an error in the stored settings for the fit to report.
func ownOptions(settings schema.Corpus) lsi.Options {
	options, _ := Options(settings.Model)
	return options
}

// withinMemory runs work on that many workers, or refuses it if it would pass [query.FitBytes].
func withinMemory[M any](o lsi.Options, workers int, work func(lsi.Options) (*M, error)) (*M, error) {
	o.Workers, o.MaxBytes = workers, query.FitBytes()
	result, err := work(o)
	if errors.Is(err, lsi.ErrTooLarge) {
		return nil, schema.Errorf(schema.CodeTooLarge, "%v", err)
	}
	return result, err
}

func measure(ctx context.Context, snapshot *counts.Snapshot, o lsi.Options, workers int) (*lsi.Dimensions, error) {
	return withinMemory(o, workers, func(o lsi.Options) (*lsi.Dimensions, error) { return Measure(ctx, snapshot, usualBounds, o) })
}

var dimensionsKind = query.ModelKind[lsi.Dimensions]{
	Name:     "dimensions",
	Settings: func(settings schema.Corpus) string { return matrixKey(ownOptions(settings).Scheme) },
	Need:     store.NeedDocuments,
	Fit: func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, _ *lsi.Dimensions, workers int) (*lsi.Dimensions, error) {
		return measure(ctx, snapshot, ownOptions(settings), workers)
	},
	Encode: EncodeDimensions,
	Decode: DecodeDimensions,
}

const spaceName = "lsi"

// spaceKind is the corpus's own model. A fit in the background also folds the documents in before it
// is shared, so that no search waits for that. A query that awaits a fit folds in only what it needs.
func spaceKind(c *query.Corpus, how query.Urgency) query.ModelKind[Model] {
	refit := func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, previous *Model, workers int) (*Model, error) {
		options := ownOptions(settings)
		if previous != nil {
			options.Previous = previous.Bind(snapshot.Terms)
			// Collecting lets a large refit reuse the memory that loading left, and lets storing
			// reuse the refit's. That lowers the peak by about a sixth.
			if previous.Bytes() >= largeModelBytes {
				runtime.GC()
				defer runtime.GC()
			}
		}
		model, err := fit(ctx, c, snapshot, "", ToBlend, options, workers)
		if err != nil {
			return nil, err
		}
		if model.own = true; how == query.InBackground {
			_, err = model.View(ctx, snapshot, workers)
		}
		return model, err
	}
	return query.ModelKind[Model]{Name: spaceName, Settings: SpaceKey, Need: store.NeedDocuments, Fit: refit, Encode: (*Model).Encode, Decode: Decode}
}

// currentSpace returns the corpus's own model of at least the counts that are committed now.
func currentSpace(ctx context.Context, c *query.Corpus, how query.Urgency) (*query.Fitted[Model], error) {
	return query.State[state](c).space.Current(ctx, c, spaceKind(c, how), how)
}

// RecentSpace returns the corpus's own model for a job, which refits it only if enough has changed.
func RecentSpace(ctx context.Context, c *query.Corpus) (*query.Fitted[Model], error) {
	return query.State[state](c).space.Recent(ctx, c, spaceKind(c, query.InBackground))
}

// SpaceKey names the settings that the corpus's own model depends on.
func SpaceKey(settings schema.Corpus) string { return modelKey(ownOptions(settings)) }

func fit(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, tag string, how Use, options lsi.Options, workers int) (*Model, error) {
	if how >= ToDescribe && tag == "" {
		measured, err := query.State[state](c).dimensions.Latest(ctx, c, dimensionsKind)
		if err != nil {
			return nil, err
		}
		if measured != nil && measured.AsOf == snapshot.Tally.AsOf {
			options.Measured = measured.Fit
		}
	}
	bounds := usualBounds
	if how == ToWeigh { // It decomposes nothing.
		bounds = Bounds{}
	}
	return withinMemory(options, workers, func(o lsi.Options) (*Model, error) { return Fit(ctx, snapshot, tag, bounds, fitters[how], o) })
}

// dimensions returns the measurement that a query is to be answered from.
func dimensions(ctx context.Context, c *query.Corpus, q schema.DimensionsQuery) (*query.Fitted[lsi.Dimensions], error) {
	settings := c.Settings()
	options, err := Options(Choose(settings.Model, schema.ModelChoice{MatrixChoice: q.MatrixChoice}))
	if err != nil {
		return nil, err
	}
	if options.Estimate = q.Estimate; q.Estimate || options.Scheme != ownOptions(settings).Scheme {
		return query.State[state](c).otherDimensions.Get(ctx, c, query.OneOff[lsi.Dimensions]{
			Key: fmt.Sprint(matrixKey(options.Scheme), q.Estimate), Heavy: true,
			Fit: func(snapshot *counts.Snapshot, workers int) (*lsi.Dimensions, int, error) {
				measured, err := measure(ctx, snapshot, options, workers)
				return measured, 0, err
			},
		})
	}
	latest, err := query.State[state](c).dimensions.Latest(ctx, c, dimensionsKind)
	if err != nil || latest != nil && latest.Fit.PL > 0 && !q.Fresh {
		return latest, err
	}
	return query.State[state](c).dimensions.Current(ctx, c, dimensionsKind, query.Awaited)
}

// ModelFor returns the model that a query is to be answered from, or nil if it is to do without.
func ModelFor(ctx context.Context, c *query.Corpus, choice schema.ModelChoice, how Use, tag string) (*query.Fitted[Model], error) {
	settings := c.Settings()
	options, err := Options(Choose(settings.Model, choice))
	if err != nil || how == ToCount {
		return nil, err
	}
	keyOf := modelKey
	if how == ToWeigh {
		keyOf = func(o lsi.Options) string { return matrixKey(o.Scheme) }
	}
	own := keyOf(options) == keyOf(ownOptions(settings))
	partial := false
	if own && tag == "" && !choice.Fresh {
		latest, err := query.State[state](c).space.Latest(ctx, c, spaceKind(c, query.Awaited))
		// A model of no dimensions was fitted too early to be of use, and one that met its bounds lacks the weights of rare terms.
		partial = latest != nil && how == ToWeigh && latest.Fit.partial() != ""
		if err != nil || latest != nil && latest.Fit.Rank() > 0 && !partial {
			return latest, err
		}
		if how == ToBlend {
			return awaitFirstFit(ctx, c)
		}
	}
	if own && tag == "" && how != ToWeigh {
		return currentSpace(ctx, c, query.Awaited)
	}
	wanted := query.OneOff[Model]{
		Key: fmt.Sprintf("%s use=%d tag=%s", keyOf(options), how, tag), Heavy: how != ToWeigh,
		Fit: func(snapshot *counts.Snapshot, workers int) (*Model, int, error) {
			model, err := fit(ctx, c, snapshot, tag, how, options, workers)
			if err != nil {
				return nil, 0, err
			}
			return model, model.Bytes(), nil
		},
	}
	if own && (how != ToWeigh || partial) && !choice.Fresh { // What stands in for the corpus's own model may be as old as that.
		wanted.MaxAge = time.Duration(settings.Jobs[schema.JobTopics].Period)
	}
	return query.State[state](c).otherSpaces.Get(ctx, c, wanted)
}

// awaitFirstFit has the corpus's own model fitted, and returns nil if that takes long or cannot be done.
func awaitFirstFit(ctx context.Context, c *query.Corpus) (*query.Fitted[Model], error) {
	fit := query.State[state](c).firstFit.DoChan("", func() (any, error) {
		var model *query.Fitted[Model]
		err := guard.Run(func() (err error) {
			model, err = currentSpace(c.Alive, c, query.InBackground)
			return err
		})
		if metrics.NotePanic(c.Log, c.Name(), schema.JobTopics, err) { // Nobody may be waiting for it any more.
			err = schema.Errorf(schema.CodeInternal, "%v", err)
		}
		return model, err
	})
	select {
	case result := <-fit:
		if schema.HasCode(result.Err, schema.CodeTooLarge) {
			return nil, nil
		}
		return result.Val.(*query.Fitted[Model]), result.Err
	case <-time.After(firstFitPatience):
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// viewOf sees a snapshot through a model, which may be nil.
func viewOf(ctx context.Context, snapshot *counts.Snapshot, model *query.Fitted[Model]) (*View, error) {
	if model == nil {
		return &View{Snapshot: snapshot}, nil
	}
	view, err := model.Fit.View(ctx, snapshot, 0)
	if err != nil {
		return nil, err
	}
	view.ModelAsOf = model.AsOf
	return view, nil
}

// FromView is [query.FromSnapshot] for an answer that also needs a model.
func FromView[R any](ctx context.Context, c *query.Corpus, model *query.Fitted[Model], compute func(*View) (*R, error)) (*R, error) {
	return query.FromSnapshot(ctx, c, store.NeedDocuments, func(snapshot *counts.Snapshot) (*R, error) {
		view, err := viewOf(ctx, snapshot, model)
		if err != nil {
			return nil, err
		}
		return compute(view)
	})
}

// fromUnfolded is [FromView] for an answer that needs no document vectors.
func fromUnfolded[R any](ctx context.Context, c *query.Corpus, need store.Need, model *query.Fitted[Model], compute func(*View) (*R, error)) (*R, error) {
	return query.FromSnapshot(ctx, c, need, func(snapshot *counts.Snapshot) (*R, error) {
		view := model.Fit.Unfolded(snapshot)
		view.ModelAsOf = model.AsOf
		return compute(view)
	})
}

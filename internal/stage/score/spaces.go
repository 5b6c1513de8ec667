package score

import (
	"context"
	"errors"
	"fmt"
	"math"
	"runtime"
	"runtime/debug"
	"time"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/latent"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// use says how much of a model a query needs. Each level includes those before it.
type use int

const (
	toCount    use = iota // nothing
	toWeigh               // the global weights
	toDescribe            // the decomposition
	toBlend               // its agreement with BM25
)

var (
	searchUses = map[string]use{schema.ModeBM25: toCount, schema.ModeCosine: toWeigh, schema.ModeLSI: toDescribe, schema.ModeHybrid: toBlend}
	fitters    = map[use]latent.Fitter{toWeigh: latent.Weigh, toDescribe: lsi.Fit, toBlend: retrieval.Fit}
)

// firstFitPatience is how long a hybrid search waits for a corpus's first model before it does without.
const firstFitPatience = 2 * time.Second

// largeModelBytes is the size from which a refit is worth a garbage collection.
const largeModelBytes = 32 << 20

func matrixKey(scheme lsi.Scheme) string {
	return fmt.Sprintf("v%d %s min-df=%d normalize=%t", latent.Format, scheme.Weighting, scheme.MinDF, scheme.Normalize)
}

func modelKey(o lsi.Options) string {
	return fmt.Sprintf("%s rule=%s rank=%d max-rank=%d", matrixKey(o.Scheme), o.Rank.Rule, o.Rank.Fixed, o.MaxRank)
}

func ownModelKey(settings schema.Corpus) string { return modelKey(ownOptions(settings)) }

// ownOptions leaves an error in the stored settings for the fit to report.
func ownOptions(settings schema.Corpus) lsi.Options {
	options, _ := latent.Options(settings.Model)
	return options
}

// withinMemory runs work on that many workers, or refuses it if it would take over
// half the memory: the counts need their share, and so does the garbage collector.
func withinMemory[M any](o lsi.Options, workers int, work func(lsi.Options) (*M, error)) (*M, error) {
	machine, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		machine = math.MaxInt64
	}
	o.Workers, o.MaxBytes = workers, int64(min(machine, uint64(debug.SetMemoryLimit(-1)))/2)
	result, err := work(o)
	if errors.Is(err, lsi.ErrTooLarge) {
		return nil, schema.Errorf(schema.CodeTooLarge, "%v", err)
	}
	return result, err
}

func measure(ctx context.Context, snapshot *counts.Snapshot, o lsi.Options, workers int) (*lsi.Dimensions, error) {
	return withinMemory(o, workers, func(o lsi.Options) (*lsi.Dimensions, error) { return latent.Measure(ctx, snapshot, o) })
}

var dimensionsKind = modelKind[lsi.Dimensions]{
	name:     "dimensions",
	settings: func(settings schema.Corpus) string { return matrixKey(ownOptions(settings).Scheme) },
	need:     store.NeedDocuments,
	fit: func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, _ *lsi.Dimensions, workers int) (*lsi.Dimensions, error) {
		return measure(ctx, snapshot, ownOptions(settings), workers)
	},
	encode: latent.EncodeDimensions,
	decode: latent.DecodeDimensions,
}

func (c *corpus) spaceKind() modelKind[latent.Model] {
	return modelKind[latent.Model]{
		name:     "lsi",
		settings: ownModelKey,
		need:     store.NeedDocuments,
		fit:      c.fitOwn,
		encode:   (*latent.Model).Encode,
		decode:   latent.Decode,
	}
}

func (c *corpus) fitOwn(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, previous *latent.Model, workers int) (*latent.Model, error) {
	options := ownOptions(settings)
	if previous != nil {
		options.Previous = previous.Bind(snapshot.Terms)
		// A large refit takes over the memory of loading, and leaves its own for storing:
		// a collection costs far less than fresh pages do.
		if previous.Bytes() >= largeModelBytes {
			runtime.GC()
			defer runtime.GC()
		}
	}
	return c.fit(ctx, snapshot, "", toBlend, options, workers)
}

// currentSpace returns the corpus's own model of at least the counts that are committed now.
// A fit in the background also folds the documents in before it is shared, so that no search
// waits for that. A query that awaits a fit folds in only what it needs.
func (c *corpus) currentSpace(ctx context.Context, how urgency) (*fitted[latent.Model], error) {
	kind := c.spaceKind()
	if how == inBackground {
		kind.fit = func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, previous *latent.Model, workers int) (*latent.Model, error) {
			model, err := c.fitOwn(ctx, settings, snapshot, previous, workers)
			if err == nil {
				_, err = model.View(ctx, snapshot, workers)
			}
			return model, err
		}
	}
	return c.latent.space.current(ctx, c, kind, how)
}

func (c *corpus) fit(ctx context.Context, snapshot *counts.Snapshot, tag string, how use, options lsi.Options, workers int) (*latent.Model, error) {
	if how >= toDescribe && tag == "" {
		measured, err := c.latent.dimensions.latest(ctx, c, dimensionsKind)
		if err != nil {
			return nil, err
		}
		if measured != nil && measured.AsOf == snapshot.Tally.AsOf {
			options.Measured = measured.model
		}
	}
	return withinMemory(options, workers, func(o lsi.Options) (*latent.Model, error) { return latent.Fit(ctx, snapshot, tag, fitters[how], o) })
}

// dimensions returns the measurement that a query is to be answered from.
func (c *corpus) dimensions(ctx context.Context, q schema.DimensionsQuery) (*fitted[lsi.Dimensions], error) {
	settings := c.Settings()
	options, err := latent.Options(latent.Choose(settings.Model, schema.ModelChoice{MatrixChoice: q.MatrixChoice}))
	if err != nil {
		return nil, err
	}
	if options.Estimate = q.Estimate; q.Estimate || options.Scheme != ownOptions(settings).Scheme {
		return c.latent.otherDimensions.get(ctx, c, oneOff[lsi.Dimensions]{
			key: fmt.Sprint(matrixKey(options.Scheme), q.Estimate), heavy: true,
			fit: func(snapshot *counts.Snapshot, workers int) (*lsi.Dimensions, int, error) {
				measured, err := measure(ctx, snapshot, options, workers)
				return measured, 0, err
			},
		})
	}
	latest, err := c.latent.dimensions.latest(ctx, c, dimensionsKind)
	if err != nil || latest != nil && latest.model.PL > 0 && !q.Fresh {
		return latest, err
	}
	return c.latent.dimensions.current(ctx, c, dimensionsKind, awaited)
}

// space returns the model that a query is to be answered from, or nil if it is to do without.
func (c *corpus) space(ctx context.Context, choice schema.ModelChoice, how use, tag string) (*fitted[latent.Model], error) {
	settings := c.Settings()
	options, err := latent.Options(latent.Choose(settings.Model, choice))
	if err != nil || how == toCount {
		return nil, err
	}
	keyOf := modelKey
	if how == toWeigh {
		keyOf = func(o lsi.Options) string { return matrixKey(o.Scheme) }
	}
	own := keyOf(options) == keyOf(ownOptions(settings))
	if own && tag == "" && !choice.Fresh {
		// A model of no dimensions was fitted too early to be of use.
		if latest, err := c.latent.space.latest(ctx, c, c.spaceKind()); err != nil || latest != nil && latest.model.Rank() > 0 {
			return latest, err
		}
		if how == toBlend {
			return c.awaitFirstFit(ctx)
		}
	}
	if own && tag == "" && how != toWeigh {
		return c.currentSpace(ctx, awaited)
	}
	wanted := oneOff[latent.Model]{
		key: fmt.Sprintf("%s use=%d tag=%s", keyOf(options), how, tag), heavy: how != toWeigh,
		fit: func(snapshot *counts.Snapshot, workers int) (*latent.Model, int, error) {
			model, err := c.fit(ctx, snapshot, tag, how, options, workers)
			if err != nil {
				return nil, 0, err
			}
			return model, model.Bytes(), nil
		},
	}
	if own && how != toWeigh && !choice.Fresh { // A tag's model may be as old as the corpus's own.
		wanted.maxAge = time.Duration(settings.Jobs[schema.JobTopics].Period)
	}
	return c.latent.otherSpaces.get(ctx, c, wanted)
}

// awaitFirstFit has the corpus's own model fitted, and returns nil if that takes long or cannot be done.
func (c *corpus) awaitFirstFit(ctx context.Context) (*fitted[latent.Model], error) {
	fit := c.latent.firstFit.DoChan("", func() (any, error) { return c.currentSpace(c.alive, inBackground) })
	select {
	case result := <-fit:
		if schema.HasCode(result.Err, schema.CodeTooLarge) {
			return nil, nil
		}
		return result.Val.(*fitted[latent.Model]), result.Err
	case <-time.After(firstFitPatience):
		return nil, nil
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

// viewOf sees a snapshot through a model, which may be nil.
func viewOf(ctx context.Context, snapshot *counts.Snapshot, model *fitted[latent.Model]) (*latent.View, error) {
	if model == nil {
		return &latent.View{Snapshot: snapshot}, nil
	}
	view, err := model.model.View(ctx, snapshot, 0)
	if err != nil {
		return nil, err
	}
	view.ModelAsOf = model.AsOf
	return view, nil
}

// fromView is [fromSnapshot] for an answer that also needs a model.
func fromView[R any](ctx context.Context, c *corpus, model *fitted[latent.Model], compute func(*latent.View) (*R, error)) (*R, error) {
	return fromSnapshot(ctx, c, store.NeedDocuments, func(snapshot *counts.Snapshot) (*R, error) {
		view, err := viewOf(ctx, snapshot, model)
		if err != nil {
			return nil, err
		}
		return compute(view)
	})
}

// fromUnfolded is [fromView] for an answer that needs no document vectors.
func fromUnfolded[R any](ctx context.Context, c *corpus, need store.Need, model *fitted[latent.Model], compute func(*latent.View) (*R, error)) (*R, error) {
	return fromSnapshot(ctx, c, need, func(snapshot *counts.Snapshot) (*R, error) {
		view := model.model.Unfolded(snapshot)
		view.ModelAsOf = model.AsOf
		return compute(view)
	})
}

// vectors returns the newest snapshot with a vector for each document, and for each term of the model.
func (c *corpus) vectors(ctx context.Context, choice schema.ModelChoice) (*latent.View, error) {
	model, err := c.space(ctx, choice, toDescribe, "")
	if err != nil {
		return nil, err
	}
	snapshot, err := c.reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return nil, err
	}
	return viewOf(ctx, snapshot, model)
}

package query

import (
	"cmp"
	"context"
	"errors"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ModelKind says how to fit and store one kind of model.
type ModelKind[M any] struct {
	Name string
	// Settings names the model's format and all else, besides the counts, that a fit depends on.
	Settings func(schema.Corpus) string
	// Earlier, if set, is the settings of an older format that Decode reads too. Such a model serves until a fit is due.
	Earlier string
	Need    store.Need
	// Basis, if set, is a model that Fit builds on. The fit counts as no newer than that, so that it is made again after it.
	Basis *store.Model
	// Fit may start from previous, which is nil if there is none, and may have had other settings.
	Fit    func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, previous *M, workers int) (*M, error)
	Encode func(*M) ([]byte, error)
	Decode func([]byte) (*M, error)
}

func (k ModelKind[M]) reads(pointer store.Model, settings schema.Corpus) bool {
	return pointer.Settings == k.Settings(settings) || k.Earlier != "" && pointer.Settings == k.Earlier
}

// Fitted is a model that every scorer shares. It never changes.
type Fitted[M any] struct {
	store.Model
	Fit *M
}

// ModelSlot holds a scorer's copy of a corpus's latest model of one kind.
type ModelSlot[M any] struct {
	// loading lets those who want the same model share one read of it.
	loading Turn
	held    atomic.Pointer[Fitted[M]]
}

// Latest returns the stored model, or nil if there is none for the corpus's settings.
func (s *ModelSlot[M]) Latest(ctx context.Context, c *Corpus, kind ModelKind[M]) (*Fitted[M], error) {
	pointer, err := c.Models.Latest(ctx, kind.Name)
	if err != nil || pointer.Object == "" || !kind.reads(pointer, c.Settings()) {
		return nil, err
	}
	if held := s.held.Load(); held != nil && held.Object == pointer.Object {
		return held, nil
	}
	if err := s.loading.Take(ctx); err != nil {
		return nil, err
	}
	defer s.loading.Give()
	if held := s.held.Load(); held != nil && held.Object == pointer.Object {
		return held, nil
	}
	data, err := c.Models.Load(ctx, pointer)
	if err != nil && !errors.Is(err, store.ErrModelUnusable) {
		return nil, err
	}
	loaded := &Fitted[M]{Model: pointer}
	if err == nil {
		loaded.Fit, err = kind.Decode(data)
	}
	if err != nil {
		c.Log.Warn().Err(err).Str("model", kind.Name).Msg("the stored model is passed over, and will be fitted again")
		return nil, nil
	}
	s.held.Store(loaded)
	return loaded, nil
}

// Current returns a model of at least the counts that are committed now. It fits and stores one if it must.
func (s *ModelSlot[M]) Current(ctx context.Context, c *Corpus, kind ModelKind[M], how Urgency) (*Fitted[M], error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	var latest *Fitted[M]
	settled := func() bool {
		var pointer store.Model
		if pointer, err = c.Models.Latest(ctx, kind.Name); err != nil || pointer.AsOf < manifest.Tally.AsOf {
			return err != nil
		}
		latest, err = s.Latest(ctx, c, kind)
		return err != nil || latest != nil && latest.AsOf >= manifest.Tally.AsOf && latest.Settings == kind.Settings(c.Settings())
	}
	if settled() {
		return latest, err
	}
	failure := c.Heavy(ctx, how, func(workers int) error {
		if !settled() { // The work that this waited for may have been the same fit.
			err = c.Guard(ctx, func(ctx context.Context) (err error) {
				latest, err = s.refit(ctx, c, kind, workers)
				return err
			})
		}
		return err
	})
	return latest, failure
}

func (s *ModelSlot[M]) refit(ctx context.Context, c *Corpus, kind ModelKind[M], workers int) (*Fitted[M], error) {
	var loading errgroup.Group
	loading.Go(guard.Func(func() error {
		_, err := s.Latest(ctx, c, kind)
		return err
	}))
	snapshot, err := c.Reader.Snapshot(ctx, kind.Need)
	if err = cmp.Or(err, loading.Wait()); err != nil {
		return nil, err
	}
	var previous *M
	if held := s.held.Load(); held != nil {
		previous = held.Fit
	}
	settings := c.Settings()
	model, err := kind.Fit(ctx, settings, snapshot, previous, workers)
	if err != nil {
		return nil, err
	}
	data, err := kind.Encode(model)
	if err = cmp.Or(err, c.checkUnaltered(ctx)); err != nil {
		return nil, err
	}
	seen := snapshot.Tally
	if basis := kind.Basis; basis != nil {
		seen = counts.Tally{AsOf: basis.AsOf, NextRow: basis.Rows, Documents: basis.Documents}
	}
	result, overtaken, err := s.keep(ctx, c, kind.Name, kind.Settings(settings), seen, model, data)
	if overtaken {
		if newer, err := s.Latest(ctx, c, kind); newer != nil || err != nil {
			return newer, err
		}
	}
	return result, err
}

// keep stores a fit and holds it, and reports whether another scorer had stored a newer one.
func (s *ModelSlot[M]) keep(ctx context.Context, c *Corpus, kind, settings string, seen counts.Tally, model *M, data []byte) (*Fitted[M], bool, error) {
	// Whoever sees the new pointer meanwhile waits for this copy, and does not load a second.
	if err := s.loading.Take(ctx); err != nil {
		return nil, false, err
	}
	defer s.loading.Give()
	pointer, err := c.Models.Store(ctx, kind, settings, seen, data)
	if err != nil {
		return nil, false, err
	}
	overtaken := pointer.AsOf != seen.AsOf
	if overtaken {
		pointer = store.Model{AsOf: seen.AsOf, Settings: pointer.Settings}
	}
	result := &Fitted[M]{Model: pointer, Fit: model}
	s.held.Store(result)
	return result, overtaken, nil
}

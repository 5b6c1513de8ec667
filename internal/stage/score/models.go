package score

import (
	"cmp"
	"context"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// urgency says who waits for a fit.
type urgency int

const (
	// inBackground leaves a core for term scores and queries.
	inBackground urgency = iota
	// awaited takes every core.
	awaited
)

// fitting lets one heavy computation run at a time in a process.
var fitting = make(chan struct{}, 1)

// heavy runs work when no other heavy work does, and tells it how many goroutines to use.
func heavy(ctx context.Context, how urgency, work func(workers int) error) error {
	select {
	case fitting <- struct{}{}:
		defer func() { <-fitting }()
	case <-ctx.Done():
		return context.Cause(ctx)
	}
	if how == awaited {
		return work(runtime.GOMAXPROCS(0))
	}
	return work(max(runtime.GOMAXPROCS(0)-1, 1))
}

// modelKind says how to fit and store one kind of model.
type modelKind[M any] struct {
	name string
	// settings names the model's format and all else, besides the counts, that a fit depends on.
	settings func(schema.Corpus) string
	need     store.Need
	// fit may start from previous, which is nil if there is none, and may have had other settings.
	fit    func(ctx context.Context, settings schema.Corpus, snapshot *counts.Snapshot, previous *M, workers int) (*M, error)
	encode func(*M) ([]byte, error)
	decode func([]byte) (*M, error)
}

// fitted is a model that every scorer shares. It never changes.
type fitted[M any] struct {
	store.Model
	model *M
}

// modelSlot holds a scorer's copy of a corpus's latest model of one kind.
type modelSlot[M any] struct {
	loading sync.Mutex
	held    atomic.Pointer[fitted[M]]
}

// latest returns the stored model, or nil if there is none for the corpus's settings.
func (s *modelSlot[M]) latest(ctx context.Context, c *corpus, kind modelKind[M]) (*fitted[M], error) {
	pointer, err := c.Models.Latest(ctx, kind.name)
	if err != nil || pointer.Object == "" || pointer.Settings != kind.settings(c.Settings()) {
		return nil, err
	}
	if held := s.held.Load(); held != nil && held.Object == pointer.Object {
		return held, nil
	}
	s.loading.Lock()
	defer s.loading.Unlock()
	if held := s.held.Load(); held != nil && held.Object == pointer.Object {
		return held, nil
	}
	data, err := c.Models.Load(ctx, pointer)
	if err != nil && !errors.Is(err, store.ErrModelUnusable) {
		return nil, err
	}
	loaded := &fitted[M]{Model: pointer}
	if err == nil {
		loaded.model, err = kind.decode(data)
	}
	if err != nil {
		c.log.Warn().Err(err).Str("model", kind.name).Msg("the stored model is passed over, and will be fitted again")
		return nil, nil
	}
	s.held.Store(loaded)
	return loaded, nil
}

// current returns a model of at least the counts that are committed now. It fits and stores one if it must.
func (s *modelSlot[M]) current(ctx context.Context, c *corpus, kind modelKind[M], how urgency) (*fitted[M], error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	var latest *fitted[M]
	settled := func() bool {
		var pointer store.Model
		if pointer, err = c.Models.Latest(ctx, kind.name); err != nil || pointer.AsOf < manifest.Tally.AsOf {
			return err != nil
		}
		latest, err = s.latest(ctx, c, kind)
		return err != nil || latest != nil && latest.AsOf >= manifest.Tally.AsOf
	}
	if settled() {
		return latest, err
	}
	failure := heavy(ctx, how, func(workers int) error {
		if !settled() { // The work that this waited for may have been the same fit.
			latest, err = s.refit(ctx, c, kind, workers)
		}
		return err
	})
	return latest, failure
}

func (s *modelSlot[M]) refit(ctx context.Context, c *corpus, kind modelKind[M], workers int) (*fitted[M], error) {
	var loading errgroup.Group
	loading.Go(func() error {
		_, err := s.latest(ctx, c, kind)
		return err
	})
	snapshot, err := c.reader.Snapshot(ctx, kind.need)
	if err = cmp.Or(err, loading.Wait()); err != nil {
		return nil, err
	}
	var previous *M
	if held := s.held.Load(); held != nil {
		previous = held.model
	}
	settings := c.Settings()
	model, err := kind.fit(ctx, settings, snapshot, previous, workers)
	if err != nil {
		return nil, err
	}
	data, err := kind.encode(model)
	if err != nil {
		return nil, err
	}
	pointer, err := c.Models.Store(ctx, kind.name, kind.settings(settings), snapshot.Tally.AsOf, data)
	if err != nil {
		return nil, err
	}
	if pointer.AsOf != snapshot.Tally.AsOf { // Another scorer stored a newer one.
		if newer, err := s.latest(ctx, c, kind); newer != nil || err != nil {
			return newer, err
		}
		pointer = store.Model{AsOf: snapshot.Tally.AsOf, Settings: pointer.Settings}
	}
	result := &fitted[M]{Model: pointer, model: model}
	s.held.Store(result)
	return result, nil
}

// Package aggregate is the stage that keeps the counts. One aggregator writes a
// corpus at a time; the others stand by, and processes share the corpora out.
package aggregate

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	role        = schema.StageAggregate
	standbyPoll = 500 * time.Millisecond
	// unclaimedAfter is how long a corpus is left for a process with fewer to take.
	unclaimedAfter = 2 * time.Second
)

var errHandedOver = errors.New("handed over to a process with fewer corpora")

// Run aggregates this process's share of the corpora until ctx ends.
func Run(ctx context.Context, env stage.Env) error {
	share := &share{processes: 1, held: map[*store.Corpus]context.CancelCauseFunc{}}
	var counting sync.WaitGroup
	defer counting.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	counting.Go(func() { share.follow(ctx, env) })
	return stage.Run(ctx, env, role, func(ctx context.Context, corpus *store.Corpus) stage.Session {
		share.addCorpora(+1)
		context.AfterFunc(ctx, func() { share.addCorpora(-1) })
		return func(ctx context.Context) error { return lead(ctx, env, share, corpus) }
	})
}

// lead stands by until it gets the corpus's lease, and aggregates for as long as it has it.
func lead(ctx context.Context, env stage.Env, share *share, corpus *store.Corpus) error {
	log := env.Log.With().Str("stage", role).Str("corpus", corpus.Name()).Logger()
	lease := corpus.Lease(role, env.ID)
	if err := standBy(ctx, lease, share); err != nil {
		return err
	}
	defer lease.Release(ctx)
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer share.hold(corpus, cancel)()
	log.Info().Msg("aggregating")
	err := lease.Keep(ctx, func(ctx context.Context) error { return aggregate(ctx, corpus, log) })
	if cause := context.Cause(ctx); errors.Is(cause, errHandedOver) {
		err = cause
	}
	if errors.Is(err, errHandedOver) || errors.Is(err, store.ErrLeaseLost) || errors.Is(err, store.ErrDeposed) {
		log.Info().Str("reason", err.Error()).Msg("standing by")
		return nil
	}
	return errors.Join(err, store.Quarantine(ctx, err))
}

func standBy(ctx context.Context, lease *store.Lease, share *share) error {
	for taken := time.Now(); ; {
		vacant, err := lease.Vacant(ctx)
		if err != nil {
			return err
		}
		if !vacant {
			taken = time.Now()
		} else if share.hasRoom() || time.Since(taken) > unclaimedAfter {
			if held, err := lease.Hold(ctx); held || err != nil {
				return err
			}
		}
		if !stage.Sleep(ctx, store.UntilBeat(standbyPoll)) {
			return context.Cause(ctx)
		}
	}
}

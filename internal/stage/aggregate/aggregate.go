// Package aggregate is the stage that keeps the counts. One aggregator writes a
// corpus at a time; the others stand by, and processes share the corpora out.
package aggregate

import (
	"context"
	"errors"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const role = schema.StageAggregate

// Run aggregates this process's share of the corpora until ctx ends.
func Run(ctx context.Context, env stage.Env) error {
	return stage.NewShare(env, role).Run(ctx, func(_ context.Context, corpus *store.Corpus, claim *stage.Claim) stage.Session {
		return func(ctx context.Context) error { return lead(ctx, env, claim, corpus) }
	})
}

// lead stands by until it gets the corpus, and aggregates for as long as it has it.
func lead(ctx context.Context, env stage.Env, claim *stage.Claim, corpus *store.Corpus) error {
	log := env.Log.With().Str("stage", role).Str("corpus", corpus.Name()).Logger()
	err := claim.Hold(ctx, func(ctx context.Context) error {
		log.Info().Msg("aggregating")
		return aggregate(ctx, corpus, log)
	})
	if errors.Is(err, stage.ErrHandedOver) || errors.Is(err, store.ErrLeaseLost) || errors.Is(err, store.ErrDeposed) || errors.Is(err, store.ErrReindexed) {
		log.Info().Str("reason", err.Error()).Msg("standing by")
		return nil
	}
	return errors.Join(err, store.Quarantine(ctx, err))
}

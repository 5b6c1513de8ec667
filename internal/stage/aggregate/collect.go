package aggregate

import (
	"context"
	"errors"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
)

const (
	// retiredGrace is how long readers have to finish with an object.
	retiredGrace = 15 * time.Second
	// orphanAge outlasts any put that another writer could still be making.
	orphanAge = 10 * time.Minute
)

// collect deletes what no manifest needs each time it is woken, until ctx ends. It runs
// beside the commits, since writers that died young can leave minutes' worth of deleting.
func collect(ctx context.Context, corpus *store.Corpus, writer *store.Writer, wake <-chan struct{}, log zerolog.Logger) error {
	var orphansSwept time.Time
	for {
		select {
		case <-ctx.Done():
			tidy(ctx, corpus, writer, log)
			return context.Cause(ctx)
		case <-wake:
		}
		err := writer.Collect(ctx, retiredGrace)
		if err == nil && time.Since(orphansSwept) > orphanAge {
			orphansSwept, err = time.Now(), writer.CollectOrphans(ctx, orphanAge)
		}
		if err != nil && ctx.Err() == nil {
			log.Debug().Err(err).Msg("left unused objects for the next sweep")
		}
	}
}

// tidy deletes retired objects and counted messages as the process stops. Its broker stops
// too, so no reader needs them, and a store used only by short commands would never lose them otherwise.
func tidy(ctx context.Context, corpus *store.Corpus, writer *store.Writer, log zerolog.Logger) {
	if !errors.Is(context.Cause(ctx), stage.ErrBrokerStopping) {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), 5*time.Second)
	defer cancel()
	// A command ends as soon as its commit is signalled, which may cut off that commit's purge.
	manifest, err := corpus.Counts.Manifest(ctx)
	if err == nil {
		err = corpus.Counts.Settle(ctx, manifest)
	}
	if err == nil {
		err = writer.Collect(ctx, 0)
	}
	if err != nil {
		log.Debug().Err(err).Msg("left what is no longer needed for the next writer")
	}
}

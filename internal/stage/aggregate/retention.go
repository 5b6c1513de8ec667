package aggregate

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
)

// compactAfter is how long a removed text waits for a compaction. With the hourly check, that is at most a day.
const compactAfter = 23 * time.Hour

// limitRetention has a corpus compacted whenever that is due, until ctx ends.
// It waits before its first check, so that a short command starts nothing that it would not finish.
func limitRetention(ctx context.Context, corpus *store.Corpus, log zerolog.Logger) error {
	for pause := time.Minute; stage.Sleep(ctx, pause); pause = time.Hour {
		if err := compactIfDue(ctx, corpus, time.Now()); err != nil && ctx.Err() == nil {
			log.Warn().Err(err).Msg("could not ask for the text of removed documents to be freed")
		}
	}
	return context.Cause(ctx)
}

func compactIfDue(ctx context.Context, corpus *store.Corpus, now time.Time) error {
	manifest, err := corpus.Counts.Manifest(ctx)
	if err != nil || manifest.RemovedSince == 0 || manifest.Compacting != 0 || now.Sub(time.UnixMilli(manifest.RemovedSince)) < compactAfter {
		return err
	}
	_, err = corpus.Counts.AskToCompact(ctx)
	return err
}

package score

import (
	"context"
	"errors"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
)

// isService reports whether the process stays to serve. A short command starts no log of events.
func isService(env stage.Env) bool { return env.Unattended == nil }

// startAllLogs starts the logs of each corpus that is older than this scorer.
func startAllLogs(ctx context.Context, env stage.Env) error {
	if !isService(env) {
		return nil
	}
	names, failures := env.Catalog.Names(ctx)
	for _, name := range names {
		stored, err := env.Catalog.Open(ctx, name)
		if err == nil {
			err = startLogsOf(ctx, stored, false)
		}
		failures = errors.Join(failures, err)
	}
	return failures
}

// startLogs starts a corpus's logs, unless that has been done. It fails if the corpus is damaged.
func (s *scorer) startLogs(ctx context.Context, c *corpus) error {
	if err := c.Health.Check(ctx); err != nil || !c.Service || c.started.Load() {
		return err
	}
	err := startLogsOf(ctx, c.Corpus.Corpus, s.startedAll)
	c.started.Store(err == nil)
	return err
}

// startLogsOf has events begin after the last commit. A corpus that is new since the scorer
// started, and is no copy of another, has them from its first document, however soon that came.
func startLogsOf(ctx context.Context, stored *store.Corpus, isNew bool) error {
	restored, err := stored.Docs.Restored(ctx)
	var manifest store.Manifest
	if err == nil && (restored || !isNew) {
		manifest, err = stored.Counts.Manifest(ctx)
	}
	for _, job := range questions.Jobs {
		if err == nil && job.Start != nil {
			err = job.Start(ctx, stored, query.Origin{Tally: manifest.Tally, Restored: restored})
		}
	}
	return err
}

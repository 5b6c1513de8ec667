package score

import (
	"cmp"
	"context"
	"errors"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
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
	if err := c.Health.Check(ctx); err != nil || !isService(s.env) || c.started.Load() {
		return err
	}
	err := startLogsOf(ctx, c.Corpus, s.startedAll)
	c.started.Store(err == nil)
	return err
}

// startLogsOf gives each log its first cursor: at the first document for a corpus that was made while
// this scorer ran, and otherwise at the last commit. The first release started only the log of predictions,
// which is the last to be started here. If that one is, nothing since may be passed over.
func startLogsOf(ctx context.Context, stored *store.Corpus, isNew bool) error {
	restored, restoredErr := stored.Docs.Restored(ctx)
	servedBefore, err := stored.Logs[schema.SubjectPredictions].Started(ctx)
	err = cmp.Or(err, restoredErr)
	var manifest store.Manifest
	if err == nil && (restored || !isNew && !servedBefore) {
		manifest, err = stored.Counts.Manifest(ctx)
	}
	for _, job := range questions.Jobs {
		if err == nil && job.Start != nil {
			err = job.Start(ctx, stored, query.Origin{Tally: manifest.Tally, Restored: restored})
		}
	}
	return err
}

// Package score is the stage that answers queries and publishes results. It keeps
// nothing that it cannot load again, so any number of scorers share the work.
package score

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// scorer is the stage's state in one process.
type scorer struct {
	env stage.Env
	// startedAll says that every corpus older than the scorer has its logs of events started.
	startedAll bool

	mu      sync.Mutex
	corpora map[string]*corpus // by name
}

// corpus is a corpus that this scorer serves.
type corpus struct {
	*query.Corpus
	env stage.Env
	// started says that its logs of events have their first cursors.
	started atomic.Bool
}

// Run answers queries and runs the jobs of every corpus until ctx ends. It calls
// ready, if that is not nil, once the broker will send it queries.
func Run(ctx context.Context, env stage.Env, ready func()) error {
	env.Catalog = env.Catalog.WithJobs(questions.DefaultJobs)
	s := &scorer{env: env, corpora: map[string]*corpus{}}
	s.startedAll = startAllLogs(ctx, env) == nil // A corpus that failed is tried again below.
	stop, err := s.serveQueries(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if ready != nil {
		ready()
	}
	return stage.Run(ctx, env, "score", func(ctx context.Context, stored *store.Corpus) stage.Session {
		c := s.add(ctx, stored)
		return func(ctx context.Context) error {
			if err := s.startLogs(ctx, c); err != nil {
				return err
			}
			return c.runJobs(ctx)
		}
	})
}

func (s *scorer) add(ctx context.Context, stored *store.Corpus) *corpus {
	c := &corpus{env: s.env, Corpus: &query.Corpus{
		Corpus: stored, Reader: store.NewReader(stored), Alive: ctx, Service: isService(s.env),
		Log: s.env.Log.With().Str("stage", "score").Str("corpus", stored.Name()).Logger(),
	}}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corpora[c.Name()] = c
	context.AfterFunc(ctx, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.corpora[c.Name()] == c {
			delete(s.corpora, c.Name())
		}
	})
	return c
}

// find returns the current incarnation of a corpus, with its settings as they are now.
func (s *scorer) find(ctx context.Context, name string) (*corpus, error) {
	const poll, patience = 5 * time.Millisecond, 5 * time.Second
	current, err := s.env.Catalog.Open(ctx, name)
	if err != nil {
		return nil, err
	}
	// A corpus can be asked about a moment before the supervisor has found it.
	for began := time.Now(); time.Since(began) < patience; {
		s.mu.Lock()
		c := s.corpora[name]
		s.mu.Unlock()
		if c != nil && c.Generation() == current.Generation() {
			c.Refresh(current)
			err := store.OrDiskFull(ctx, c.Conn(), s.startLogs(ctx, c))
			if schema.HasCode(err, schema.CodeDiskFull) {
				return c, nil // Nothing is committed meanwhile, so the logs can start later.
			}
			return c, err
		}
		if !stage.Sleep(ctx, poll) {
			break
		}
	}
	return nil, schema.Errorf(schema.CodeUnavailable, "this scorer does not serve corpus %q yet: try again", name)
}

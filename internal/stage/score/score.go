// Package score is the stage that answers queries and publishes results. It keeps
// nothing that it cannot load again, so any number of scorers share the corpora out. A scorer
// that is asked about a corpus that it does not hold passes the query to one that does.
package score

import (
	"context"
	"sync"
	"sync/atomic"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// scorer is the stage's state in one process.
type scorer struct {
	env   stage.Env
	share *stage.Share
	// dropped signals that a holding has become garbage.
	dropped chan struct{}
	// startedAll says that every corpus older than the scorer has its logs of events started.
	startedAll bool
	background sync.WaitGroup

	mu      sync.Mutex
	corpora map[string]*corpus // by name
}

// corpus is a corpus that this scorer knows of, and may hold.
type corpus struct {
	*store.Corpus
	env stage.Env
	log zerolog.Logger
	// alive ends when the corpus is dropped or the process stops.
	alive   context.Context
	dropped chan<- struct{}
	// started says that its logs of events have their first cursors.
	started atomic.Bool
	// seated says that this scorer has one of its seats.
	seated atomic.Bool

	mu   sync.Mutex
	held *holding
}

// Run answers queries and runs the jobs of its share of the corpora until ctx ends. It calls
// ready, if that is not nil, once the broker will send it queries.
func Run(ctx context.Context, env stage.Env, ready func()) error {
	return newScorer(env).run(ctx, ready)
}

func newScorer(env stage.Env) *scorer {
	env.Catalog = env.Catalog.WithJobs(questions.DefaultJobs)
	env.Copies = max(env.Copies, 1)
	return &scorer{env: env, share: stage.NewShare(env, schema.StageScore), dropped: make(chan struct{}, 1), corpora: map[string]*corpus{}}
}

func (s *scorer) run(ctx context.Context, ready func()) error {
	s.startedAll = startAllLogs(ctx, s.env) == nil // A corpus that failed is tried again below.
	stop, err := s.serveQueries(ctx)
	if err != nil {
		return err
	}
	defer stop()
	if ready != nil {
		ready()
	}
	defer s.background.Wait() // The corpora's subscriptions end before stop tells the broker.
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	s.background.Go(func() { returnMemory(ctx, s.dropped) })
	return s.share.Run(ctx, func(ctx context.Context, stored *store.Corpus, claim *stage.Claim) stage.Session {
		c := s.add(ctx, stored)
		return func(ctx context.Context) error {
			if err := s.startLogs(ctx, c); err != nil {
				return err
			}
			return c.serve(ctx, claim)
		}
	})
}

func (s *scorer) add(ctx context.Context, stored *store.Corpus) *corpus {
	c := &corpus{
		Corpus: stored, env: s.env, alive: ctx, dropped: s.dropped,
		log: s.env.Log.With().Str("stage", "score").Str("corpus", stored.Name()).Logger(),
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corpora[c.Name()] = c
	s.background.Go(func() {
		<-ctx.Done()
		c.drop()
		s.mu.Lock()
		defer s.mu.Unlock()
		if s.corpora[c.Name()] == c {
			delete(s.corpora, c.Name())
		}
	})
	return c
}

// reindexed reports whether the catalog has a later analysis of the corpus.
func (c *corpus) reindexed(ctx context.Context) bool {
	now, err := c.env.Catalog.Open(ctx, c.Name())
	return err == nil && now.Settings().ReindexedAt > c.Settings().ReindexedAt
}

// find returns the current incarnation of a corpus, with its settings as they are now.
func (s *scorer) find(ctx context.Context, name string) (*corpus, error) {
	const poll, patience = 5 * time.Millisecond, 5 * time.Second
	// A corpus can be asked about a moment before the supervisor has found it.
	for began := time.Now(); time.Since(began) < patience; {
		c, err := s.served(ctx, name)
		if err != nil {
			return nil, err
		}
		if c != nil {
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

// served returns the corpus with the catalog's present settings, or nil if the supervisor has yet to find it.
func (s *scorer) served(ctx context.Context, name string) (*corpus, error) {
	s.mu.Lock()
	c := s.corpora[name]
	s.mu.Unlock()
	if c != nil && c.SettingsStand(ctx) {
		return c, nil
	}
	current, err := s.env.Catalog.Open(ctx, name)
	if err != nil || c == nil || c.Generation() != current.Generation() {
		return nil, err
	}
	c.Refresh(current)
	return c, nil
}

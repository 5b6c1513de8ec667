// Package stage runs a stage for every corpus on a broker, and keeps it running.
package stage

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ErrBrokerStopping is the cause that ends a stage's context when the broker is
// in the same process, and is about to stop too.
var ErrBrokerStopping = errors.New("the embedded broker is stopping")

// Env is what a stage knows of the process that it runs in.
type Env struct {
	Catalog *store.Catalog
	Log     zerolog.Logger
	// ID tells this process from other workers.
	ID string
	// Copies is the least number of scorers that this one wants each corpus to be held by. It is 0 in the other stages.
	Copies int
	// WebhookHosts lists where a scorer lets monitors post.
	WebhookHosts []string
	// Unattended, if set, reports that nobody can be listening for scores: the
	// process is a short command, and runs only the work that it is asked for.
	Unattended func() bool
	// Broken, if set, hears of failures that no retry will mend.
	Broken func(corpus string, err error)
}

// NewEnv returns the environment of a worker on this connection.
func NewEnv(conn *nats.Conn, log zerolog.Logger) (Env, error) {
	catalog, err := store.NewCatalog(conn)
	return Env{Catalog: catalog, Log: log, ID: store.NewID()}, err
}

// Session does a stage's work for one corpus until it fails or its context ends.
// It is called again after a failure, and after the connection to the broker was lost.
type Session func(ctx context.Context) error

// Stage starts on a corpus. The context ends when the corpus is dropped or the process stops.
type Stage func(ctx context.Context, corpus *store.Corpus) Session

const catalogPoll, cacheSweep = 2 * time.Second, 5 * time.Second

// Run runs the stage for each corpus that exists or comes to, until ctx ends.
func Run(ctx context.Context, env Env, name string, stage Stage) error {
	env.Log = env.Log.With().Str("stage", name).Logger()
	s := &supervisor{env: env, name: name, stage: stage, running: map[string]*running{}}
	defer s.sessions.Wait()
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()

	host, _ := os.Hostname() // It is only shown to people.
	presence, err := env.Catalog.Presence(schema.Worker{
		Stage: name, ID: env.ID, Host: host, PID: os.Getpid(), Started: time.Now().UTC(),
		Copies: env.Copies,
	}, env.WebhookHosts...)
	if err != nil {
		return err
	}
	s.sessions.Go(func() { announce(ctx, presence) })
	// Scorers report the lag, and of several in one process the first does.
	if lag := (lagCollector{env.Catalog}); name == schema.StageScore && metrics.Registry.Register(lag) == nil {
		defer metrics.Registry.Unregister(lag)
	}

	changed := make(chan struct{}, 1)
	stop, err := env.Catalog.OnChange(func() { Signal(changed) })
	if err != nil {
		return err
	}
	defer stop()
	conn := env.Catalog.Conn()
	reconnected := conn.StatusChanged(nats.CONNECTED)
	defer conn.RemoveStatusListener(reconnected)

	for failures := (failureLog{log: env.Log}); ; {
		if err := s.follow(ctx); ctx.Err() == nil {
			failures.note(err)
			store.LeaveIfSilent(conn, err)
		}
		select {
		case <-ctx.Done():
			return nil
		case <-reconnected:
			// The broker may have restarted, and lost its consumers and memory streams.
			for _, r := range s.running {
				Signal(r.restart)
			}
		case <-changed:
		case <-time.After(catalogPoll):
		}
		if conn.IsClosed() {
			return errors.Join(nats.ErrConnectionClosed, conn.LastError())
		}
	}
}

// announce keeps a worker listed until ctx ends. It keeps the beat, so that a dead worker's presence expires with its other leases.
func announce(ctx context.Context, presence *store.Lease) {
	defer presence.Release(ctx)
	for alive := true; alive; alive = Sleep(ctx, store.UntilBeat(store.LeaseRenewal)) {
		_, _ = presence.Hold(ctx) // The corpora's own sessions report a broker in trouble.
	}
}

type supervisor struct {
	env      Env
	name     string
	stage    Stage
	revision string
	running  map[string]*running // by generation
	sessions sync.WaitGroup
}

type running struct {
	corpus  *store.Corpus
	stop    context.CancelFunc
	restart chan struct{}
}

// follow starts and stops sessions to match the catalog.
func (s *supervisor) follow(ctx context.Context) error {
	revision, err := s.env.Catalog.Revision(ctx)
	if err != nil || revision == s.revision {
		return err
	}
	names, err := s.env.Catalog.Names(ctx)
	if err != nil {
		return err
	}
	current, served := map[string]bool{}, []*store.Corpus{}
	for _, name := range names {
		corpus, err := s.env.Catalog.Open(ctx, name)
		if schema.HasCode(err, schema.CodeNotFound) {
			continue
		}
		if store.Permanent(err) {
			s.env.Log.Warn().Err(err).Str("corpus", name).Msg("not serving this corpus")
			if err := store.Quarantine(ctx, err); err != nil {
				return err
			}
			continue
		}
		if err != nil {
			return err
		}
		current[corpus.Generation()], served = true, append(served, corpus)
		if r := s.running[corpus.Generation()]; r != nil {
			r.corpus.Refresh(corpus)
		} else {
			s.start(ctx, corpus)
		}
	}
	for generation, r := range s.running {
		if !current[generation] {
			r.stop()
			delete(s.running, generation)
		}
	}
	s.env.Catalog.TidyCache(served)
	s.revision = revision
	return nil
}

func (s *supervisor) start(ctx context.Context, corpus *store.Corpus) {
	const firstPause, longestPause = 100 * time.Millisecond, 2 * time.Second
	ctx, stop := context.WithCancel(ctx)
	r := &running{corpus: corpus, stop: stop, restart: make(chan struct{}, 1)}
	s.running[corpus.Generation()] = r
	failures := failureLog{log: s.env.Log.With().Str("corpus", corpus.Name()).Logger()}
	failures.log.Debug().Msg("serving")
	session := s.stage(ctx, corpus)
	s.sessions.Go(func() {
		for Sleep(ctx, cacheSweep) {
			corpus.SweepCache(ctx)
		}
	})
	s.sessions.Go(func() {
		var panics Backoff
		for pause := firstPause; ; pause = min(2*pause, longestPause) {
			began := time.Now()
			err := runOnce(ctx, session, r.restart)
			if time.Since(began) > longestPause {
				pause = firstPause
			}
			if metrics.NotePanic(failures.log, corpus.Name(), s.name, err) {
				pause = panics.Next()
			}
			if store.Permanent(err) && s.env.Broken != nil {
				s.env.Broken(corpus.Name(), err)
			}
			// A drop breaks a session just before it stops it, which is no news.
			if !Sleep(ctx, pause) {
				return
			}
			if err != nil {
				metrics.Restarts.WithLabelValues(corpus.Name(), s.name).Inc()
			}
			failures.note(store.OrDiskFull(ctx, corpus.Conn(), err))
		}
	})
}

func runOnce(ctx context.Context, session Session, restart <-chan struct{}) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	done := make(chan error, 1)
	go func() { done <- guard.Run(func() error { return session(ctx) }) }()
	select {
	case err := <-done:
		return err
	case <-restart:
		cancel()
		<-done //nolint:errcheck // It was cancelled on purpose.
		return nil
	}
}

// failureLog logs a failure once, however often it repeats.
type failureLog struct {
	log  zerolog.Logger
	last string
}

func (f *failureLog) note(err error) {
	if err == nil {
		f.last = ""
	} else if err.Error() != f.last {
		f.last = err.Error()
		f.log.Warn().Err(err).Msg("trying again")
	}
}

// Signal wakes whoever waits on a channel with a buffer of one, without blocking.
func Signal(wake chan<- struct{}) {
	select {
	case wake <- struct{}{}:
	default:
	}
}

// Sleep waits, and reports whether ctx is still alive.
func Sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

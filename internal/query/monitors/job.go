package monitors

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// tick is how often the job looks at what sends it no signal: the clock, the monitors, and other jobs' logs.
const tick = time.Second

// errDone ends the job when there is nothing left for it to do.
var errDone = errors.New("there are no monitors")

// job runs for as long as a corpus has monitors. Its size is how many examples a spike or a silence gives.
var job = query.Job{
	Name: schema.JobMonitors, Defaults: query.Every(0, 3), Run: run,
	Standing: func(ctx context.Context, c *query.Corpus) (bool, error) {
		count, err := c.Monitors.Count(ctx)
		return count > 0, err
	},
}

// register is a scorer's copy of a corpus's monitors.
type register struct {
	mu   sync.Mutex
	list *store.MonitorList
}

// current returns at least the monitors whose addition had returned before the call. It is the same list for as long as they are the same.
func current(ctx context.Context, c *query.Corpus) (*store.MonitorList, error) {
	r := query.State[register](c)
	r.mu.Lock()
	defer r.mu.Unlock()
	list, err := c.Monitors.List(ctx, r.list)
	if err == nil {
		r.list = list
	}
	return list, err
}

// run does three things side by side, so that neither a slow receiver nor a look at weeks of documents delays a match.
func run(ctx context.Context, c *query.Corpus, _ int) error {
	committed, stop, err := c.Counts.Commits()
	if err != nil {
		return err
	}
	defer stop()
	if err := c.Monitors.Provide(ctx); err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	published := make(chan struct{}, 1)
	wake := func() { signal(published) }
	group.Go(guard.Func(func() error {
		m, err := newMatcher(ctx, c, wake)
		if err != nil {
			return err
		}
		return repeat(ctx, committed, m.step)
	}))
	group.Go(func() error { return keepGoing(ctx, c, func() error { return watchRhythms(ctx, c, wake) }) })
	if c.Service { // A short command has been given no hosts to post to.
		group.Go(func() error { return keepGoing(ctx, c, func() error { return deliver(ctx, c, published) }) })
	}
	if err := group.Wait(); !errors.Is(err, errDone) {
		return err
	}
	return nil
}

// keepGoing begins a part of the job again after a failure, and leaves the others running.
func keepGoing(ctx context.Context, c *query.Corpus, part func() error) error {
	for {
		err := guard.Run(part)
		if ctx.Err() != nil || errors.Is(err, store.ErrReindexed) {
			return err
		}
		if !metrics.NotePanic(c.Log, c.Name(), schema.JobMonitors, err) {
			c.Log.Warn().Err(err).Str("job", schema.JobMonitors).Msg("trying again")
		}
		if !sleep(ctx, 2*tick) {
			return context.Cause(ctx)
		}
	}
}

// repeat runs a step after each signal and each tick, until it fails.
func repeat[T any](ctx context.Context, signals <-chan T, step func(context.Context) error) error {
	for {
		if err := step(ctx); err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-signals:
		case <-time.After(store.UntilBeat(tick)):
		}
	}
}

func sleep(ctx context.Context, pause time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(pause):
		return true
	}
}

package score

import (
	"context"
	"errors"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// holding is what a scorer has in memory of a corpus, which it loads as queries and jobs need it.
//
// A scorer holds the corpora in which it has a seat. It also stands in for a corpus that it is asked
// about and that nobody else answers for, so no query waits for a lease to expire or to be written.
type holding struct {
	*query.Corpus
	// calls tells other scorers to pass the corpus's queries here.
	calls *nats.Subscription
	// users counts the queries and jobs under way.
	users sync.WaitGroup
}

// serve stands by until the scorer gets a seat in the corpus, and runs the jobs for as long as it has it.
func (c *corpus) serve(ctx context.Context, claim *stage.Claim) error {
	err := claim.Hold(ctx, func(ctx context.Context) error {
		c.seated.Store(true)
		defer c.seated.Store(false)
		held, err := c.hold()
		if err != nil {
			return err
		}
		defer held.users.Done()
		c.log.Info().Msg("scoring")
		return guard.Run(func() error { return runJobs(ctx, c.env, held.Corpus) })
	})
	if errors.Is(err, stage.ErrHandedOver) || errors.Is(err, store.ErrLeaseLost) {
		c.log.Info().Str("reason", err.Error()).Msg("standing by")
		return nil
	}
	return err
}

// use returns the corpus's holding, or nil if there is none. Call users.Done on it afterwards.
func (c *corpus) use() *holding {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.held != nil {
		c.held.users.Add(1)
	}
	return c.held
}

// hold is [corpus.use], but makes the holding if there is none.
func (c *corpus) hold() (*holding, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.alive.Err() != nil {
		return nil, schema.Errorf(schema.CodeUnavailable, "this scorer no longer serves corpus %q: try again", c.Name())
	}
	if c.held == nil {
		calls, err := c.answerCalls()
		if err != nil {
			return nil, err
		}
		c.held = &holding{calls: calls, Corpus: &query.Corpus{
			Corpus: c.Corpus, Reader: store.NewReader(c.Corpus), Alive: c.alive, Service: isService(c.env), Log: c.log, Fields: questions.Fields,
			WebhookHosts: c.env.WebhookHosts,
		}}
		go c.dropWhenRelieved()
	}
	c.held.users.Add(1)
	return c.held, nil
}

// dropWhenRelieved frees the holding once this scorer has no seat and another has one.
func (c *corpus) dropWhenRelieved() {
	// Until a lease's life has passed, the seat may be that of the dead scorer that this one stands in for.
	for pause := store.LeaseLife + time.Second; stage.Sleep(c.alive, pause); pause = store.UntilBeat(store.LeaseRenewal) {
		if c.seated.Load() {
			continue
		}
		holders, err := c.Seated(c.alive, schema.StageScore)
		if err != nil || len(holders) == 0 || slices.Contains(holders, c.env.ID) {
			continue
		}
		if held := c.drop(); held != nil {
			held.users.Wait()
			stage.Signal(c.dropped)
			return
		}
	}
}

// drop takes the holding out of use and returns it, unless the corpus's jobs are to go on running here.
func (c *corpus) drop() *holding {
	c.mu.Lock()
	defer c.mu.Unlock()
	held := c.held
	if held == nil || c.seated.Load() && c.alive.Err() == nil {
		return nil
	}
	_ = held.calls.Unsubscribe() // It fails only on a closed connection.
	c.held = nil
	return held
}

// returnMemory gives the system what dropped holdings took. A scorer with little to do would keep it for many minutes.
func returnMemory(ctx context.Context, dropped <-chan struct{}) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-dropped:
			debug.FreeOSMemory()
		}
	}
}

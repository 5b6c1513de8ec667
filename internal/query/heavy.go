package query

import (
	"context"
	"math"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/heap"
)

// Urgency says who waits for a fit.
type Urgency int

const (
	// InBackground leaves a core for term scores and queries.
	InBackground Urgency = iota
	// Awaited takes every core.
	Awaited
)

// FitBytes is the most that one fit may take. It is half the memory: the counts need their share, and so does the garbage collector.
func FitBytes() int64 {
	machine, err := memlimit.ApplyFallback(memlimit.FromCgroup, memlimit.FromSystem)()
	if err != nil {
		machine = math.MaxInt64
	}
	return int64(min(machine, uint64(heap.Limit())) / 2)
}

// FitsAtOnce is how many corpora that are small for the machine may do heavy work at once.
const FitsAtOnce = 4

// Heavy work runs in two lanes, so that the others never wait for a corpus that is large
// for the machine. Together the small ones take about half of [FitBytes] at most.
var smallLane, largeLane = make(chan struct{}, FitsAtOnce), make(chan struct{}, 1)

// Heavy runs work when no other heavy work of this corpus does and there is memory
// for it, and tells it how many goroutines to use.
func (c *Corpus) Heavy(ctx context.Context, how Urgency, work func(workers int) error) error {
	// A fit holds a copy or two of the postings, and a few vectors for each document and term.
	const tokenBytes, rowBytes = 16, 3 << 10
	if err := c.takeHeavyTurn(ctx, how); err != nil {
		return err
	}
	defer c.heavy.Give()
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	lane, tally := smallLane, manifest.Tally
	if int64(tokenBytes*tally.Tokens+rowBytes*(tally.Documents+tally.Terms)) > FitBytes()/(2*FitsAtOnce) {
		lane = largeLane
	}
	if err := enter(ctx, lane); err != nil {
		return err
	}
	defer func() { <-lane }()
	defer cores.Job()()
	if how == Awaited {
		return work(cores.Count())
	}
	return work(max(cores.Count()-1, 1))
}

// takeHeavyTurn lets work that a query awaits go before that of the jobs, but for one that has begun.
func (c *Corpus) takeHeavyTurn(ctx context.Context, how Urgency) error {
	if how == Awaited {
		c.awaited.Add(1)
		defer c.awaited.Add(-1)
		return c.heavy.Take(ctx)
	}
	// A job gives way only a few times, so that a run of queries cannot starve it.
	const mostYields = 3
	for yields := 0; ; yields++ {
		if err := c.heavy.Take(ctx); err != nil || c.awaited.Load() == 0 || yields == mostYields {
			return err
		}
		c.heavy.Give()
	}
}

// Turn is a lock for slow work: a caller stops waiting for it when its context ends. The zero value is free.
type Turn struct {
	made  sync.Once
	taken chan struct{}
}

// Take waits for the turn. Unless it fails, call [Turn.Give].
func (t *Turn) Take(ctx context.Context) error {
	t.made.Do(func() { t.taken = make(chan struct{}, 1) })
	return enter(ctx, t.taken)
}

// Give ends the turn.
func (t *Turn) Give() { <-t.taken }

// enter waits for a place in a channel.
func enter(ctx context.Context, places chan<- struct{}) error {
	select {
	case places <- struct{}{}:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

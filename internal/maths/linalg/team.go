package linalg

import (
	"cmp"
	"context"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/guard"
)

// Team shares the loops of one computation among a number of goroutines.
// Once its context ends, every loop returns early with its work unfinished, so
// that a run of products needs only one call of [Team.Err] before its result is used.
type Team struct {
	ctx     context.Context
	workers int
}

// NewTeam returns a team of that many workers, or of one per core if workers is not positive.
func NewTeam(ctx context.Context, workers int) Team {
	if workers <= 0 {
		workers = cores.Count()
	}
	return Team{ctx: ctx, workers: workers}
}

// Err returns the context's error.
func (t Team) Err() error { return t.ctx.Err() }

// Each cuts [0, n) into ranges of grain items, the last maybe shorter, and calls work on each.
// A panic in work reaches the caller as a [*guard.Panic], once every goroutine has stopped.
func (t Team) Each(n, grain int, work func(lo, hi int)) {
	var next atomic.Int64
	drain := guard.Func(func() error {
		for t.Err() == nil {
			lo := int(next.Add(1)-1) * grain
			if lo >= n {
				break
			}
			work(lo, min(lo+grain, n))
		}
		return nil
	})
	var helpers errgroup.Group
	for range min(t.workers, ceilDiv(n, grain)) - 1 {
		helpers.Go(drain)
	}
	if caught := cmp.Or(drain(), helpers.Wait()); caught != nil {
		panic(caught)
	}
}

func ceilDiv(n, d int) int { return (n + d - 1) / d }

func roundUp(n, multiple int) int { return ceilDiv(n, multiple) * multiple }

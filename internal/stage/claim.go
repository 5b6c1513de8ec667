package stage

import (
	"context"
	"errors"
	"time"

	"github.com/fqstream/fqstream/internal/store"
)

const (
	standbyPoll = 500 * time.Millisecond
	// unclaimedAfter is how long a seat is left for a process with a better right to it.
	unclaimedAfter = 2 * time.Second
)

// Claim is a process's place in the contest for one corpus. It is not for concurrent use.
type Claim struct {
	share  *Share
	corpus *store.Corpus
	// elsewhere says that other processes had every seat when this one last saw them taken.
	elsewhere bool
}

// Hold stands by until it gets one of the corpus's seats, and runs work for as long as it has it.
// If the seat goes to another process, it returns [ErrHandedOver] or [store.ErrLeaseLost].
func (c *Claim) Hold(ctx context.Context, work func(context.Context) error) error {
	ctx, handOver := context.WithCancelCause(ctx)
	defer handOver(nil)
	defer c.share.release(c)
	lease, err := c.standBy(ctx, handOver)
	if err == nil {
		defer lease.Release(ctx)
		err = lease.Keep(ctx, work)
	}
	if cause := context.Cause(ctx); errors.Is(cause, ErrHandedOver) {
		return cause
	}
	return err
}

func (c *Claim) standBy(ctx context.Context, handOver context.CancelCauseFunc) (*store.Lease, error) {
	pause := time.Duration(0)
	if c.elsewhere { // A broker that restarts forgets its leases. Those who have the corpus loaded should get it back.
		pause = unclaimedAfter
	}
	for taken := time.Now().Add(pause); Sleep(ctx, pause); pause = store.UntilBeat(standbyPoll) {
		lease, number, err := c.vacantSeat(ctx)
		if err != nil {
			return nil, err
		}
		if lease == nil {
			taken, c.elsewhere = time.Now(), true
		} else if c.share.reserve(c, seat{number, handOver}, time.Since(taken) > unclaimedAfter) {
			if held, err := lease.Hold(ctx); held || err != nil {
				c.elsewhere = c.elsewhere && !held
				return lease, err
			}
			c.share.release(c)
		}
	}
	return nil, context.Cause(ctx)
}

// vacantSeat returns a nil lease if other processes have every seat.
func (c *Claim) vacantSeat(ctx context.Context) (*store.Lease, int, error) {
	for number := range c.share.seats() {
		lease := c.corpus.Seat(c.share.role, number, c.share.env.ID)
		if vacant, err := lease.Vacant(ctx); vacant || err != nil {
			return lease, number, err
		}
	}
	return nil, 0, nil
}

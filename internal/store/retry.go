package store

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// outageLimit is how long a call goes on trying while every attempt fails.
const outageLimit = 30 * time.Second

const jetStreamAPI = "$JS." // A domain's name may come before "API."

var errDisconnected = errors.New("the connection to the broker was lost")

// Retry calls attempt until it succeeds, fails for good, or has failed for too
// long. It cancels an attempt whose connection breaks, or that JetStream is closed to.
// Repeating attempt must be harmless.
func Retry[T any](ctx context.Context, conn *nats.Conn, attempt func(context.Context) (T, error)) (T, error) {
	return RetryOn(ctx, conn, jetStreamAPI, attempt)
}

// RetryOn is [Retry] for an attempt that publishes on subjects with this prefix.
func RetryOn[T any](ctx context.Context, conn *nats.Conn, subject string, attempt func(context.Context) (T, error)) (T, error) {
	const firstPause, longestPause = 20 * time.Millisecond, 500 * time.Millisecond
	var failingSince time.Time
	for pause := firstPause; ; pause = min(2*pause, longestPause) {
		began := time.Now()
		result, err := whileAnswerable(ctx, conn, subject, attempt)
		if err != nil && ctx.Err() != nil {
			return result, context.Cause(ctx)
		}
		if err = OrDiskFull(ctx, conn, err); err == nil || !transient(err) || conn.IsClosed() {
			return result, err
		}
		LeaveIfSilent(conn, err)
		if failingSince.IsZero() || time.Since(began) > outageLimit {
			failingSince = time.Now()
		}
		if time.Since(failingSince) > outageLimit {
			return result, fmt.Errorf("gave up after %s: %w", outageLimit, err)
		}
		select {
		case <-ctx.Done():
			return result, context.Cause(ctx)
		case <-time.After(pause - time.Since(began)): // A slow attempt has been its own pause.
		}
	}
}

// CaughtUp waits until the corpus's counts include all that is confirmed now, and returns their manifest.
func (c Counts) CaughtUp(ctx context.Context) (Manifest, error) {
	confirmed, err := Retry(ctx, c.corpus.Conn(), func(ctx context.Context) (uint64, error) {
		_, last, err := c.corpus.Docs.Extent(ctx)
		return last, err
	})
	if err != nil {
		return Manifest{}, err
	}
	return c.Committed(ctx, confirmed)
}

// whileAnswerable cancels an attempt as soon as it is known that no reply will come.
func whileAnswerable[T any](ctx context.Context, conn *nats.Conn, subject string, attempt func(context.Context) (T, error)) (result T, err error) {
	lost := conn.StatusChanged(nats.RECONNECTING, nats.DISCONNECTED, nats.CLOSED)
	defer conn.RemoveStatusListener(lost)
	if !conn.IsConnected() {
		return result, errDisconnected
	}
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	earlier := conn.LastError()
	go func() { cancel(awaitTrouble(ctx, conn, subject, lost, earlier)) }()
	result, err = attempt(ctx)
	if cause := context.Cause(ctx); err != nil && (errors.Is(cause, errDisconnected) || errors.Is(cause, nats.ErrPermissionViolation)) {
		err = cause
	}
	return result, err
}

// awaitTrouble returns when the connection breaks, or the broker forbids the subject. A broker does not
// reply to a forbidden request: it tells the connection, whose error handler may be a library user's.
func awaitTrouble(ctx context.Context, conn *nats.Conn, subject string, lost <-chan nats.Status, earlier error) error {
	const poll = 250 * time.Millisecond
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-lost:
			return errDisconnected
		case <-time.After(poll):
		}
		if err := conn.LastError(); !errors.Is(err, earlier) && errors.Is(err, nats.ErrPermissionViolation) && strings.Contains(err.Error(), `"`+subject) {
			return fmt.Errorf("the broker does not let these credentials do that (%w): use others, or grant them that subject", err)
		}
	}
}

func transient(err error) bool {
	if failure, ok := errors.AsType[*schema.Error](err); ok {
		return failure.Code == schema.CodeUnavailable
	}
	for _, cause := range []error{errDisconnected, nats.ErrDisconnected, context.DeadlineExceeded, nats.ErrTimeout, nats.ErrNoResponders, jetstream.ErrNoStreamResponse} {
		if errors.Is(err, cause) {
			return true
		}
	}
	return leaderless(err)
}

// Committed waits until the corpus's counts include this sequence, and returns their manifest.
func (c Counts) Committed(ctx context.Context, seq uint64) (Manifest, error) {
	return Retry(ctx, c.corpus.Conn(), func(ctx context.Context) (Manifest, error) { return c.WaitFor(ctx, seq) })
}

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
)

// apiTimeout outlasts the election of a new stream leader.
const apiTimeout = 10 * time.Second

// longestTransfer ends a request however busy its connection is.
const longestTransfer = 30 * time.Minute

// errUndecided is an answer that is no better than silence: an earlier copy of the request is still under way.
var errUndecided = errors.New("the broker has not decided yet")

var errSilent = fmt.Errorf("JetStream does not answer, and may have lost its quorum: %w", context.DeadlineExceeded)

// LeaveIfSilent moves to another server of the cluster if err says that this one
// did not answer. A server that is cut off from its peers keeps its clients, and can do nothing for them.
func LeaveIfSilent(conn *nats.Conn, err error) {
	if errors.Is(err, errSilent) && conn.IsConnected() && conn.ConnectedClusterName() != "" && len(conn.Servers()) > 1 {
		_ = conn.ForceReconnect() // It fails only on a closed connection.
	}
}

// leaderless reports whether an error says that a cluster has yet to elect a leader.
func leaderless(err error) bool { return hasCode(err, codeNoLeader) || hasCode(err, codeOffline) }

// WithPatience returns a context that ends with this cause once the broker has had this long to answer.
// Time for which the connection is busy does not count, so a request or a reply may take as long as it
// needs to cross a slow link.
//
// A connection keeps its order, so the answer to a ping shows that all before it has crossed, both ways.
// One ping halfway waits for the request to arrive, and one at the end for a reply that has set out.
func WithPatience(ctx context.Context, conn *nats.Conn, limit time.Duration, cause error) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancelCause(ctx)
	timer := time.AfterFunc(limit/2, func() {
		defer cancel(cause)
		if !drain(ctx, conn) {
			return
		}
		select {
		case <-ctx.Done():
		case <-time.After(limit / 2):
			drain(ctx, conn)
		}
	})
	// The library puts a limit of its own on a request whose context has no deadline.
	limited, release := context.WithTimeoutCause(ctx, limit+longestTransfer, cause)
	return limited, func() {
		timer.Stop()
		release()
		cancel(nil)
	}
}

// drain waits until all that is on the connection has crossed it, or it breaks. It reports
// false if that takes longer than the connection allows for a write.
func drain(ctx context.Context, conn *nats.Conn) bool {
	if conn == nil || !conn.IsConnected() {
		return true
	}
	ctx, cancel := context.WithTimeout(ctx, cmp.Or(conn.Opts.FlusherTimeout, longestTransfer))
	defer cancel()
	return conn.FlushWithContext(ctx) == nil || ctx.Err() == nil
}

// resend makes a request that is harmless to repeat, and makes it again every
// second until one copy is answered. A cluster drops what it is sent while it has
// no leader, and says nothing; waiting out one long time limit would turn a short
// election into a long outage. Earlier copies stay open, so a slow broker still gets its time.
//
// The seconds are those of [WithPatience], so no copy is sent while another, or its reply, is crossing
// conn. size is the bytes that the broker has to store, and each megabyte earns it another second.
// No copy outlives the call, so the caller may then reuse what it sent.
func resend[T any](ctx context.Context, conn *nats.Conn, size int, request func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	var copies sync.WaitGroup
	defer copies.Wait()
	storing := time.Duration(size>>20) * time.Second
	ctx, cancel := WithPatience(ctx, conn, apiTimeout+storing, errSilent)
	defer cancel()
	answers := make(chan answer)
	for ctx.Err() == nil {
		copies.Go(func() {
			if value, err := request(ctx); !errors.Is(err, errUndecided) && !leaderless(err) {
				select {
				case answers <- answer{value, err}:
				case <-ctx.Done():
				}
			}
		})
		overdue, stop := WithPatience(ctx, conn, time.Second+storing, errSilent)
		select {
		case first := <-answers:
			if stop(); first.err != nil && ctx.Err() != nil {
				first.err = context.Cause(ctx)
			}
			return first.value, first.err
		case <-overdue.Done():
			stop()
		}
	}
	return answer{}.value, context.Cause(ctx)
}

package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"
)

// apiTimeout outlasts the election of a new stream leader.
const apiTimeout = 10 * time.Second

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

// resend makes a request that is harmless to repeat, and makes it again every
// second until one copy is answered. A cluster drops what it is sent while it has
// no leader, and says nothing; waiting out one long time limit would turn a short
// election into a long outage. Earlier copies stay open, so a slow broker still gets its time.
//
// size is the bytes that the request or its reply may move. Each megabyte earns it another second.
func resend[T any](ctx context.Context, size int, request func(context.Context) (T, error)) (T, error) {
	type answer struct {
		value T
		err   error
	}
	transfer := time.Duration(size>>20) * time.Second
	ctx, cancel := context.WithTimeoutCause(ctx, apiTimeout+transfer, errSilent)
	defer cancel()
	answers := make(chan answer)
	for {
		go func() {
			if value, err := request(ctx); !errors.Is(err, errUndecided) && !leaderless(err) {
				select {
				case answers <- answer{value, err}:
				case <-ctx.Done():
				}
			}
		}()
		select {
		case first := <-answers:
			if first.err != nil && ctx.Err() != nil {
				first.err = context.Cause(ctx)
			}
			return first.value, first.err
		case <-ctx.Done():
			return answer{}.value, context.Cause(ctx)
		case <-time.After(time.Second + transfer):
		}
	}
}

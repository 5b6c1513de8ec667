package store

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"
)

// These run on synctest's clock, so their times are exact and take none.
func TestResend(t *testing.T) {
	dropped := func(ctx context.Context) error {
		<-ctx.Done()
		return ctx.Err()
	}
	for name, tc := range map[string]struct {
		// answer is how the broker treats a copy that is sent this long after the first.
		answer func(ctx context.Context, sent time.Duration) error
		took   time.Duration
		err    error
	}{
		"an election drops the first copies": {func(ctx context.Context, sent time.Duration) error {
			if sent < 4500*time.Millisecond {
				return dropped(ctx)
			}
			return nil
		}, 5 * time.Second, nil},
		"an election refuses the first copies": {func(_ context.Context, sent time.Duration) error {
			if sent < 1500*time.Millisecond {
				return &jetstream.APIError{ErrorCode: codeNoLeader}
			}
			return nil
		}, 2 * time.Second, nil},
		"a slow broker answers the first copy": {func(ctx context.Context, sent time.Duration) error {
			if sent > 0 {
				return dropped(ctx)
			}
			time.Sleep(7500 * time.Millisecond)
			return ctx.Err()
		}, 7500 * time.Millisecond, nil},
		"a refusal is final": {func(context.Context, time.Duration) error { return errConflict }, 0, errConflict},
		"silence has an end": {func(ctx context.Context, _ time.Duration) error { return dropped(ctx) }, apiTimeout, errSilent},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				began := time.Now()
				_, err := resend(t.Context(), nil, 0, func(ctx context.Context) (struct{}, error) {
					return struct{}{}, tc.answer(ctx, time.Since(began))
				})
				if took := time.Since(began); took != tc.took || !errors.Is(err, tc.err) {
					t.Errorf("it gave %v after %s, and should give %v after %s", err, took, tc.err, tc.took)
				}
			})
		})
	}
}

func TestLargeRequestsAreResentLessOften(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var copies atomic.Int32
		_, _ = resend(t.Context(), nil, 16<<20, func(context.Context) (struct{}, error) {
			copies.Add(1)
			return struct{}{}, errUndecided
		})
		if copies.Load() != 2 {
			t.Errorf("16 MiB were sent %d times in 26 s, and should be sent at 0 s and 17 s", copies.Load())
		}
	})
}

func TestNoCopyOutlivesItsCall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var copies, open atomic.Int32
		_, _ = resend(t.Context(), nil, 0, func(context.Context) (struct{}, error) {
			open.Add(1)
			defer open.Add(-1)
			if copies.Add(1) == 1 {
				time.Sleep(5 * time.Second) // As a write does, which no context cancels.
			}
			return struct{}{}, nil
		})
		if copies.Load() != 2 || open.Load() != 0 {
			t.Errorf("%d of %d copies still hold the caller's data", open.Load(), copies.Load())
		}
	})
}

func TestOnlyItsDescriptionSaysThatAStreamIsFull(t *testing.T) {
	for description, full := range map[string]bool{server.ErrMaxBytes.Error(): true, "write 1.blk: input/output error": false} {
		err := &jetstream.APIError{ErrorCode: codeStoreFailed, Description: description}
		if isFull(err) != full || !strings.Contains(explain(err).Error(), description) {
			t.Errorf("%q: full is %t, and the error %v", description, isFull(err), explain(err))
		}
	}
}

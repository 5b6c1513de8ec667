package feed_test

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func corpusHolding(t *testing.T, maxBytes int64) *store.Corpus {
	t.Helper()
	t.Parallel()
	settings := testbed.Settings(t, "small")
	settings.Storage.MaxBytes = maxBytes
	return testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), settings)
}

// The test plays the aggregator, and makes room only after the broker has refused a message.
func TestAFullStreamHoldsAProducerBackAndLosesNothing(t *testing.T) {
	const lines = 1000
	corpus, ctx := corpusHolding(t, 4000), t.Context()
	replies, err := corpus.Conn().SubscribeSync("_INBOX.>")
	testbed.Must(t, err)
	var want, got strings.Builder
	finished := make(chan error, 1)
	go func() {
		publisher := feed.NewPublisher(ctx, corpus)
		for i := range lines {
			line := fmt.Sprintf(`{"text":"%d"}`, i)
			want.WriteString(line + "\n")
			_ = publisher.Add([]byte(line)) // Close returns the error.
		}
		_, err := publisher.Close()
		finished <- err
	}()

	var read uint64
	drain := func() {
		_, last, err := corpus.Docs.Extent(ctx)
		for ; err == nil && read < last; read++ {
			message, _, readErr := corpus.Docs.Message(ctx, read+1)
			got.Write(message.Data)
			err = readErr
		}
		testbed.Must(t, errors.Join(err, corpus.Docs.PurgeCommitted(ctx, store.Manifest{Tally: counts.Tally{AsOf: read}})))
	}
	refusals := 0
	testbed.Eventually(t, "the producer has finished", func() bool {
		for reply, err := replies.NextMsg(0); err == nil; reply, err = replies.NextMsg(0) {
			if strings.Contains(string(reply.Data), "maximum bytes exceeded") {
				refusals++
				drain()
			}
		}
		return len(finished) > 0
	})
	testbed.Must(t, <-finished)
	if drain(); got.String() != want.String() || refusals < 3 {
		t.Errorf("after %d refusals the stream gave %d bytes of %d, or in another order", refusals, got.Len(), want.Len())
	}
}

func TestALineThatCannotFitNamesTheSettingToRaise(t *testing.T) {
	publisher := feed.NewPublisher(t.Context(), corpusHolding(t, 100_000))
	for size, want := range map[int]string{99_000: "<nil>", 100_000: "--max-bytes", 1 << 20: "max_payload"} {
		if err := publisher.Fits(size); !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("a line of %d bytes gives %v, want %s", size, err, want)
		}
	}
	_, err := publisher.Close()
	testbed.Must(t, err)
}

func TestAMessageSentTwiceIsStoredOnce(t *testing.T) {
	corpus := corpusHolding(t, 100_000)
	for range 2 {
		if seq, err := corpus.Docs.Publish(t.Context(), "same", []byte(`{"text":""}`)); seq != 1 || err != nil {
			t.Errorf("got sequence %d, %v", seq, err)
		}
	}
}

func TestRetryRepeatsOnlyWhatMayPass(t *testing.T) {
	conn := testbed.Env(t, testbed.Broker(t)).Catalog.Conn()
	for failure, want := range map[error]int{
		nats.ErrTimeout: 3,
		fmt.Errorf("wrapped: %w", nats.ErrNoResponders): 3,
		schema.Errorf(schema.CodeUnavailable, "busy"):   3,
		schema.Errorf(schema.CodeBadRequest, "wrong"):   1,
		errors.New("unknown"):                           1,
	} {
		attempts := 0
		_, err := store.Retry(t.Context(), conn, func(context.Context) (int, error) {
			if attempts++; attempts < 3 {
				return 0, failure
			}
			return 0, nil
		})
		if attempts != want || (err == nil) != (want == 3) {
			t.Errorf("%v: %d attempts ended with %v", failure, attempts, err)
		}
	}
}

func TestRetryAbandonsAnAttemptWhoseConnectionBreaks(t *testing.T) {
	conn, attempts := testbed.Env(t, testbed.Broker(t)).Catalog.Conn(), 0
	_, err := store.Retry(t.Context(), conn, func(ctx context.Context) (int, error) {
		if attempts++; attempts > 1 {
			return 0, nil
		}
		testbed.Must(t, conn.ForceReconnect())
		<-ctx.Done()
		return 0, ctx.Err()
	})
	if err != nil || attempts != 2 {
		t.Errorf("%d attempts ended with %v", attempts, err)
	}
}

func TestRetryEndsWithTheCauseOfItsContext(t *testing.T) {
	ctx, cancel := context.WithCancelCause(t.Context())
	cause := errors.New("interrupted")
	_, err := store.Retry(ctx, testbed.Env(t, testbed.Broker(t)).Catalog.Conn(), func(context.Context) (int, error) {
		cancel(cause)
		return 0, nats.ErrTimeout
	})
	if !errors.Is(err, cause) {
		t.Errorf("got %v", err)
	}
}

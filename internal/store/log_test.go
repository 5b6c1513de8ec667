package store_test

import (
	"errors"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestOnlyOneWriterAppendsAtATail(t *testing.T) {
	ctx := t.Context()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news"))
	tail := func() *store.Tail {
		tail, err := corpus.Logs[schema.SubjectAlerts].Tail(ctx)
		testbed.Must(t, err)
		return tail
	}
	events := [][]byte{[]byte("a"), []byte("b")}

	heard, err := corpus.Conn().SubscribeSync(schema.Subject(corpus.Name(), schema.SubjectAlerts))
	testbed.Must(t, err)
	paused := tail()
	testbed.Must(t, corpus.Logs[schema.SubjectAlerts].Append(ctx, tail(), events, []byte("cursor")))
	if err := corpus.Logs[schema.SubjectAlerts].Append(ctx, paused, events, []byte("stale")); !errors.Is(err, store.ErrLeaseLost) {
		t.Errorf("a writer that was overtaken got %v", err)
	}
	testbed.Must(t, corpus.Conn().Flush())
	if count, _, _ := heard.Pending(); count != len(events) {
		t.Errorf("a subscriber heard %d events, want %d", count, len(events))
	}

	const rounds, writers = 20, 4
	for range rounds {
		var tails []*store.Tail
		for range writers {
			tails = append(tails, tail())
		}
		var racing errgroup.Group
		for _, tail := range tails {
			racing.Go(func() error {
				if err := corpus.Logs[schema.SubjectAlerts].Append(ctx, tail, events, []byte("cursor")); !errors.Is(err, store.ErrLeaseLost) {
					return err
				}
				return nil
			})
		}
		testbed.Must(t, racing.Wait())
	}
	stored, err := corpus.Logs[schema.SubjectAlerts].Last(ctx, 0)
	testbed.Must(t, err)
	if want := (1 + rounds) * len(events); len(stored) != want {
		t.Errorf("the log holds %q, want %d events", stored, want)
	}
}

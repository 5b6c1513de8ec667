package store_test

import (
	"errors"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"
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

func TestEachReturnsWhatTheLogDropsMeanwhile(t *testing.T) {
	ctx := t.Context()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news"))
	log := corpus.Logs[schema.SubjectAlerts]
	testbed.Must(t, log.Append(ctx, nil, slices.Repeat([][]byte{[]byte("event")}, 9), []byte("cursor")))
	js, err := jetstream.New(corpus.Conn())
	testbed.Must(t, err)
	stream, err := js.Stream(ctx, "FQ_news_"+corpus.Settings().Incarnation+"_ALERTS")
	testbed.Must(t, err)
	var read []uint64
	gaps, err := log.Each(ctx, 1, 10, func(at store.Position, _ []byte) {
		read = append(read, at.Seq)
		testbed.Must(t, stream.Purge(ctx, jetstream.WithPurgeSequence(min(at.Seq+4, 11))))
	})
	if testbed.Must(t, err); !slices.Equal(read, []uint64{1, 5, 9}) || !slices.Equal(gaps, []store.Gap{{After: 1, Through: 4}, {After: 5, Through: 8}, {After: 9, Through: 10}}) {
		t.Errorf("it read %v, with the gaps %v", read, gaps)
	}
}

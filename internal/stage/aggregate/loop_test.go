package aggregate

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// heldLoop is a running loop whose commits each wait to be let through.
type heldLoop struct {
	t        *testing.T
	corpus   *store.Corpus
	group    *errgroup.Group
	arrivals chan arrival
	// A commit sends on reached when it is about to write its manifest, and then takes its fate from outcome.
	reached chan struct{}
	outcome chan error
}

func startHeldLoop(t *testing.T) *heldLoop {
	ctx, cancel := context.WithCancel(t.Context())
	group, ctx := errgroup.WithContext(ctx)
	h := &heldLoop{
		t: t, corpus: testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "held")), group: group,
		arrivals: make(chan arrival), reached: make(chan struct{}, 8), outcome: make(chan error, 8),
	}
	a, err := takeOver(ctx, h.corpus, zerolog.Nop())
	testbed.Must(t, err)
	a.writer.BeforeStep = func(step string) error {
		if step != "manifest" {
			return nil
		}
		h.reached <- struct{}{}
		select {
		case err := <-h.outcome:
			return err
		case <-ctx.Done():
			return ctx.Err()
		}
	}
	group.Go(func() error { return newLoop(a, group, h.arrivals, func(uint64) {}).run(ctx) })
	t.Cleanup(func() { cancel(); _ = group.Wait() })
	return h
}

// send returns once the loop has taken a message of one document.
func (h *heldLoop) send(id int) { h.arrivals <- h.publish(id) }

func (h *heldLoop) publish(id int) arrival {
	seq, err := h.corpus.Docs.Publish(h.t.Context(), store.NewID(), fmt.Appendf(nil, `{"id":"%d","text":"%s"}`, id, strings.Repeat("oak ", id)))
	testbed.Must(h.t, err)
	raw, _, err := h.corpus.Docs.Message(h.t.Context(), seq)
	testbed.Must(h.t, err)
	counter, err := batch.NewCounter(h.corpus.Settings())
	testbed.Must(h.t, err)
	return arrival{counter.Count(raw), seq}
}

func TestCountingGoesOnDuringACommit(t *testing.T) {
	h := startHeldLoop(t)
	h.send(1)
	<-h.reached
	for id := 2; id <= 4; id++ {
		h.send(id)
	}
	if len(h.reached) > 0 {
		t.Fatal("a second commit began before the first had ended")
	}
	for _, want := range []struct{ asOf, tokens uint64 }{{1, 1}, {4, 1 + 2 + 3 + 4}} {
		h.outcome <- nil
		manifest, err := h.corpus.Counts.WaitFor(t.Context(), want.asOf)
		testbed.Must(t, err)
		if got := manifest.Tally; got.AsOf != want.asOf || got.Tokens != want.tokens {
			t.Errorf("a commit holds %d tokens as of %d, want %+v", got.Tokens, got.AsOf, want)
		}
	}
}

func TestCountingWaitsOnceItIsFarAheadOfACommit(t *testing.T) {
	h := startHeldLoop(t)
	h.send(1)
	<-h.reached
	large, next := h.publish(2), h.publish(3)
	large.batch.Messages[0].Lines[0].Preview = strings.Repeat("x", heldBytes)
	h.arrivals <- large
	go func() { h.arrivals <- next }()
	h.publish(4) // A loop that did not wait would take the third during this write.
	for asOf := range uint64(3) {
		h.outcome <- nil
		if manifest, err := h.corpus.Counts.WaitFor(t.Context(), asOf+1); err != nil || manifest.Tally.AsOf != asOf+1 {
			t.Fatalf("a commit is as of %d, %v; want %d", manifest.Tally.AsOf, err, asOf+1)
		}
	}
}

func TestStoppingFinishesAPurgeThatWasCutOff(t *testing.T) {
	h := &heldLoop{t: t, corpus: testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "cut"))}
	a, err := takeOver(t.Context(), h.corpus, zerolog.Nop())
	testbed.Must(t, err)
	a.writer.BeforeStep = func(step string) error { return map[string]error{"purge": errCrash}[step] }
	testbed.Must(t, a.offer(t.Context(), h.publish(1).batch))
	if err := a.store(t.Context(), a.seal(t.Context())); !errors.Is(err, errCrash) {
		t.Fatalf("the commit ended with %v", err)
	}
	ctx, stop := context.WithCancelCause(t.Context())
	stop(stage.ErrBrokerStopping)
	tidy(ctx, h.corpus, a.writer, zerolog.Nop())
	if first, _, err := h.corpus.Docs.Extent(t.Context()); err != nil || first != 2 {
		t.Errorf("the stream begins at %d, %v; want 2", first, err)
	}
}

func TestAFailedCommitStopsTheLoop(t *testing.T) {
	h := startHeldLoop(t)
	h.send(1)
	<-h.reached
	h.send(2)
	h.outcome <- errCrash
	if err := h.group.Wait(); !errors.Is(err, errCrash) || len(h.reached) > 0 {
		t.Errorf("the loop ended with %v, after %d more commits", err, len(h.reached))
	}
}

// Otherwise a command that only reads would load the whole corpus, and raise its epoch.
func TestABatchThatIsCountedAlreadyIsNoWork(t *testing.T) {
	h := startHeldLoop(t)
	h.outcome <- nil
	h.send(1)
	_, err := h.corpus.Counts.WaitFor(t.Context(), 1)
	testbed.Must(t, err)
	arrivals := make(chan arrival, 2)
	arrivals <- arrival{&batch.Batch{Messages: []batch.Message{{Seq: 1}}}, 7}
	arrivals <- arrival{&batch.Batch{Messages: []batch.Message{{Seq: 1}, {Seq: 2}}}, 8}
	if first, err := awaitWork(t.Context(), h.corpus, arrivals); err != nil || first.seq != 8 {
		t.Errorf("work began with batch %d and %v, want batch 8", first.seq, err)
	}
}

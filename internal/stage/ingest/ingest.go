// Package ingest is the stage that turns messages of documents into batches of
// counts. It keeps no state: any number of workers share a corpus.
package ingest

import (
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// Run ingests for every corpus until ctx ends.
func Run(ctx context.Context, env stage.Env) error {
	return stage.Run(ctx, env, "ingest", func(_ context.Context, corpus *store.Corpus) stage.Session {
		return func(ctx context.Context) error { return ingest(ctx, corpus) }
	})
}

func ingest(ctx context.Context, corpus *store.Corpus) error {
	counters, err := newCounterPool(corpus, cores.Count())
	if err != nil {
		return err
	}
	if err := corpus.Batches.Provision(ctx); err != nil {
		return err
	}
	ahead := newWindow(corpus)
	stop, err := corpus.Batches.OnApplied(ahead.advance)
	if err != nil {
		return err
	}
	defer stop()
	messages, err := corpus.Docs.Pull(ctx)
	if err != nil {
		return err
	}
	defer messages.Stop()

	group, ctx := errgroup.WithContext(ctx)
	group.Go(guard.Func(func() error {
		for {
			counter, err := counters.take(ctx)
			if err != nil {
				return err
			}
			raws, size, err := gather(ctx, messages, ahead.enough())
			if err != nil {
				return err
			}
			if err := ahead.admit(ctx, raws[0].Seq, raws[len(raws)-1].Seq, size); err != nil {
				return err
			}
			group.Go(guard.Func(func() error {
				defer counters.give(counter)
				metrics.Ingested.WithLabelValues(corpus.Name()).Add(float64(len(raws)))
				sent, err := publish(ctx, corpus, counter, raws)
				ahead.observe(size, sent)
				return err
			}))
		}
	}))
	return group.Wait()
}

// gather waits for one message, and adds those that are already on their way until it has enough bytes.
func gather(ctx context.Context, messages *store.Puller, enough int) (raws []batch.Raw, size int, err error) {
	const (
		messageBytes = 64 // What even an empty message takes in a batch.
		longestWait  = 20 * time.Millisecond
		nextWait     = time.Millisecond
	)
	var began time.Time
	for message, err := messages.Next(ctx); ; message, err = messages.NextWithin(ctx, nextWait) {
		if err != nil && len(raws) > 0 {
			return raws, size, nil // A lasting error comes again at the next call.
		}
		if err != nil {
			return nil, 0, err
		}
		meta, err := message.Metadata()
		if err != nil {
			return nil, 0, err
		}
		if len(raws) == 0 {
			began = time.Now()
		}
		raws = append(raws, batch.Raw{Seq: meta.Sequence.Stream, Arrival: meta.Timestamp, Data: message.Data(), Control: store.IsControl(message.Subject())})
		if size += messageBytes + len(message.Data()); size >= enough || time.Since(began) > longestWait {
			return raws, size, nil
		}
	}
}

// publish sends the messages' counts, in several batches if one would be too large.
func publish(ctx context.Context, corpus *store.Corpus, counter *batch.Counter, raws []batch.Raw) (sentBytes int, err error) {
	encoded, err := counter.Count(raws...).Encode()
	if err == nil && len(encoded) > corpus.Batches.MaxBytes() {
		if half := len(raws) / 2; half > 0 {
			first, err := publish(ctx, corpus, counter, raws[:half])
			if err != nil {
				return first, err
			}
			second, err := publish(ctx, corpus, counter, raws[half:])
			return first + second, err
		}
		encoded, err = counter.MarkerFor(raws[0].Seq).Encode()
	}
	if err != nil {
		return 0, err
	}
	return len(encoded), corpus.Batches.Publish(ctx, encoded)
}

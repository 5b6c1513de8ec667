package aggregate

import (
	"context"
	"fmt"
	"maps"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// aggregator applies a corpus's messages in stream order, each once, however
// their batches come. It has no timers: the loop decides when each step runs.
type aggregator struct {
	corpus  *store.Corpus
	log     zerolog.Logger
	writer  *store.Writer
	tables  *head.Tables
	counter *batch.Counter
	// waiting holds the messages that came before their turn, by sequence.
	waiting map[uint64]counted
	// sealed is the as_of of the last commit, which may still be under way.
	sealed uint64
	// rejections are those of the applied messages that are not yet listed.
	rejections []schema.Rejection
}

type counted struct {
	message    *batch.Message
	dictionary *head.Dictionary
}

// takeOver fences any other aggregator of the corpus, and goes on from the last commit.
func takeOver(ctx context.Context, corpus *store.Corpus, log zerolog.Logger) (*aggregator, error) {
	counter, err := batch.NewCounter(corpus.Settings())
	if err != nil {
		return nil, err
	}
	writer, checkpoint, err := corpus.Counts.Claim(ctx)
	if err != nil {
		return nil, err
	}
	writer.OnLostText = func(seq uint64) {
		log.Error().Uint64("message", seq).Msg("a message was removed from the stream before its text was stored")
	}
	tables, err := head.Resume(checkpoint, corpus.Settings().Counting)
	if err != nil {
		return nil, fmt.Errorf("corpus %q: %w", corpus.Name(), err)
	}
	return &aggregator{
		corpus: corpus, log: log, writer: writer, tables: tables, counter: counter,
		waiting: map[uint64]counted{}, sealed: tables.AsOf(),
	}, nil
}

// offer takes a batch, and applies every message whose turn has come.
func (a *aggregator) offer(ctx context.Context, b *batch.Batch) error {
	if b.Incarnation() != a.corpus.Settings().Incarnation {
		return nil
	}
	// A worker that has not heard of a reindex has still taken its messages, and no other will count them.
	dictionary, otherAnalyzer := head.NewDictionary(b), b.Origin != batch.Origin(a.corpus.Settings())
	for i := range b.Messages {
		if message := &b.Messages[i]; message.Seq > a.tables.AsOf() {
			if otherAnalyzer {
				message = &batch.Message{Seq: message.Seq, Kind: batch.Marker}
			}
			a.waiting[message.Seq] = counted{message, dictionary}
		}
	}
	return a.applyWaiting(ctx)
}

func (a *aggregator) applyWaiting(ctx context.Context) error {
	for {
		next, found := a.waiting[a.tables.AsOf()+1]
		if !found {
			return a.corpus.Batches.AnnounceApplied(a.tables.AsOf())
		}
		delete(a.waiting, next.message.Seq)
		if err := a.applyNext(ctx, next); err != nil {
			return err
		}
	}
}

func (a *aggregator) applyNext(ctx context.Context, next counted) error {
	if next.message.Kind != batch.Counted {
		return a.applyFromStream(ctx)
	}
	if a.tables.MayKeepLabels(next.message) { // A batch does not say which lines keep labels.
		raw, found, err := a.corpus.Docs.Message(ctx, next.message.Seq)
		if err != nil {
			return err
		}
		if found {
			next = a.count(raw)
		}
	}
	a.apply(ctx, next)
	return nil
}

func (a *aggregator) count(raw batch.Raw) counted {
	b := a.counter.Count(raw)
	return counted{&b.Messages[0], head.NewDictionary(b)}
}

func (a *aggregator) apply(ctx context.Context, next counted) {
	a.tables.Apply(next.message, next.dictionary)
	const heldRejections = 1024
	if a.rejections = append(a.rejections, next.message.Rejections...); len(a.rejections) >= heldRejections {
		a.listRejections(ctx)
	}
}

// listRejections publishes those of many messages at once, since each call waits for the broker.
func (a *aggregator) listRejections(ctx context.Context) {
	// A bad line must block nothing, and it is counted whether or not it is listed.
	if err := a.corpus.Rejected.Publish(ctx, a.rejections); err != nil && ctx.Err() == nil {
		a.log.Warn().Err(err).Uint64("through", a.tables.AsOf()).Msg("could not list rejected lines")
	}
	a.rejections = nil
}

// rescue applies the next message without its batch. The stream must have confirmed that message.
func (a *aggregator) rescue(ctx context.Context) error {
	metrics.Rescues.WithLabelValues(a.corpus.Name()).Inc()
	if err := a.applyFromStream(ctx); err != nil {
		return err
	}
	return a.applyWaiting(ctx)
}

func (a *aggregator) applyFromStream(ctx context.Context) error {
	seq := a.tables.AsOf() + 1
	raw, found, err := a.corpus.Docs.Message(ctx, seq)
	if err != nil {
		return err
	}
	if !found {
		return a.skipGap(ctx, seq)
	}
	if raw.Control {
		return a.tables.ApplyControl(seq, raw.Data)
	}
	a.apply(ctx, a.count(raw))
	return nil
}

// skipGap passes over a message that is gone from the stream, and those after it that are gone too.
func (a *aggregator) skipGap(ctx context.Context, seq uint64) error {
	manifest, err := a.corpus.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	if manifest.Tally.AsOf > a.sealed {
		return store.ErrDeposed // The successor has purged it.
	}
	first, last, err := a.corpus.Docs.Extent(ctx)
	if err != nil {
		return err
	}
	if seq > last {
		return fmt.Errorf("message %d is past the stream's end, %d", seq, last)
	}
	through := max(seq+1, first) - 1
	for held := range maps.Keys(a.waiting) {
		through = min(through, held-1) // Its batch is as good as the message.
	}
	a.log.Error().Uint64("from", seq).Uint64("through", through).Msg("messages were removed from the stream before they were counted")
	a.tables.SkipTo(through)
	return nil
}

// lastWaiting returns the highest sequence that waits for its turn, or 0.
func (a *aggregator) lastWaiting() (last uint64) {
	for seq := range a.waiting {
		last = max(last, seq)
	}
	return last
}

// seal begins a commit, and returns what is to be stored.
func (a *aggregator) seal(ctx context.Context) counts.Checkpoint {
	a.listRejections(ctx)
	a.sealed = a.tables.AsOf()
	return a.tables.Seal()
}

// shelve moves the stored segments from the heap to the cache, if they take more than this many bytes. No commit may be under way.
func (a *aggregator) shelve(ctx context.Context, aboveBytes int) error {
	twins, err := a.writer.Shelve(ctx, aboveBytes)
	if len(twins) > 0 {
		a.tables.Swap(twins)
	}
	return err
}

// store ends a commit. One call at a time may run beside the counting.
func (a *aggregator) store(ctx context.Context, checkpoint counts.Checkpoint) error {
	if err := a.writer.Commit(ctx, checkpoint); err != nil {
		return err
	}
	metrics.Commits.WithLabelValues(a.corpus.Name()).Inc()
	metrics.AsOf.WithLabelValues(a.corpus.Name()).Set(float64(checkpoint.Tally.AsOf))
	if a.writer.Reindexed() {
		return store.ErrReindexed // The tables are by the old analyzer. A successor loads the new counts.
	}
	return nil
}

package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// Batches is the counts stream, which carries term counts from the ingest workers to the aggregator.
type Batches struct {
	corpus *Corpus
	stream *stream
}

// MaxBytes returns the size of the largest batch that can be sent.
func (b Batches) MaxBytes() int { return min(b.corpus.MessageBytes(), countsBytes/8) }

// Provision makes the counts stream, which lives in memory, if a restart of the broker lost it.
func (b Batches) Provision(ctx context.Context) error {
	_, err := b.stream.info(ctx, "")
	if errors.Is(err, jetstream.ErrStreamNotFound) && b.corpus.isCurrent(ctx) {
		_, err = b.corpus.js.CreateStream(ctx, b.corpus.layout.countsConfig())
	}
	return explainLimit(err)
}

// Publish sends an encoded batch to the aggregator.
func (b Batches) Publish(ctx context.Context, encoded []byte) error {
	_, err := b.stream.publish(ctx, b.corpus.subject(subjectCounts), NewID(), encoded)
	return err
}

// Pull reads the counts stream from its start.
func (b Batches) Pull(ctx context.Context) (*Puller, error) {
	return pull(ctx, b.stream, jetstream.ConsumerConfig{InactiveThreshold: time.Minute}, b.MaxBytes()+headerBytes)
}

// Purge frees the counts stream up to and including this sequence of its own.
func (b Batches) Purge(ctx context.Context, through uint64) error {
	return b.stream.purgeThrough(ctx, through)
}

// AnnounceApplied tells the ingest workers how far the aggregator has come. It is only a hint.
func (b Batches) AnnounceApplied(seq uint64) error {
	return b.corpus.Conn().Publish(b.corpus.subject(subjectApplied), strconv.AppendUint([]byte(b.corpus.Settings().Incarnation+" "), seq, 10))
}

// OnApplied passes on what [Batches.AnnounceApplied] says, until stop is called.
func (b Batches) OnApplied(applied func(seq uint64)) (stop func(), err error) {
	return subscribe(b.corpus.Conn(), b.corpus.subject(subjectApplied), func(data []byte) {
		number, ours := strings.CutPrefix(string(data), b.corpus.Settings().Incarnation+" ")
		if seq, err := strconv.ParseUint(number, 10, 64); ours && err == nil {
			applied(seq)
		}
	})
}

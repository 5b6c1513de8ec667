package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// BatchBytes returns the size of the largest batch that can be sent.
func (c *Corpus) BatchBytes() int { return min(c.MessageBytes(), countsBytes/8) }

// ProvisionCounts makes the counts stream, which lives in memory, if a restart of the broker lost it.
func (c *Corpus) ProvisionCounts(ctx context.Context) error {
	_, err := c.counts.info(ctx, "")
	if errors.Is(err, jetstream.ErrStreamNotFound) && c.isCurrent(ctx) {
		_, err = c.js.CreateStream(ctx, c.countsConfig())
	}
	return err
}

// PublishBatch sends an encoded batch to the aggregator.
func (c *Corpus) PublishBatch(ctx context.Context, encoded []byte) error {
	_, err := c.counts.publish(ctx, c.subject(subjectCounts), NewID(), encoded)
	return err
}

// PullBatches reads the counts stream from its start.
func (c *Corpus) PullBatches(ctx context.Context) (*Puller, error) {
	return pull(ctx, c.counts, jetstream.ConsumerConfig{InactiveThreshold: time.Minute}, c.BatchBytes()+headerBytes)
}

// PurgeBatches frees the counts stream up to and including this sequence of its own.
func (c *Corpus) PurgeBatches(ctx context.Context, through uint64) error {
	return c.counts.purgeThrough(ctx, through)
}

// AnnounceApplied tells the ingest workers how far the aggregator has come. It is only a hint.
func (c *Corpus) AnnounceApplied(seq uint64) error {
	return c.Conn().Publish(c.subject(subjectApplied), strconv.AppendUint([]byte(c.Settings().Incarnation+" "), seq, 10))
}

// OnApplied passes on what [Corpus.AnnounceApplied] says, until stop is called.
func (c *Corpus) OnApplied(applied func(seq uint64)) (stop func(), err error) {
	return subscribe(c.Conn(), c.subject(subjectApplied), func(data []byte) {
		number, ours := strings.CutPrefix(string(data), c.Settings().Incarnation+" ")
		if seq, err := strconv.ParseUint(number, 10, 64); ours && err == nil {
			applied(seq)
		}
	})
}

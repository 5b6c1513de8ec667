package aggregate

import (
	"context"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// inbox reads and empties the counts stream. The aggregator can count without
// that stream, so no trouble with it may stop the aggregator or hold it up.
type inbox struct {
	corpus   *store.Corpus
	log      zerolog.Logger
	arrivals chan arrival
	used     chan uint64
}

// arrival is a batch, with its own sequence in the counts stream.
type arrival struct {
	batch *batch.Batch
	seq   uint64
}

// receive passes batches on until ctx ends.
func (i *inbox) receive(ctx context.Context) error {
	const pause = 500 * time.Millisecond
	for {
		err := i.pull(ctx)
		if !stage.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
		i.log.Debug().Err(err).Msg("reading the batches again")
	}
}

func (i *inbox) pull(ctx context.Context) error {
	if err := i.corpus.Batches.Provision(ctx); err != nil {
		return err
	}
	batches, err := i.corpus.Batches.Pull(ctx)
	if err != nil {
		return err
	}
	defer batches.Stop()
	for {
		message, err := batches.Next(ctx)
		if err != nil {
			return err
		}
		meta, err := message.Metadata()
		if err != nil {
			return err
		}
		decoded, err := batch.Decode(message.Data())
		if err != nil {
			i.log.Warn().Err(err).Msg("ignoring a batch; its messages will be read from the stream")
			continue
		}
		select {
		case i.arrivals <- arrival{decoded, meta.Sequence.Stream}:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

// free asks for the batches up to and including this sequence to be purged. It never blocks.
func (i *inbox) free(through uint64) {
	select {
	case <-i.used:
	default:
	}
	i.used <- through
}

func (i *inbox) purge(ctx context.Context) error {
	for {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case through := <-i.used:
			if err := i.corpus.Batches.Purge(ctx, through); err != nil && ctx.Err() == nil {
				i.log.Debug().Err(err).Msg("left used batches for the next purge")
			}
		}
	}
}

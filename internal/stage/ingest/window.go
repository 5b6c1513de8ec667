package ingest

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
)

// windowBytes is how much a worker may send beyond what the aggregator has applied.
// Further ahead, its batches would push unread ones out of the counts stream.
const windowBytes = 14 << 20

// window holds a worker back while the aggregator is behind or away.
type window struct {
	corpus   *store.Corpus
	applied  atomic.Uint64
	advanced chan struct{}
	// percent is the last batch's size against its messages', from which the next one's is estimated.
	percent atomic.Int64

	sent  []sentBatch
	bytes int
}

type sentBatch struct {
	last  uint64
	bytes int
}

func newWindow(corpus *store.Corpus) *window {
	w := &window{corpus: corpus, advanced: make(chan struct{}, 1)}
	w.percent.Store(100)
	return w
}

// observe may be called from any goroutine.
func (w *window) observe(messageBytes, batchBytes int) {
	const leastPercent, mostPercent = 25, 200
	w.percent.Store(min(max(100*int64(batchBytes)/int64(messageBytes), leastPercent), mostPercent))
}

// enough returns how many bytes of messages to gather for one batch. Each batch repeats the common terms, so
// larger ones cost less. The last message may double the bytes, and a batch that is too large is counted again.
func (w *window) enough() int {
	const fullBytes, percentOfLimit = 3800 << 10, 40
	return min(fullBytes, w.corpus.Batches.MaxBytes()*percentOfLimit/int(w.percent.Load()))
}

// advance may be called from any goroutine.
func (w *window) advance(seq uint64) {
	for old := w.applied.Load(); seq > old; old = w.applied.Load() {
		if w.applied.CompareAndSwap(old, seq) {
			stage.Signal(w.advanced)
		}
	}
}

// admit waits until there is room for a batch of the messages from first to last.
func (w *window) admit(ctx context.Context, first, last uint64, messageBytes int) error {
	const manifestPoll = 500 * time.Millisecond
	for {
		applied := w.applied.Load()
		for len(w.sent) > 0 && w.sent[0].last <= applied {
			w.bytes, w.sent = w.bytes-w.sent[0].bytes, w.sent[1:]
		}
		if w.bytes < windowBytes || first <= applied+1 {
			bytes := int(int64(messageBytes) * w.percent.Load() / 100)
			w.bytes, w.sent = w.bytes+bytes, append(w.sent, sentBatch{last, bytes})
			return nil
		}
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-w.advanced:
		case <-time.After(manifestPoll):
			manifest, err := w.corpus.Counts.Manifest(ctx)
			if err != nil {
				return err
			}
			w.advance(manifest.Tally.AsOf)
		}
	}
}

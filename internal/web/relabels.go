package web

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// relabelWait is how long a receipt waits for its relabels to be applied. Commits are a second apart at most, unless there is a backlog.
const relabelWait = 2 * time.Second

// relabelWatch tells a sender of relabels that named no document. Only the aggregator knows of those,
// so it compares the tallies of two commits. A failure to do so leaves the receipt as it is.
type relabelWatch struct {
	counts store.Counts
	// before is how many were unknown before the body's first relabel, or nil if it has none.
	before *uint64
}

func (w *relabelWatch) begin(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, relabelWait)
	defer cancel()
	if manifest, err := w.counts.Manifest(ctx); err == nil {
		w.before = &manifest.Tally.UnknownRelabels
	}
}

func (w *relabelWatch) report(ctx context.Context, receipt *schema.Receipt) {
	if w.before == nil {
		return
	}
	ctx, cancel := context.WithTimeout(ctx, relabelWait)
	defer cancel()
	after, err := w.counts.WaitFor(ctx, receipt.AsOf)
	if err != nil {
		return
	}
	unknown := after.Tally.UnknownRelabels - min(*w.before, after.Tally.UnknownRelabels)
	if receipt.UnknownRelabels = &unknown; unknown > 0 {
		receipt.LastUnknownRelabel = after.Tally.LastUnknownRelabel
	}
}

package aggregate

import (
	"errors"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// This file is the part of the central test's world that reindexes.

// askToReindex seldom interrupts a reindex that is under way. It also lets the ingest worker hear of the last, which it may be long in doing.
func (w *world) askToReindex() {
	var err error
	if w.random.IntN(3) == 0 {
		w.counter, err = batch.NewCounter(w.corpus.Settings())
		testbed.Must(w.t, err)
	}
	manifest, err := w.corpus.Counts.Manifest(w.t.Context())
	testbed.Must(w.t, err)
	if manifest.Reindexing == nil || w.random.IntN(8) == 0 {
		w.reindex()
	} else {
		w.holdLease()
	}
}

// reindex asks to fold case if the corpus does not, and otherwise to stop.
func (w *world) reindex() {
	settings := w.corpus.Settings()
	if !settings.Counting.KeepText {
		return
	}
	analyzer, err := analysis.Changed(settings.Analyzer, testbed.Folding(settings.Analyzer.Tokenizer == schema.TokenizerWhitespace))
	testbed.Must(w.t, err)
	request := &counts.Reindex{ID: store.NewID(), From: settings.ReindexedAt, Analyzer: analyzer, Phrases: w.random.IntN(2) == 0}
	if w.lease != nil {
		w.lease.Release(w.t.Context())
	}
	w.lease = w.corpus.Lease("reindex", request.ID)
	w.holdLease()
	seq, err := w.corpus.Docs.PublishControl(w.t.Context(), request.ID, head.Control{Version: 1, Reindex: request})
	testbed.Must(w.t, err)
	w.confirmed(seq, nil)
}

func (w *world) holdLease() {
	_, err := w.lease.Hold(w.t.Context())
	testbed.Must(w.t, err)
}

// followStore takes note of what an aggregator may have done: published a message to switch at, and switched.
func (w *world) followStore() {
	ctx := w.t.Context()
	_, last, err := w.corpus.Docs.Extent(ctx)
	testbed.Must(w.t, err)
	for seq := uint64(len(w.messages)) + 1; seq <= last; seq++ {
		w.confirmed(seq, nil)
	}
	manifest, err := w.corpus.Counts.Manifest(ctx)
	testbed.Must(w.t, err)
	if w.corpus.CheckAnalysis(manifest) == nil {
		return
	}
	if _, err := w.reader.Snapshot(ctx, store.NeedTerms); !errors.Is(err, store.ErrReindexed) {
		w.t.Fatalf("a reader with the old analyzer went on to the new counts, with the result: %v", err)
	}
	if _, _, err := w.corpus.Counts.Claim(ctx); !errors.Is(err, store.ErrReindexed) {
		w.t.Fatalf("an aggregator with the old analyzer took the new counts over, with the result: %v", err)
	}
	w.corpus, err = w.catalog.Open(ctx, w.corpus.Name())
	testbed.Must(w.t, err)
	at, fold := w.corpus.Settings().ReindexedAt, w.corpus.Settings().Analyzer.Tokenizer == schema.TokenizerUnicode
	if at <= w.asOf {
		w.t.Fatalf("the switch is as of %d, and old counts were seen as of %d", at, w.asOf)
	}
	w.messages[at-1] = append(w.messages[at-1], testbed.Edit{Fold: &fold})
	w.reader, w.phrases, w.reindexes = store.NewReader(w.corpus), phrases.Table{}, w.reindexes+1
}

// commitAll counts every message and commits, with no fault.
func (w *world) commitAll() {
	for w.active.tables.AsOf() < uint64(len(w.messages)) {
		w.rescue()
	}
	if err := w.active.commit(w.t.Context()); errors.Is(err, store.ErrReindexed) {
		w.restart()
	} else {
		testbed.Must(w.t, err)
	}
	w.followStore()
}

// finishReindex sees one more through, so that every history of a corpus with text has a switch.
func (w *world) finishReindex() {
	const mostCommits = 50
	w.commitAll()
	w.reindex()
	for commits, before := 0, w.reindexes; w.reindexes == before && w.corpus.Settings().Counting.KeepText; commits++ {
		if w.commitAll(); commits == mostCommits {
			w.t.Fatalf("a reindex has not ended after %d commits", commits)
		}
		w.holdLease()
	}
}

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
)

const (
	// A commit spends rebuildTime on a re-analysis. To outrun a feed it spends more, but never so long that it seems to have stalled.
	rebuildTime, longestRebuildTime = 400 * time.Millisecond, StallLimit / 4
	// One core analyzes this many documents at a time, or fewer if they had this many tokens before.
	shareDocuments, shareTokens = 4096, 200_000
)

// Reindexing is a re-analysis that is under way, or that has failed.
type Reindexing struct {
	// Request is the ID of its request.
	Request string `json:"request"`
	// Documents counts the live documents that are analyzed, and Segments names the objects that hold their new counts.
	Documents uint64   `json:"documents"`
	Segments  []string `json:"segments,omitempty"`
	Failure   string   `json:"failure,omitzero"`
}

// rebuilder is a writer's re-analysis of every kept text, over as many commits as that takes.
//
// Each commit stores some more of the new segments, which no reader uses. The one that catches up names them in place
// of the old, and is this writer's last. A successor does not resume a re-analysis. Whoever wants it asks again.
type rebuilder struct {
	request  counts.Reindex
	tables   *head.Rebuild
	texts    *Reader
	counters []*batch.Counter // one for each core
	// prompted says that the docs stream has been given a message to switch at.
	prompted bool
}

// cannotReindex is a failure that ends a re-analysis, but not its writer.
type cannotReindex struct{ error }

// reindex does a commit's part of a re-analysis, and notes that in the next manifest, which must have its texts.
// It returns what to commit: the checkpoint, or at the end its counts by the new analyzer.
func (w *Writer) reindex(ctx context.Context, checkpoint counts.Checkpoint, next *Manifest, names map[piece]string) (counts.Checkpoint, error) {
	var err error
	// The work begins only once its request is committed, so that one that fails is not replayed by every successor.
	if request := checkpoint.Reindex; request != nil && request.From == w.manifest.reindexedAt() {
		next.Reindexing = &Reindexing{Request: request.ID}
		w.rebuilder, err = newRebuilder(w.corpus, *request)
	} else if w.rebuilder != nil {
		checkpoint, err = w.rebuild(ctx, checkpoint, next, names)
	}
	if failure, isFinal := errors.AsType[cannotReindex](err); isFinal {
		w.rebuilder, next.Reindexing, err = nil, &Reindexing{Request: next.Reindexing.Request, Failure: failure.Error()}, nil
	}
	return checkpoint, err
}

func newRebuilder(corpus *Corpus, request counts.Reindex) (*rebuilder, error) {
	r := &rebuilder{request: request, tables: head.NewRebuild(), texts: NewReader(corpus)}
	for range cores.Count() {
		counter, err := batch.NewCounter(r.analysis(0).over(corpus.Settings()))
		if err != nil {
			return nil, cannotReindex{err}
		}
		r.counters = append(r.counters, counter)
	}
	return r, nil
}

func (r *rebuilder) analysis(asOf uint64) *Analysis {
	return &Analysis{AsOf: asOf, Request: r.request.ID, Analyzer: r.request.Analyzer, Phrases: r.request.Phrases}
}

func (w *Writer) rebuild(ctx context.Context, checkpoint counts.Checkpoint, next *Manifest, names map[piece]string) (counts.Checkpoint, error) {
	r := w.rebuilder
	if asker, _, err := w.corpus.Lease(reindexWork, "").cell.read(ctx); ignoreMissing(err) != nil {
		return checkpoint, err
	} else if string(asker) != r.request.ID { // Whoever asked has been stopped.
		w.rebuilder, next.Reindexing = nil, nil
		return checkpoint, nil
	}
	r.tables.Follow(checkpoint.Documents)
	r.texts.keepTexts(next.Texts)
	// Doing twice as many documents as have come makes it gain on any feed.
	caughtUp, err := r.advance(ctx, next.Texts, 2*int(next.Tally.NextRow-w.manifest.Tally.NextRow), w.RebuildDocuments)
	if err != nil {
		return checkpoint, err
	}
	segments := r.tables.Seal(checkpoint.Rewrite != 0)
	// The switch needs an as_of of its own, so that one as_of never stands for two sets of counts.
	if caughtUp && next.Tally.AsOf > w.manifest.Tally.AsOf {
		checkpoint = r.tables.Finish(checkpoint)
		w.rebuilder, next.Reindexing, next.Analysis, next.Tally = nil, nil, r.analysis(next.Tally.AsOf), checkpoint.Tally
		return checkpoint, nil
	}
	if r.prompted = r.prompted && next.Tally.AsOf == w.manifest.Tally.AsOf; caughtUp && !r.prompted {
		_, err := w.corpus.Docs.PublishControl(ctx, NewID(), head.Control{Version: head.ControlVersion})
		if r.prompted = true; err != nil && !errors.Is(err, ErrFull) { // A full stream has messages enough.
			return checkpoint, err
		}
	}
	next.Reindexing = &Reindexing{Request: r.request.ID, Documents: r.tables.Documents()}
	next.Reindexing.Segments, err = putAll(ctx, w, kindSegment, segments, names)
	return checkpoint, err
}

// advance analyzes at least this many documents, and more while there is time. If exactly is not 0, it does that many instead.
func (r *rebuilder) advance(ctx context.Context, texts counts.TextIndex, atLeast, exactly int) (caughtUp bool, err error) {
	cores := len(r.counters)
	for began, done := time.Now(), 0; ; {
		refs := r.tables.Next(cmp.Or(exactly, cores*shareDocuments), uint64(cores)*shareTokens)
		spent := time.Since(began)
		if len(refs) == 0 || done > 0 && (exactly > 0 || done >= atLeast && spent > rebuildTime || spent > longestRebuildTime) {
			return len(refs) == 0, nil
		}
		// A relabel moves a document away from its text. In this order no block of texts is unpacked twice.
		slices.SortFunc(refs, func(a, b counts.Ref) int { return cmp.Compare(a.Written(), b.Written()) })
		shares := slices.Collect(slices.Chunk(refs, (len(refs)+cores-1)/cores))
		parts := make([]head.Analyzed, len(shares))
		group, ctx := errgroup.WithContext(ctx)
		for i, share := range shares {
			group.Go(guard.Func(func() (err error) {
				parts[i].Refs = share
				parts[i].Batch, err = analyzeKept(ctx, r.counters[i], r.texts.Texts(&counts.Snapshot{Texts: texts}), share)
				return err
			}))
		}
		if err := group.Wait(); err != nil {
			return false, err
		}
		r.tables.Add(parts)
		done += len(refs)
	}
}

// analyzeKept returns the batch of some documents' texts.
func analyzeKept(ctx context.Context, counter *batch.Counter, texts *Texts, refs []counts.Ref) (*batch.Batch, error) {
	var readErr error
	analyzed, err := counter.CountKept(func(yield func(document.Line) bool) {
		for _, ref := range refs {
			text, found, err := texts.Find(ctx, ref)
			if readErr = cmp.Or(err, context.Cause(ctx)); readErr == nil && !found {
				readErr = cannotReindex{fmt.Errorf("the text of document %q is lost: feed it again or delete it, "+
					"and likewise any other to which `fqstream export documents` gives a null text", ref.ID())}
			}
			if readErr != nil || !yield(document.Line{Op: document.Put, ID: ref.ID(), Labels: ref.Labels(nil), Title: text.Title, Text: text.Body}) {
				return
			}
		}
	})
	if Permanent(readErr) { // The old counts are still sound, so the writer goes on with them.
		err = readErr
	}
	if err != nil {
		return nil, cannotReindex{err}
	}
	return analyzed, readErr
}

// Reindexed reports whether this writer has switched the corpus to a new analysis, after which it can commit no more. No commit may be under way.
func (w *Writer) Reindexed() bool { return w.corpus.CheckAnalysis(w.manifest) != nil }

// finishSwitch follows the commit that ends a re-analysis. It deletes the old counts at
// once: no reader can go on from them, and no successor comes until there is more to count.
func (w *Writer) finishSwitch(ctx context.Context) error {
	if err := w.step("catalog"); err != nil {
		return err
	}
	if err := w.corpus.followAnalysis(ctx, w.manifest); err != nil {
		return err
	}
	return w.Collect(ctx, 0)
}

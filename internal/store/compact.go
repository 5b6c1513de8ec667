package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/schema"
)

// compaction is a writer's rewriting of every segment and text, over as many commits as that takes.
//
// Deleting an object does not take its bytes off the broker's disk: a file goes only with the last of its
// messages. So everything live is stored again behind some padding, and the stream is then purged up to there.
// A successor does not resume a compaction. Whoever wants it asks again.
type compaction struct {
	// asked is the sequence of the control record.
	asked uint64
	// lastOld is a name that sorts after those of all the older objects, and padEnd is the padding's last sequence.
	lastOld string
	padEnd  uint64
	// removedSince is [Manifest.RemovedSince], for the removals that came too late for this compaction.
	removedSince int64
	purged       bool
}

// predates reports whether an object has yet to be rewritten. With no compaction, none has.
func (c *compaction) predates(name string) bool { return c != nil && byWriting(name, c.lastOld) <= 0 }

// Unfinished reports whether a commit has work to do even with no new message. No commit may be under way.
func (w *Writer) Unfinished() bool {
	from, to := w.manifest.Texts.PlanMerge()
	return from < to || w.manifest.Busy()
}

// planCompaction begins or ends a compaction, and notes that in the next manifest.
func (w *Writer) planCompaction(ctx context.Context, checkpoint counts.Checkpoint, next *Manifest) error {
	if len(checkpoint.Texts.Removed) > 0 {
		now := time.Now().UnixMilli()
		if next.RemovedSince == 0 {
			next.RemovedSince = now
		}
		if w.compaction != nil && w.compaction.removedSince == 0 {
			w.compaction.removedSince = now
		}
	}
	if done := w.compaction; done != nil && done.purged {
		if next.Compacted, next.RemovedSince, w.compaction = done.asked, done.removedSince, nil; next.Compacting == done.asked {
			next.Compacting = 0
		}
	}
	if next.Compacting = max(next.Compacting, checkpoint.Compact); checkpoint.Rewrite == 0 {
		return nil
	}
	if err := w.step("pad"); err != nil {
		return err
	}
	padEnd, err := w.corpus.segments.pad(ctx)
	if err != nil {
		return fmt.Errorf("begin to compact: %w", err)
	}
	w.compaction = &compaction{asked: checkpoint.Rewrite, lastOld: objectName(w.manifest.Epoch, w.objects, ""), padEnd: padEnd}
	return nil
}

// markOldSegments forgets that some of the older segments are stored, so that this commit stores them again.
func (w *Writer) markOldSegments() {
	spent := 0
	for p, name := range w.names {
		if segment, isSegment := p.(*counts.Segment); isSegment && w.compaction.predates(name) && spent < rewriteBytes {
			spent += segment.Bytes()
			delete(w.names, p)
		}
	}
}

// advanceCompaction follows a commit. It deletes what that replaced at once, so that
// the corpus is never stored twice over, and purges the stream when nothing older is needed.
func (w *Writer) advanceCompaction(ctx context.Context, replaced []string) error {
	if err := w.step("collect"); err != nil {
		return err
	}
	for _, name := range replaced {
		if err := w.corpus.Counts.bucketOf(name).remove(ctx, name); err != nil {
			return err
		}
	}
	if slices.ContainsFunc(w.manifest.kept(), func(name string) bool {
		return w.corpus.Counts.bucketOf(name) == w.corpus.segments && w.compaction.predates(name)
	}) {
		return nil
	}
	// This is safe even for a writer that has just been deposed: its successor went on from this manifest.
	w.compaction.purged = true
	return w.corpus.segments.stream.purgeThrough(ctx, w.compaction.padEnd)
}

// pad appends more zeros than one of the broker's files holds, so that what follows shares
// no file with what came before. It returns their last sequence. They belong to no object.
func (b *Bucket) pad(ctx context.Context) (seq uint64, err error) {
	const fileBytes = 8 << 20
	padding := cell{b.stream, b.chunkSubject(NewID())}
	zeros := make([]byte, min(1<<20, int(b.stream.js.Conn().MaxPayload())-headerBytes))
	for size := 0; size <= fileBytes && err == nil; size += len(zeros) {
		seq, err = padding.swap(ctx, seq, zeros)
	}
	return seq, err
}

// AskToCompact has the aggregator begin a compaction, and returns the sequence of the request.
func (c Counts) AskToCompact(ctx context.Context) (uint64, error) {
	return c.ask(ctx, head.Control{Compact: true})
}

// ask publishes a request to the aggregator, and returns its sequence.
func (c Counts) ask(ctx context.Context, control head.Control) (uint64, error) {
	id := NewID()
	control.Version = head.ControlVersion
	return Retry(ctx, c.corpus.Conn(), func(ctx context.Context) (uint64, error) { return c.corpus.Docs.PublishControl(ctx, id, control) })
}

// Compact returns when the store holds no text or preview of a document that was removed before the call.
func (c Counts) Compact(ctx context.Context) (Manifest, error) {
	const attempts = 3
	for range attempts {
		asked, err := c.AskToCompact(ctx)
		if err != nil {
			return Manifest{}, err
		}
		manifest, err := c.awaitWork(ctx, asked, "compacting", func(m Manifest) bool { return m.Compacted < asked && m.Compacting >= asked })
		if err != nil || manifest.Compacted >= asked {
			return manifest, err
		}
	}
	return Manifest{}, errors.New("the aggregator did not finish compacting: see its log, and upgrade it if it is of an earlier release")
}

// awaitWork returns the first manifest in which the work that a message asked for has ended or been given up.
func (c Counts) awaitWork(ctx context.Context, asked uint64, work string, underWay func(Manifest) bool) (Manifest, error) {
	const poll = 50 * time.Millisecond
	manifest, err := c.Committed(ctx, asked)
	disk := diskWatch{conn: c.corpus.Conn()}
	for commit, since := manifest.Commit, time.Now(); err == nil && underWay(manifest); {
		if manifest.Commit != commit {
			commit, since = manifest.Commit, time.Now()
		}
		if disk.stopsCommits(ctx, since) {
			return Manifest{}, fmt.Errorf("%w; %s needs room for a second copy of the counts, and 64 MiB more", disk.full, work)
		}
		if time.Since(since) > StallLimit {
			return Manifest{}, schema.Errorf(schema.CodeStalled,
				"%s corpus %q has stood still for %s: check that an aggregator is running, and ask again", work, c.corpus.Name(), StallLimit)
		}
		select {
		case <-ctx.Done():
			return Manifest{}, context.Cause(ctx)
		case <-time.After(poll):
		}
		manifest, err = Retry(ctx, c.corpus.Conn(), c.Manifest)
	}
	return manifest, err
}

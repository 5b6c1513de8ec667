package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/schema"
)

// ErrDeposed means that another writer has raised the epoch. The writer that gets it must stop.
var ErrDeposed = errors.New("another aggregator has taken over")

// Writer commits a corpus's counts. After any error it must be dropped, and a new one claimed.
type Writer struct {
	// BeforeStep, if set, is called before each write that a commit makes, and can abort it.
	// Tests use it to crash or depose a writer at every point.
	BeforeStep func(step string) error
	// OnLostText, if set, hears of each message that left the docs stream after it was counted and before its text was stored.
	OnLostText func(seq uint64)
	// RebuildDocuments, if set, is how many documents a commit analyzes again. Tests use it to draw a re-analysis out.
	RebuildDocuments int

	corpus   *Corpus
	manifest Manifest
	names    map[piece]string
	objects  int
	// alterations is what the cache had counted before the segments were loaded.
	alterations int
	// compaction is nil unless one is under way.
	compaction *compaction
	// rebuilder is nil unless a re-analysis is under way.
	rebuilder *rebuilder

	// collecting lets one call of Collect run at a time.
	collecting sync.Mutex
	retiredMu  sync.Mutex
	retired    []retiredObject
}

// piece is a segment or a term part.
type piece interface{ Encode() ([]byte, error) }

type retiredObject struct {
	name string
	at   time.Time
}

// Current is [Health.Guard] for a caller that is to count with this handle's analyzer.
func (c Counts) Current(ctx context.Context) (Manifest, error) {
	manifest, err := c.corpus.Health.Guard(ctx)
	if err != nil {
		return Manifest{}, err
	}
	return manifest, cmp.Or(c.corpus.followAnalysis(ctx, manifest), c.corpus.CheckAnalysis(manifest))
}

// Claim raises the epoch, which fences every earlier writer, and loads the committed counts.
func (c Counts) Claim(ctx context.Context) (*Writer, counts.Checkpoint, error) {
	w := &Writer{corpus: c.corpus, alterations: c.corpus.cache().Alterations()}
	for claimed := false; !claimed; {
		var err error
		if w.manifest, err = c.Current(ctx); err != nil {
			return nil, counts.Checkpoint{}, err
		}
		next := w.manifest
		next.Epoch, next.Writer, next.Compacting, next.Reindexing = next.Epoch+1, NewID(), 0, nil
		if err = w.swap(ctx, next); err != nil && !errors.Is(err, ErrDeposed) {
			return nil, counts.Checkpoint{}, err
		}
		claimed = err == nil
	}
	parts, err := loadAll(ctx, w.manifest.TermParts, c.corpus.termPart)
	if err != nil {
		return nil, counts.Checkpoint{}, err
	}
	segments, err := loadAll(ctx, w.manifest.Segments, c.corpus.segment)
	if err != nil {
		return nil, counts.Checkpoint{}, err
	}
	w.names = map[piece]string{}
	for i, part := range parts {
		w.names[part] = w.manifest.TermParts[i]
	}
	for i, segment := range segments {
		w.names[segment] = w.manifest.Segments[i]
	}
	return w, counts.Checkpoint{Tally: w.manifest.Tally, TermParts: parts, Segments: segments}, w.retireInherited(ctx)
}

// swap replaces the manifest, if it is still the one that this writer last saw.
func (w *Writer) swap(ctx context.Context, next Manifest) error {
	next.Version = schema.ManifestVersion
	data, err := json.Marshal(next)
	if err != nil {
		return err
	}
	if next.revision, err = w.corpus.Counts.cell().swap(ctx, w.manifest.revision, data); err == nil {
		w.manifest = next
		return nil
	}
	// A write whose reply was lost may have succeeded.
	stored, readErr := w.corpus.Counts.read(ctx)
	switch {
	case readErr == nil && stored.Writer == next.Writer && stored.Commit == next.Commit:
		w.manifest = stored
		return nil
	case errors.Is(err, errConflict):
		return ErrDeposed
	}
	return fmt.Errorf("write the manifest: %w", err)
}

// Commit stores the checkpoint's new texts and pieces, then its manifest and a spare of that, and then
// frees the messages that it includes. Only the manifest's write changes what readers see.
func (w *Writer) Commit(ctx context.Context, checkpoint counts.Checkpoint) error {
	if w.Reindexed() {
		return ErrReindexed
	}
	next, names := w.manifest, map[piece]string{}
	next.Commit, next.Tally = next.Commit+1, checkpoint.Tally
	err := w.planCompaction(ctx, checkpoint, &next)
	if err != nil {
		return err
	}
	w.markOldSegments()
	if next.Texts, err = w.putTexts(ctx, checkpoint); err != nil {
		return w.orDeposed(ctx, err)
	}
	if checkpoint, err = w.reindex(ctx, checkpoint, &next, names); err != nil {
		return w.orDeposed(ctx, err)
	}
	if next.TermParts, err = putAll(ctx, w, kindTerms, checkpoint.TermParts, names); err != nil {
		return err
	}
	if next.Segments, err = putAll(ctx, w, kindSegment, checkpoint.Segments, names); err != nil {
		return err
	}
	next.Described = w.describe(next.Segments, checkpoint.Segments)
	replaced := without(w.manifest.kept(), next.kept())
	next.History = next.History.with(next.Tally.AsOf, time.Now())
	if w.corpus.cache().Alterations() != w.alterations {
		return cache.ErrAltered
	}
	if next.Analysis != w.manifest.Analysis { // The switch ends this writer's own session, which must not cut the commit short.
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), StallLimit)
		defer cancel()
	}
	if err := w.step("manifest"); err != nil {
		return err
	}
	if err := w.swap(ctx, next); err != nil {
		return err
	}
	for _, name := range replaced {
		w.retire(name)
	}
	w.names = names
	if err := w.corpus.Conn().Publish(w.corpus.subject(subjectCommitted), nil); err != nil {
		return err
	}
	if err := w.step("purge"); err != nil {
		return err
	}
	if err := w.corpus.Counts.Settle(ctx, w.manifest); err != nil {
		return err
	}
	switch {
	case w.Reindexed():
		return w.finishSwitch(ctx)
	case w.compaction == nil:
		return nil
	}
	return w.advanceCompaction(ctx, replaced)
}

// without returns the names that are not among others. It overwrites names.
func without(names, others []string) []string {
	known := make(map[string]bool, len(others))
	for _, name := range others {
		known[name] = true
	}
	return slices.DeleteFunc(names, func(name string) bool { return known[name] })
}

// orDeposed returns err, unless another writer has taken over. That one may have deleted what this one was reading.
func (w *Writer) orDeposed(ctx context.Context, err error) error {
	stored, readErr := w.corpus.Counts.read(ctx)
	if readErr == nil && stored.Writer != w.manifest.Writer {
		return ErrDeposed
	}
	return cmp.Or(err, readErr)
}

// describe returns the manifest's entries for segments with these names.
func (w *Writer) describe(names []string, segments []*counts.Segment) map[string]counts.SegmentEntry {
	described := make(map[string]counts.SegmentEntry, len(names))
	for i, name := range names {
		entry, known := w.manifest.Described[name]
		if !known {
			entry = segments[i].Entry()
		}
		described[name] = entry
	}
	return described
}

// The kinds of object, which end their names.
const (
	kindTerms   = "terms"
	kindSegment = "segment"
	kindText    = "text"
)

// putAll stores the pieces that are new, and returns the names of all.
func putAll[P piece](ctx context.Context, w *Writer, kind string, pieces []P, names map[piece]string) ([]string, error) {
	list := make([]string, len(pieces))
	for i, p := range pieces {
		name, stored := w.names[p]
		if !stored {
			data, err := p.Encode()
			if err == nil {
				name, err = w.put(ctx, kind, data)
			}
			if err != nil {
				return nil, err
			}
		}
		list[i], names[p] = name, name
	}
	return list, nil
}

// put stores an object under a fresh name.
func (w *Writer) put(ctx context.Context, kind string, data []byte) (name string, err error) {
	w.objects++
	name = objectName(w.manifest.Epoch, w.objects, kind)
	if err = w.step(kind); err == nil {
		err = w.corpus.Counts.bucketOf(name).put(ctx, name, data)
	}
	if err != nil {
		return "", fmt.Errorf("store %s: %w", name, err)
	}
	return name, nil
}

func (w *Writer) step(name string) error {
	if w.BeforeStep == nil {
		return nil
	}
	return w.BeforeStep(name)
}

// retireInherited retires what earlier writers left. No later manifest can name
// an object of a lower epoch that this one does not.
func (w *Writer) retireInherited(ctx context.Context) error {
	stored, err := w.corpus.Counts.objects(ctx)
	if err != nil {
		return err
	}
	// Texts are not loaded, so this is where the loss of one shows.
	if lost := without(w.manifest.Objects(), stored); len(lost) > 0 {
		return w.orDeposed(ctx, w.corpus.missing(lost[0]))
	}
	for _, name := range without(stored, w.manifest.Objects()) {
		if epoch, _ := objectNumber(name); epoch < w.manifest.Epoch {
			w.retire(name)
		}
	}
	return nil
}

func (w *Writer) retire(name string) {
	w.retiredMu.Lock()
	defer w.retiredMu.Unlock()
	w.retired = append(w.retired, retiredObject{name, time.Now()})
}

// Collect deletes the objects that were retired at least grace ago, by when readers of the
// manifests that named them should have moved on. It may run beside the commits.
func (w *Writer) Collect(ctx context.Context, grace time.Duration) error {
	w.collecting.Lock()
	defer w.collecting.Unlock()
	w.retiredMu.Lock()
	retired := w.retired
	w.retiredMu.Unlock()
	for _, object := range retired {
		if time.Since(object.at) < grace {
			break
		}
		if err := w.step("collect"); err != nil {
			return err
		}
		if err := w.corpus.Counts.bucketOf(object.name).remove(ctx, object.name); err != nil {
			return err
		}
		w.retiredMu.Lock()
		w.retired = w.retired[1:]
		w.retiredMu.Unlock()
	}
	return nil
}

// CollectOrphans deletes the chunks of puts that were interrupted at least minAge ago.
func (w *Writer) CollectOrphans(ctx context.Context, minAge time.Duration) error {
	// The chunks of an object that has lost its description would look like those.
	manifest, err := w.corpus.Counts.Manifest(ctx)
	stored, listErr := w.corpus.Counts.objects(ctx)
	if err = cmp.Or(err, listErr); err != nil || slices.ContainsFunc(manifest.Objects(), func(name string) bool { return !slices.Contains(stored, name) }) {
		return err
	}
	return errors.Join(w.corpus.segments.removeOrphanChunks(ctx, minAge), w.corpus.terms.removeOrphanChunks(ctx, minAge))
}

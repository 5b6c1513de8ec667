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
	"github.com/fqstream/fqstream/schema"
)

// ErrDeposed means that another writer has raised the epoch. The writer that gets it must stop.
var ErrDeposed = errors.New("another aggregator has taken over")

// Writer commits a corpus's counts. After any error it must be dropped, and a new one claimed.
type Writer struct {
	// BeforeStep, if set, is called before each write that a commit makes, and can abort it.
	// Tests use it to crash or depose a writer at every point.
	BeforeStep func(step string) error

	corpus   *Corpus
	manifest Manifest
	names    map[piece]string
	objects  int

	retiredMu sync.Mutex
	retired   []retiredObject
}

// piece is a segment or a term part.
type piece interface{ Encode() ([]byte, error) }

type retiredObject struct {
	name string
	at   time.Time
}

// Claim raises the epoch, which fences every earlier writer, and loads the committed counts.
func (c Counts) Claim(ctx context.Context) (*Writer, counts.Checkpoint, error) {
	w := &Writer{corpus: c.corpus}
	for claimed := false; !claimed; {
		var err error
		if w.manifest, err = c.corpus.Health.Guard(ctx); err != nil {
			return nil, counts.Checkpoint{}, err
		}
		next := w.manifest
		next.Epoch, next.Writer = next.Epoch+1, NewID()
		if err = w.swap(ctx, next); err != nil && !errors.Is(err, ErrDeposed) {
			return nil, counts.Checkpoint{}, err
		}
		claimed = err == nil
	}
	parts, err := loadAll(ctx, c.corpus, w.manifest.TermParts, counts.DecodeTermPart)
	if err != nil {
		return nil, counts.Checkpoint{}, err
	}
	segments, err := loadAll(ctx, c.corpus, w.manifest.Segments, counts.DecodeSegment)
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

// Commit stores the checkpoint's new pieces, then its manifest and a spare of that, and then
// frees the messages that it includes. Only the manifest's write changes what readers see.
func (w *Writer) Commit(ctx context.Context, checkpoint counts.Checkpoint) error {
	next, names := w.manifest, map[piece]string{}
	next.Commit, next.Tally = next.Commit+1, checkpoint.Tally
	var err error
	if next.TermParts, err = putAll(ctx, w, kindTerms, checkpoint.TermParts, names); err != nil {
		return err
	}
	if next.Segments, err = putAll(ctx, w, kindSegment, checkpoint.Segments, names); err != nil {
		return err
	}
	next.History = next.History.with(next.Tally.AsOf, time.Now())
	if err := w.step("manifest"); err != nil {
		return err
	}
	if err := w.swap(ctx, next); err != nil {
		return err
	}
	for old, name := range w.names {
		if _, kept := names[old]; !kept {
			w.retire(name)
		}
	}
	w.names = names
	if err := w.corpus.Conn().Publish(w.corpus.subject(subjectCommitted), nil); err != nil {
		return err
	}
	if err := w.step("purge"); err != nil {
		return err
	}
	return w.corpus.Counts.Settle(ctx, w.manifest)
}

// The kinds of piece, which end their objects' names.
const (
	kindTerms   = "terms"
	kindSegment = "segment"
)

// putAll stores the pieces that are new, and returns the names of all.
func putAll[P piece](ctx context.Context, w *Writer, kind string, pieces []P, names map[piece]string) ([]string, error) {
	list := make([]string, len(pieces))
	for i, p := range pieces {
		name, stored := w.names[p]
		if !stored {
			w.objects++
			name = fmt.Sprintf("%d-%d.%s", w.manifest.Epoch, w.objects, kind)
			data, err := p.Encode()
			if err == nil {
				err = w.step(kind)
			}
			if err == nil {
				err = w.corpus.Counts.bucketOf(name).put(ctx, name, data)
			}
			if err != nil {
				return nil, fmt.Errorf("store %s: %w", name, err)
			}
		}
		list[i], names[p] = name, name
	}
	return list, nil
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
	for _, name := range stored {
		if epoch, _ := objectNumber(name); err == nil && epoch < w.manifest.Epoch && !slices.Contains(w.manifest.Objects(), name) {
			w.retire(name)
		}
	}
	return err
}

func (w *Writer) retire(name string) {
	w.retiredMu.Lock()
	defer w.retiredMu.Unlock()
	w.retired = append(w.retired, retiredObject{name, time.Now()})
}

// Collect deletes the objects that were retired at least grace ago, by when readers of the
// manifests that named them should have moved on. One call may run beside the commits.
func (w *Writer) Collect(ctx context.Context, grace time.Duration) error {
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

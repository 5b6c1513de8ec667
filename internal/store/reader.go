package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Need says how much of a snapshot a caller uses. Each level includes those before it.
type Need int

// The levels of [Need].
const (
	NeedTerms Need = iota
	NeedDocuments
	NeedCategories
)

// Reader follows a corpus's manifest, and loads only the objects that it lacks.
// Terms have a lock of their own, so that loading documents never delays their scores.
type Reader struct {
	corpus *Corpus

	termsMu  sync.Mutex
	manifest Manifest // the one that terms belongs to
	terms    *counts.Terms
	// shared is whether a snapshot may still hold terms, so that the next commit needs a copy.
	shared bool

	documentsMu sync.Mutex
	segments    map[string]*counts.Segment
	documents   *counts.Documents
	commit      uint64
	categories  counts.Categories
	categorized *counts.Documents // what categories holds
}

// NewReader returns a reader that has loaded nothing yet.
func NewReader(corpus *Corpus) *Reader {
	empty := new(counts.Documents)
	return &Reader{corpus: corpus, terms: new(counts.Terms), documents: empty, categorized: empty}
}

// Snapshot returns the newest committed counts. Snapshots of one commit have the same pointers.
func (r *Reader) Snapshot(ctx context.Context, need Need) (*counts.Snapshot, error) {
	if need >= NeedDocuments {
		r.documentsMu.Lock()
		defer r.documentsMu.Unlock()
	}
	for {
		r.termsMu.Lock()
		err := r.loadTerms(ctx)
		manifest, snapshot := r.manifest, &counts.Snapshot{Tally: r.manifest.Tally, Terms: r.terms}
		r.shared = true
		r.termsMu.Unlock()
		if err != nil {
			return nil, err
		}
		if need >= NeedDocuments {
			if err := r.loadDocuments(ctx, manifest); r.overtaken(ctx, manifest, err) {
				continue
			} else if err != nil {
				return nil, err
			}
			snapshot.Documents = r.documents
		}
		if need >= NeedCategories {
			if now, then := r.documents, r.categorized; now != then {
				r.categories = r.categories.With(now.AddedSince(then), now.RemovedSince(then), manifest.Tally.TermSlots)
				r.categorized = now
			}
			snapshot.Categories = r.categories
		}
		return snapshot, nil
	}
}

// BorrowTerms lends the newest snapshot of the terms to a quick function, which must not
// keep it. Following commits this way costs their size, where [Reader.Snapshot] costs the vocabulary's.
func (r *Reader) BorrowTerms(ctx context.Context, use func(*counts.Snapshot) error) error {
	r.termsMu.Lock()
	defer r.termsMu.Unlock()
	if err := r.loadTerms(ctx); err != nil {
		return err
	}
	return use(&counts.Snapshot{Tally: r.manifest.Tally, Terms: r.terms})
}

// overtaken reports whether a load failed only because it was slower than the writer's grace period.
func (r *Reader) overtaken(ctx context.Context, manifest Manifest, err error) bool {
	if !errors.Is(err, errNoObject) {
		return false
	}
	newer, err := r.corpus.Counts.Manifest(ctx)
	return err == nil && newer.Commit != manifest.Commit
}

// loadTerms needs termsMu.
func (r *Reader) loadTerms(ctx context.Context) error {
	for {
		manifest, err := r.corpus.Counts.Manifest(ctx)
		if err != nil || manifest.revision <= r.manifest.revision {
			// A leader that has been cut off answers with its last manifest for some seconds, and as_of must not go back.
			return err
		}
		if err := r.advanceTerms(ctx, manifest); !r.overtaken(ctx, manifest, err) {
			return err
		}
	}
}

func (r *Reader) advanceTerms(ctx context.Context, manifest Manifest) error {
	known := 0
	for known < min(len(r.manifest.TermParts), len(manifest.TermParts)) && r.manifest.TermParts[known] == manifest.TermParts[known] {
		known++
	}
	parts, err := loadAll(ctx, r.corpus, manifest.TermParts[known:], counts.DecodeTermPart)
	if err != nil {
		return err
	}
	apply := r.terms.Overwrite
	if known == 0 {
		apply = new(counts.Terms).With
	} else if r.shared {
		apply = r.terms.With
	}
	terms, err := apply(parts, manifest.Tally.TermSlots)
	if err != nil {
		r.terms, r.manifest = new(counts.Terms), Manifest{} // It may be half overwritten.
		return err
	}
	r.terms, r.manifest, r.shared = terms, manifest, r.shared && terms == r.terms
	return nil
}

func (r *Reader) loadDocuments(ctx context.Context, manifest Manifest) error {
	if manifest.Commit == r.commit {
		return nil
	}
	lacking := slices.DeleteFunc(slices.Clone(manifest.Segments), func(name string) bool { return r.segments[name] != nil })
	loaded, err := loadAll(ctx, r.corpus, lacking, counts.DecodeSegment)
	if err != nil {
		return err
	}
	byName, inOrder := make(map[string]*counts.Segment, len(manifest.Segments)), make([]*counts.Segment, len(manifest.Segments))
	for i, name := range manifest.Segments {
		if inOrder[i] = r.segments[name]; inOrder[i] == nil {
			inOrder[i], loaded = loaded[0], loaded[1:]
		}
		byName[name] = inOrder[i]
	}
	r.segments, r.documents, r.commit = byName, r.documents.With(inOrder), manifest.Commit
	return nil
}

// loadAll reads and decodes objects that a manifest names.
func loadAll[T any](ctx context.Context, corpus *Corpus, names []string, decode func([]byte) (T, error)) ([]T, error) {
	const atOnce = 3
	pieces := make([]T, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, name := range names {
		group.Go(func() error {
			var err error
			pieces[i], err = load(ctx, corpus, name, decode)
			return err
		})
	}
	return pieces, group.Wait()
}

func load[T any](ctx context.Context, corpus *Corpus, name string, decode func([]byte) (T, error)) (piece T, err error) {
	data, err := corpus.Counts.bucketOf(name).get(ctx, name)
	if errors.Is(err, errNoObject) {
		return piece, &damage{corpus: corpus, cause: "its object " + name + " is missing", object: name, missing: true}
	}
	if err == nil {
		piece, err = decode(data)
	}
	if errors.Is(err, columnar.ErrDamaged) {
		return piece, &damage{corpus: corpus, cause: fmt.Sprintf("its object %s is %v", name, err), object: name}
	}
	if err != nil {
		err = fmt.Errorf("object %s of corpus %q: %w", name, corpus.Name(), err)
	}
	return piece, err
}

// Object returns the bytes of a segment or term part that a manifest names, if they are sound.
func (c Counts) Object(ctx context.Context, name string) ([]byte, error) {
	return load(ctx, c.corpus, name, func(data []byte) ([]byte, error) {
		var magic columnar.Magic
		copy(magic[:], data)
		_, err := columnar.Open(magic, data, 0)
		return data, err
	})
}

package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/guard"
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
//
// Each caller reads the manifest for itself. It waits for another only while that one loads what it needs
// too, and no longer than its context lasts. Terms have a turn of their own, so that loading documents never delays their scores.
type Reader struct {
	corpus *Corpus

	termsTurn *semaphore.Weighted
	newest    Manifest // of those that callers have read
	manifest  Manifest // the one that terms belongs to
	terms     *counts.Terms
	// shared is whether a snapshot may still hold terms, so that the next commit needs a copy.
	shared bool

	documentsTurn *semaphore.Weighted
	segments      map[string]*counts.Segment
	documents     *counts.Documents
	commit        uint64
	categories    counts.Categories
	categorized   *counts.Documents // what categories holds
	// tooLarge, if set, is why categorized has no table.
	tooLarge error
}

// NewReader returns a reader that has loaded nothing yet.
func NewReader(corpus *Corpus) *Reader {
	empty := new(counts.Documents)
	return &Reader{
		corpus: corpus, termsTurn: semaphore.NewWeighted(1), documentsTurn: semaphore.NewWeighted(1),
		terms: new(counts.Terms), documents: empty, categorized: empty,
	}
}

// Snapshot returns the newest committed counts. Snapshots of one commit have the same pointers.
func (r *Reader) Snapshot(ctx context.Context, need Need) (snapshot *counts.Snapshot, err error) {
	err = r.atNewest(ctx, func(manifest Manifest) (Manifest, error) {
		if need >= NeedDocuments {
			if r.documentsTurn.Acquire(ctx, 1) != nil {
				return manifest, context.Cause(ctx)
			}
			defer r.documentsTurn.Release(1)
		}
		err := r.withTerms(ctx, manifest, func(s *counts.Snapshot) error {
			snapshot, manifest, r.shared = s, r.manifest, true
			return nil
		})
		if err == nil && need >= NeedDocuments {
			err = r.loadDocuments(ctx, manifest)
			snapshot.Documents = r.documents
		}
		if err == nil && need >= NeedCategories {
			err = r.categorize(manifest.Tally.TermSlots)
			snapshot.Categories = r.categories
		}
		return manifest, err
	})
	if err != nil {
		return nil, err
	}
	return snapshot, nil
}

// BorrowTerms lends the newest snapshot of the terms to a quick function, which must not
// keep it. Following commits this way costs their size, where [Reader.Snapshot] costs the vocabulary's.
func (r *Reader) BorrowTerms(ctx context.Context, use func(*counts.Snapshot) error) error {
	return r.atNewest(ctx, func(manifest Manifest) (Manifest, error) { return manifest, r.withTerms(ctx, manifest, use) })
}

// atNewest calls read with the newest manifest, and again if the one that it used was overtaken.
func (r *Reader) atNewest(ctx context.Context, read func(Manifest) (used Manifest, err error)) error {
	for {
		manifest, err := r.corpus.Counts.Manifest(ctx)
		if err != nil {
			return err
		}
		if manifest, err = read(manifest); !r.overtaken(ctx, manifest, err) {
			return err
		}
	}
}

// categorize brings the categories up to the documents. It needs documentsTurn.
func (r *Reader) categorize(slots int) error {
	now, then := r.documents, r.categorized
	if now == then {
		return r.tooLarge
	}
	if r.tooLarge != nil {
		shrunk := false
		for range now.RemovedSince(then) {
			shrunk = true
			break
		}
		if !shrunk {
			r.categorized = now
			return r.tooLarge
		}
		then = new(counts.Documents)
	}
	var next counts.Categories
	err := r.categories.CheckRoom(now.AddedSince(then), now.All(), slots)
	if err == nil {
		next = r.categories.With(now.AddedSince(then), now.RemovedSince(then), slots)
	}
	r.categories, r.categorized, r.tooLarge = next, now, err
	return err
}

// overtaken reports whether a load failed only because it was slower than the writer's grace period.
func (r *Reader) overtaken(ctx context.Context, manifest Manifest, err error) bool {
	if !errors.Is(err, errNoObject) {
		return false
	}
	newer, err := r.corpus.Counts.Manifest(ctx)
	return err == nil && newer.Commit != manifest.Commit
}

// withTerms calls use, in termsTurn, with the terms of this manifest or a later one.
func (r *Reader) withTerms(ctx context.Context, manifest Manifest, use func(*counts.Snapshot) error) error {
	if r.termsTurn.Acquire(ctx, 1) != nil {
		return context.Cause(ctx)
	}
	defer r.termsTurn.Release(1)
	// Another caller may have read a later manifest, or a leader that has been cut off an earlier one, and as_of must not go back.
	if manifest.revision > r.newest.revision {
		r.newest = manifest
	}
	if r.newest.revision > r.manifest.revision {
		if err := r.advanceTerms(ctx, r.newest); err != nil {
			return err
		}
	}
	return use(&counts.Snapshot{Tally: r.manifest.Tally, Terms: r.terms, Texts: r.manifest.Texts})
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
	old := r.terms
	r.terms, r.manifest = new(counts.Terms), Manifest{} // A failure or a panic may leave it half overwritten.
	terms, err := apply(parts, manifest.Tally.TermSlots)
	if err != nil {
		return err
	}
	r.terms, r.manifest, r.shared = terms, manifest, r.shared && terms == old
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
		group.Go(guard.Func(func() error {
			var err error
			pieces[i], err = load(ctx, corpus, name, decode)
			return err
		}))
	}
	return pieces, group.Wait()
}

func load[T any](ctx context.Context, corpus *Corpus, name string, decode func([]byte) (T, error)) (piece T, err error) {
	data, err := corpus.Counts.bucketOf(name).get(ctx, name)
	if errors.Is(err, errNoObject) {
		return piece, corpus.missing(name)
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

func (c *Corpus) missing(name string) *damage {
	return &damage{corpus: c, cause: "its object " + name + " is missing", object: name, missing: true}
}

// Object returns the bytes of an object that a manifest names, if they are sound.
func (c Counts) Object(ctx context.Context, name string) ([]byte, error) {
	return load(ctx, c.corpus, name, func(data []byte) ([]byte, error) {
		var magic columnar.Magic
		copy(magic[:], data)
		_, err := columnar.Open(magic, data, 0)
		return data, err
	})
}

package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store/cache"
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
	asOf      atomic.Uint64

	documentsTurn *semaphore.Weighted
	segments      map[string]*counts.Segment
	documents     *counts.Documents
	commit        uint64
	categories    counts.Categories
	categorized   *counts.Documents // what categories holds
	// tooLarge, if set, is why categorized has no table.
	tooLarge error
	// alterations is what the cache had counted when the segments were last checked.
	alterations atomic.Int64

	textsMu sync.Mutex
	texts   map[string]*counts.TextPart
}

// NewReader returns a reader that has loaded nothing yet.
func NewReader(corpus *Corpus) *Reader {
	empty := new(counts.Documents)
	r := &Reader{
		corpus: corpus, termsTurn: semaphore.NewWeighted(1), documentsTurn: semaphore.NewWeighted(1),
		terms: new(counts.Terms), documents: empty, categorized: empty, texts: map[string]*counts.TextPart{},
	}
	r.alterations.Store(int64(corpus.cache().Alterations()))
	return r
}

// Snapshot returns the newest committed counts. Snapshots of one commit have the same pointers.
// They are always by the analyzer of the corpus's settings: after a re-analysis it returns [ErrReindexed].
func (r *Reader) Snapshot(ctx context.Context, need Need) (snapshot *counts.Snapshot, err error) {
	err = r.atNewest(ctx, func(manifest Manifest) (Manifest, error) {
		if need >= NeedDocuments {
			if r.documentsTurn.Acquire(ctx, 1) != nil {
				return manifest, context.Cause(ctx)
			}
			defer r.documentsTurn.Release(1)
		}
		terms, manifest, err := r.termsSince(ctx, manifest)
		snapshot = &counts.Snapshot{Tally: manifest.Tally, Terms: terms, Texts: manifest.Texts}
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

// AsOf returns a sequence that every later snapshot includes, without asking the broker.
func (r *Reader) AsOf() uint64 { return r.asOf.Load() }

// Era changes when the reader drops its segments as unsound. Whatever was made of its earlier snapshots must go too.
func (r *Reader) Era() int64 { return r.alterations.Load() }

// atNewest calls read with the newest manifest, and again if the one that it used was overtaken.
func (r *Reader) atNewest(ctx context.Context, read func(Manifest) (used Manifest, err error)) error {
	for {
		manifest, err := r.corpus.Counts.Manifest(ctx)
		if err = cmp.Or(err, r.corpus.CheckAnalysis(manifest)); err != nil {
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

// termsSince returns the terms of this manifest or a later one, and the one that they belong to.
func (r *Reader) termsSince(ctx context.Context, manifest Manifest) (*counts.Terms, Manifest, error) {
	if r.termsTurn.Acquire(ctx, 1) != nil {
		return nil, manifest, context.Cause(ctx)
	}
	defer r.termsTurn.Release(1)
	// Another caller may have read a later manifest, or a leader that has been cut off an earlier one, and as_of must not go back.
	if manifest.revision > r.newest.revision {
		r.newest = manifest
	}
	if r.newest.revision > r.manifest.revision {
		if err := r.advanceTerms(ctx, r.newest); err != nil {
			return nil, manifest, err
		}
	}
	return r.terms, r.manifest, nil
}

func (r *Reader) advanceTerms(ctx context.Context, manifest Manifest) error {
	known := 0
	for known < min(len(r.manifest.TermParts), len(manifest.TermParts)) && r.manifest.TermParts[known] == manifest.TermParts[known] {
		known++
	}
	parts, err := loadAll(ctx, manifest.TermParts[known:], r.corpus.termPart)
	if err != nil {
		return err
	}
	terms := r.terms
	if known == 0 {
		terms = new(counts.Terms)
	}
	if terms, err = terms.With(parts, manifest.Tally.TermSlots); err == nil {
		r.terms, r.manifest = terms, manifest
		r.asOf.Store(manifest.Tally.AsOf)
	}
	return err
}

func (r *Reader) loadDocuments(ctx context.Context, manifest Manifest) error {
	if now := int64(r.corpus.cache().RecentAlterations()); r.alterations.Swap(now) != now {
		empty := new(counts.Documents)
		r.commit, r.segments, r.documents = 0, nil, empty
		r.categories, r.categorized, r.tooLarge = nil, empty, nil
		r.keepTexts(nil)
		return cache.ErrAltered // Its caller may be about to use what it made of the old segments.
	}
	if manifest.Commit == r.commit {
		return nil
	}
	lacking := slices.DeleteFunc(slices.Clone(manifest.Segments), func(name string) bool { return r.segments[name] != nil })
	loaded, err := loadAll(ctx, lacking, r.corpus.segment)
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
	r.keepTexts(manifest.Texts)
	return nil
}

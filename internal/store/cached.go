package store

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/store/cache"
)

// WithCache returns the catalog with a local cache for its corpora's documents. Without one it uses temporary files.
func (c *Catalog) WithCache(local *cache.Cache) *Catalog {
	changed := *c
	changed.cache = local
	return &changed
}

type cacheKey struct{}

// WithCache returns a context that names a cache, for functions that are given only a connection.
func WithCache(ctx context.Context, local *cache.Cache) context.Context {
	return context.WithValue(ctx, cacheKey{}, local)
}

// Cache returns what [WithCache] was given, or a temporary cache.
func Cache(ctx context.Context) *cache.Cache {
	if local, given := ctx.Value(cacheKey{}).(*cache.Cache); given {
		return local
	}
	return cache.Temporary()
}

// TidyCache deletes what the cache holds of any corpus but these.
func (c *Catalog) TidyCache(corpora []*Corpus) {
	kept := map[string]bool{}
	for _, corpus := range corpora {
		kept[corpus.cacheName()] = true
	}
	c.cache.Forget(func(name string) bool { return !kept[name] })
}

// SweepCache deletes the cached copies of objects that are no longer stored. Reading the manifest does
// that, so this is for a process that has given the corpus up, and would otherwise keep its removed text.
func (c *Corpus) SweepCache(ctx context.Context) {
	if !c.cache().IsEmpty() {
		_, _ = c.Counts.Manifest(ctx) // Whoever works on the corpus reports a failure.
	}
}

// CacheAlterations returns how many of the corpus's cached files have been found changed while they were in use.
// It first looks at all that work which began at this time may have read.
func (c *Corpus) CacheAlterations(began time.Time) int { return c.cache().AlterationsFor(began) }

// KnownCacheAlterations is [Corpus.CacheAlterations] without a new look at the files.
func (c *Corpus) KnownCacheAlterations() int { return c.cache().KnownAlterations() }

func (c *Corpus) cacheName() string { return c.Name() + "_" + c.Settings().Incarnation }

func (c *Corpus) cache() *cache.Folder { return c.catalog.cache.Folder(c.cacheName()) }

// shelf returns the cache's place for an object that a manifest names. It goes by the stored digest as well as the
// name, since a store that is put back from a copy of its disk gives the same names to other objects.
func (c *Corpus) shelf(ctx context.Context, name string) (columnar.Shelf, error) {
	bucket := c.Counts.bucketOf(name)
	info, err := bucket.describe(ctx, bucket.infoSubject(name))
	if err != nil {
		return nil, c.objectError(name, err)
	}
	return c.cache().Shelf(name, shortDigest(info.Digest)), nil
}

func shortDigest(digest string) string {
	sum := sha256.Sum256([]byte(digest))
	return hex.EncodeToString(sum[:8])
}

// segment returns a segment that a manifest names, from the cache if that has it.
func (c *Corpus) segment(ctx context.Context, name string) (*counts.Segment, error) {
	shelf, err := c.shelf(ctx, name)
	if err != nil {
		return nil, err
	}
	return counts.ShelvedSegment(shelf, func() (*counts.Segment, error) { return load(ctx, c, name, counts.DecodeSegment) })
}

// textPart is [Corpus.segment] for an object of texts.
func (c *Corpus) textPart(ctx context.Context, name string) (*counts.TextPart, error) {
	shelf, err := c.shelf(ctx, name)
	if err != nil {
		return nil, err
	}
	return counts.ShelvedTextPart(shelf, func() (*counts.TextPart, error) { return load(ctx, c, name, counts.DecodeTextPart) })
}

func (c *Corpus) termPart(ctx context.Context, name string) (*counts.TermPart, error) {
	return load(ctx, c, name, counts.DecodeTermPart)
}

// loadAll loads several objects at once.
func loadAll[T any](ctx context.Context, names []string, loadOne func(context.Context, string) (T, error)) ([]T, error) {
	const atOnce = 3
	pieces := make([]T, len(names))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(atOnce)
	for i, name := range names {
		group.Go(guard.Func(func() error {
			var err error
			pieces[i], err = loadOne(ctx, name)
			return err
		}))
	}
	return pieces, group.Wait()
}

// load reads an object from the broker, and decodes it.
func load[T any](ctx context.Context, corpus *Corpus, name string, decode func([]byte) (T, error)) (piece T, err error) {
	data, err := corpus.Counts.bucketOf(name).get(ctx, name)
	if err == nil {
		piece, err = decode(data)
	}
	return piece, corpus.objectError(name, err)
}

// objectError tells damage to an object from other failures to read it.
func (c *Corpus) objectError(name string, err error) error {
	switch {
	case err == nil:
		return nil
	case errors.Is(err, errNoObject):
		return c.missing(name)
	case errors.Is(err, columnar.ErrDamaged):
		return &damage{corpus: c, cause: fmt.Sprintf("its object %s is %v", name, err), object: name}
	}
	return fmt.Errorf("object %s of corpus %q: %w", name, c.Name(), err)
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

// Shelve moves the segments that this writer has stored from the heap to the cache, if they take more than
// this many bytes. It returns the twin of each, which later checkpoints must have in its place. No commit may be under way.
func (w *Writer) Shelve(ctx context.Context, aboveBytes int) (twins map[*counts.Segment]*counts.Segment, err error) {
	twins = map[*counts.Segment]*counts.Segment{}
	for p := range w.names {
		if segment, isSegment := p.(*counts.Segment); isSegment && !segment.Shelved() {
			twins[segment], aboveBytes = nil, aboveBytes-segment.Bytes()
		}
	}
	if aboveBytes >= 0 {
		return nil, nil
	}
	for segment := range twins {
		shelf, err := w.corpus.shelf(ctx, w.names[segment])
		if err == nil {
			twins[segment], err = counts.ShelvedSegment(shelf, func() (*counts.Segment, error) { return segment, nil })
		}
		if err != nil {
			return nil, w.orDeposed(ctx, err)
		}
		w.names[twins[segment]] = w.names[segment]
		delete(w.names, segment)
	}
	if w.rebuilder != nil {
		w.rebuilder.tables.Swap(twins)
	}
	return twins, nil
}

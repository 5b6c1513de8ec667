package query

import (
	"cmp"
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/store/cache"
)

type guardedKey struct{}

// guarded is when some work began, and how many alterations were known then.
type guarded struct {
	began       time.Time
	alterations int
}

// Guard runs work that may read the cache's mapped files, and turns a panic into an error. If another
// program writes to such a file meanwhile, the work may have read anything, so it fails with [cache.ErrAltered].
func (c *Corpus) Guard(ctx context.Context, work func(context.Context) error) error {
	ctx = context.WithValue(ctx, guardedKey{}, guarded{time.Now(), c.KnownCacheAlterations()})
	err := guard.Run(func() error { return work(ctx) })
	return cmp.Or(c.checkUnaltered(ctx), err)
}

// checkUnaltered is for work under [Corpus.Guard] that is about to publish what it has made.
func (c *Corpus) checkUnaltered(ctx context.Context) error {
	if work, found := ctx.Value(guardedKey{}).(guarded); found && c.CacheAlterations(work.began) != work.alterations {
		return cache.ErrAltered
	}
	return nil
}

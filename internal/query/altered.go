package query

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/store/cache"
)

type alterationsKey struct{}

// Guard runs work that may read the cache's mapped files, and turns a panic into an error. If another
// program writes to such a file meanwhile, the work may have read anything, so it fails with [cache.ErrAltered].
func (c *Corpus) Guard(ctx context.Context, work func(context.Context) error) error {
	ctx = context.WithValue(ctx, alterationsKey{}, c.KnownCacheAlterations())
	err := guard.Run(func() error { return work(ctx) })
	return cmp.Or(c.checkUnaltered(ctx), err)
}

// checkUnaltered is for work under [Corpus.Guard] that is about to publish what it has made.
func (c *Corpus) checkUnaltered(ctx context.Context) error {
	if before, guarded := ctx.Value(alterationsKey{}).(int); guarded && c.CacheAlterations() != before {
		return cache.ErrAltered
	}
	return nil
}

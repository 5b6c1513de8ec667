package store

import "context"

// Restored reports whether the corpus began as a copy of another, whose sequences it carries on.
func (c *Corpus) Restored(ctx context.Context) (bool, error) {
	info, err := c.docs.info(ctx, "")
	return err == nil && info.Config.FirstSeq > 1, err
}

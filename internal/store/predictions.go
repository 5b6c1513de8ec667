package store

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/schema"
)

func init() {
	defaultJobs[schema.JobClassifier] = schema.Job{Period: schema.Duration(10 * time.Second)}
}

// Restored reports whether the corpus began as a copy of another, whose sequences it carries on.
func (c *Corpus) Restored(ctx context.Context) (bool, error) {
	info, err := c.docs.info(ctx, "")
	return err == nil && info.Config.FirstSeq > 1, err
}

package pipeline

import (
	"context"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ErrReindexing is why [Client.Reindex] fails while another is under way.
var ErrReindexing = store.ErrReindexing

// Reindex analyzes the corpus's kept text again, and returns when the corpus has switched to the new counts.
// Feeds and queries go on meanwhile. If ctx ends before the switch, the corpus stays as it was.
//
// progress, which may be nil, hears from time to time how many of the documents are done. The call needs a worker's rights on the broker.
func (c *Client) Reindex(ctx context.Context, change schema.Reindex, progress func(done, total uint64)) (*schema.Reindexed, error) {
	corpus, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	return corpus.Reindex(ctx, change, progress)
}

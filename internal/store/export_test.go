package store

import (
	"context"
	"regexp"

	"github.com/nats-io/nats.go/jetstream"
)

// The insides that the tests of package store_test reach for. Those tests need testbed, which imports this package.

var ErrConflict = errConflict

func (c *Corpus) TrySwap(ctx context.Context, write string, revision uint64, value string) (uint64, error) {
	return c.Results.cell("terms").trySwap(ctx, write, revision, []byte(value))
}

func (c *Corpus) PutObject(ctx context.Context, name string, data []byte) error {
	return c.segments.put(ctx, name, data)
}

func (c *Corpus) GetObject(ctx context.Context, name string) ([]byte, error) {
	return c.segments.get(ctx, name)
}

func (c *Corpus) RemoveObject(ctx context.Context, name string) error {
	return c.segments.remove(ctx, name)
}

func (c *Corpus) BucketName() string { return c.segments.name }

func (c *Corpus) ObjectNames(ctx context.Context) (segments, termParts []string, err error) {
	if segments, err = c.segments.names(ctx); err == nil {
		termParts, err = c.terms.names(ctx)
	}
	return segments, termParts, err
}

func (c *Corpus) PullBatchesUpTo(ctx context.Context, largest int) (*Puller, error) {
	return pull(ctx, c.Batches.stream, jetstream.ConsumerConfig{}, largest)
}

// DropKeepText rewrites a corpus's entry as the first release would, which does not know that key.
func (c *Catalog) DropKeepText(ctx context.Context, name string) error {
	data, revision, err := c.cell(name).read(ctx)
	if err == nil {
		_, err = c.cell(name).swap(ctx, revision, regexp.MustCompile(`"keep_text":\w+,`).ReplaceAll(data, nil))
	}
	return err
}

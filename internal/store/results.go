package store

import (
	"context"
	"errors"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

// Result is the last message that a job published.
type Result struct {
	// Data is empty, and AsOf 0, if the job has published nothing.
	Data []byte
	AsOf uint64

	revision uint64
}

func (c *Corpus) resultCell(job string) cell {
	return cell{c.state, c.subject(schema.SubjectLatest, job)}
}

// Result returns the last message that a job published.
func (c *Corpus) Result(ctx context.Context, job string) (Result, error) {
	data, revision, err := c.resultCell(job).read(ctx)
	if err != nil || revision == 0 {
		return Result{}, err
	}
	var header schema.Header
	_ = json.Unmarshal(data, &header) // What cannot be read counts as as_of 0, and is replaced.
	return Result{Data: data, AsOf: header.AsOf, revision: revision}, nil
}

// PublishResult stores a job's result, which the broker then republishes on the
// job's scores subject. It does nothing if a newer one is stored, so that as_of never goes backwards.
func (c *Corpus) PublishResult(ctx context.Context, job string, asOf uint64, data []byte) error {
	for {
		last, err := c.Result(ctx, job)
		if err != nil || last.AsOf > asOf {
			return err
		}
		if _, err := c.resultCell(job).swap(ctx, last.revision, data); !errors.Is(err, errConflict) {
			return err
		}
	}
}

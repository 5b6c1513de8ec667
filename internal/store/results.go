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

// Results holds the last message that each job published.
type Results struct{ corpus *Corpus }

func (r Results) cell(job string) cell {
	return cell{r.corpus.state, r.corpus.subject(schema.SubjectLatest, job)}
}

// Last returns the last message that a job published.
func (r Results) Last(ctx context.Context, job string) (Result, error) {
	data, revision, err := r.cell(job).read(ctx)
	if err != nil || revision == 0 {
		return Result{}, err
	}
	var header schema.Header
	_ = json.Unmarshal(data, &header) // What cannot be read counts as as_of 0, and is replaced.
	return Result{Data: data, AsOf: header.AsOf, revision: revision}, nil
}

// Publish stores a job's result, which the broker then republishes on the
// job's scores subject. It does nothing if a newer one is stored, so that as_of never goes backwards.
func (r Results) Publish(ctx context.Context, job string, asOf uint64, data []byte) error {
	for {
		last, err := r.Last(ctx, job)
		if err != nil || last.AsOf > asOf {
			return err
		}
		if _, err := r.cell(job).swap(ctx, last.revision, data); !errors.Is(err, errConflict) {
			return err
		}
	}
}

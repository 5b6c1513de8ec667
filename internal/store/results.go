package store

import (
	"context"
	"errors"
	"sync"
	"time"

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
type Results struct {
	corpus *Corpus
	// seen holds each job's [Result] as it was last read or published here, but for the data.
	seen *sync.Map
}

func (r Results) cell(job string) cell {
	return cell{r.corpus.state, r.corpus.subject(schema.SubjectLatest, job)}
}

// Last returns the last message that a job published.
func (r Results) Last(ctx context.Context, job string) (Result, error) {
	last, err := r.read(ctx, job)
	if err == nil {
		r.seen.Store(job, Result{AsOf: last.AsOf, revision: last.revision})
	}
	return last, err
}

func (r Results) read(ctx context.Context, job string) (Result, error) {
	data, revision, err := r.cell(job).read(ctx)
	if err != nil || revision == 0 {
		return Result{}, err
	}
	var header schema.Header
	_ = json.Unmarshal(data, &header) // What cannot be read counts as as_of 0, and is replaced.
	if header.Incarnation != "" && header.Incarnation != r.corpus.Settings().Incarnation {
		return Result{revision: revision}, nil // A scorer of a dropped corpus left it.
	}
	return Result{Data: data, AsOf: header.AsOf, revision: revision}, nil
}

// Publish stores a job's result, which the broker then republishes on the
// job's scores subject. It does nothing if a newer one is stored, so that as_of never goes backwards.
func (r Results) Publish(ctx context.Context, job string, asOf uint64, data []byte) error {
	cell, recorded := r.cell(job), r.isRecorded(ctx, job)
	// A result may be large, so the last is not read again unless it turns out to have changed.
	seen, _ := r.seen.LoadAndDelete(job)
	last, known := seen.(Result)
	for tried := map[uint64]bool{}; ; known = false {
		if !known || last.AsOf > asOf {
			var err error
			if last, err = r.read(ctx, job); err != nil || last.AsOf > asOf {
				return err
			}
		}
		swap := cell.swap
		if recorded && !tried[last.revision] { // An id that is taken though the cell has not changed would block it for minutes.
			swap, tried[last.revision] = cell.swapByID, true
		}
		revision, err := swap(ctx, last.revision, data)
		if err == nil {
			r.seen.Store(job, Result{AsOf: asOf, revision: revision})
		}
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}

// isRecorded reports whether a user's stream listens for a job's scores. The broker republishes
// a message with its headers, and such a stream would refuse those of [cell.swap], in silence.
func (r Results) isRecorded(ctx context.Context, job string) bool {
	ctx, cancel := WithPatience(ctx, r.corpus.Conn(), time.Second, errSilent) // An election is not worth waiting for.
	defer cancel()
	_, err := r.corpus.js.StreamNameBySubject(ctx, r.corpus.subject(schema.SubjectScores, job))
	return err == nil
}

// Package feed checks documents and publishes them, in order and once, through a broker's restart.
package feed

import (
	"context"
	"strconv"
	"time"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
)

// Feeder checks records and publishes them. It gives each document without an id
// one of its own, so that a message that is sent twice still counts once. Only one
// goroutine may add to it.
type Feeder struct {
	*Publisher
	checker  *batch.Checker
	assigned int
	scratch  []byte
}

// NewFeeder returns a feeder that works until it is closed or ctx ends.
func NewFeeder(ctx context.Context, corpus *store.Corpus) *Feeder {
	return &Feeder{Publisher: NewPublisher(ctx, corpus), checker: batch.NewChecker(corpus.Settings())}
}

// Feed queues a record. If it is bad, it queues a stand-in instead, so that the
// corpus lists it, and returns the refusal. An error means that publishing has failed.
func (f *Feeder) Feed(record source.Record) (*document.Refusal, error) {
	line, reason := f.check(record)
	if reason == nil {
		return nil, f.Add(line)
	}
	refusal := &document.Refusal{
		File: record.File, Line: record.Line, Reason: document.Excerpt([]byte(reason.Error())), Excerpt: document.Excerpt(record.Data),
	}
	if f.scratch = refusal.AppendStandIn(f.scratch[:0]); f.Fits(len(f.scratch)) != nil {
		refusal.Excerpt = ""
		f.scratch = refusal.AppendStandIn(f.scratch[:0])
	}
	return refusal, f.Add(f.scratch)
}

// check returns the line to publish for a record, or why there is none.
func (f *Feeder) check(record source.Record) ([]byte, error) {
	if record.Err != nil {
		return nil, record.Err
	}
	parsed, err := f.checker.Check(record.Data, time.Now())
	if err != nil {
		return nil, err
	}
	line := record.Data
	if parsed.ID == "" {
		f.assigned++
		f.scratch = document.AppendWithID(f.scratch[:0], line, parsed, f.id+"-"+strconv.Itoa(f.assigned))
		line = f.scratch
	}
	return line, f.Fits(len(line))
}

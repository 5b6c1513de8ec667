// Package feed checks documents and publishes them, in order and once, through a broker's restart.
package feed

import (
	"context"
	"strconv"
	"sync"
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
	// KeepLabels gives "keep_labels" to each document that has an id and no labels.
	KeepLabels bool
	// SetsClock says that the corpus is empty, so that the first document will choose its clock and watermark.
	SetsClock bool
	// Doubts, if it is set, sees each valid line.
	Doubts *Doubts
	// BeforeRelabel, if it is set, is called before each relabel is queued.
	BeforeRelabel func()

	// fence stops an aggregator that would ignore "keep_labels". It acts once.
	fence    func() error
	checker  *batch.Checker
	idPrefix string
	assigned int
	scratch  []byte
}

// NewFeeder returns a feeder that works until it is closed or ctx ends.
func NewFeeder(ctx context.Context, corpus *store.Corpus) *Feeder {
	return newFeeder(ctx, corpus, NewPublisher(ctx, corpus))
}

func newFeeder(ctx context.Context, corpus *store.Corpus, publisher *Publisher) *Feeder {
	f := &Feeder{Publisher: publisher, idPrefix: store.NewID() + "-", checker: batch.NewChecker(corpus.Settings())}
	f.fence = sync.OnceValue(func() error { return corpus.Docs.FenceKeepLabels(ctx) })
	return f
}

// Feed queues a record. If it is bad, it queues a stand-in instead, so that the
// corpus lists it, and returns the refusal. An error means that publishing has failed.
func (f *Feeder) Feed(record source.Record) (*document.Refusal, error) {
	line, keepsLabels, reason := f.check(record)
	if reason == nil {
		if keepsLabels && f.fence() != nil {
			return nil, f.fence()
		}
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
func (f *Feeder) check(record source.Record) (line []byte, keepsLabels bool, err error) {
	if record.Err != nil {
		return nil, false, record.Err
	}
	parsed, err := f.checker.Check(record.Data, time.Now())
	if err != nil {
		return nil, false, err
	}
	if f.Doubts != nil {
		f.Doubts.See(&parsed)
	}
	if f.BeforeRelabel != nil && parsed.Op == document.Relabel {
		f.BeforeRelabel()
	}
	if f.SetsClock && parsed.Op == document.Put {
		f.SetsClock = false
		// Left undated, it would make the file's dates count for nothing, or make them all late.
		if first := record.FirstTime; parsed.Time == document.NoTime && !first.IsZero() {
			dated := document.AppendWithTime(nil, record.Data, first)
			if reparsed, err := f.checker.Check(dated, time.Now()); err == nil {
				record.Data, parsed = dated, reparsed
			}
		}
	}
	line = record.Data
	if f.KeepLabels && parsed.CanKeepLabels() {
		f.scratch = document.AppendKeepingLabels(f.scratch[:0], line)
		line, parsed.KeepLabels = f.scratch, true
	} else if parsed.ID == "" {
		f.assigned++
		f.scratch = document.AppendWithID(f.scratch[:0], line, parsed, f.idPrefix+strconv.Itoa(f.assigned))
		line = f.scratch
	}
	return line, parsed.KeepLabels, f.Fits(len(line))
}

package cli

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"sync"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// question is a record of a file that is to be classified.
type question struct {
	// name is the document's id, or its place if it has none.
	name   string
	labels []string
	data   json.RawMessage
	// refusal is set if the record cannot be classified, and says where it is and why.
	refusal string
}

// inBatches passes the input's documents to handle in order, as many at a time
// as are ready and fit one query with top scores each. It reports bad records and goes on.
func (s *session) inBatches(input *source.Source, top int, handle func([]question) error) error {
	// A batch of this size takes a fraction of a second, and spares most of a request's cost.
	const batchBytes, flagBytes = 1 << 20, 1024
	corpus, err := s.open()
	if err != nil {
		return err
	}
	manifest, err := retry(s, corpus.Counts.Manifest)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	largest := corpus.MessageBytes() - flagBytes
	// The categories may multiply while the input lasts.
	queue := newQuestionQueue(min(batchBytes, largest), categories.BatchSize(top, 4*int(manifest.Tally.Categories)))
	go func() {
		limits := corpus.Settings().Limits
		parser, gauge := document.NewParser(limits), analysis.NewGauge(corpus.Settings())
		queue.close(input.Each(limits, func(record source.Record) error { return queue.put(ctx, readQuestion(parser, gauge, record, largest)) }))
	}()
	var outcome fed
	for {
		records, err := queue.take(ctx)
		if len(records) == 0 {
			if err != nil {
				return err
			}
			return outcome.err()
		}
		batch := records[:0]
		for _, q := range records {
			if q.refusal == "" {
				batch = append(batch, q)
			} else if outcome.Rejected++; outcome.Rejected <= shownRejections || !s.status.AtTerminal() {
				s.status.Note("%s", q.refusal)
			} else if outcome.Rejected == shownRejections+1 {
				s.status.Note("… and more: send standard error to a file to see them all.")
			}
		}
		if len(batch) > 0 {
			if err := handle(batch); err != nil {
				return err
			}
		}
	}
}

func readQuestion(parser *document.Parser, gauge analysis.Gauge, record source.Record, largest int) question {
	var line document.Line
	place, err := fmt.Sprintf("%s:%d", record.File, record.Line), record.Err
	if err == nil {
		line, err = parser.ParseText(record.Data)
	}
	if err == nil {
		err = gauge.Check(0, line.Title, line.Text)
	}
	if err == nil && len(record.Data) > largest {
		err = fmt.Errorf("the document is longer than the %s that a query holds: raise the broker's max_payload", humanize.IBytes(uint64(largest)))
	}
	if err != nil {
		return question{refusal: place + ": " + err.Error()}
	}
	if line.ID == "" {
		line.ID = place
	}
	return question{name: line.ID, labels: line.Labels, data: bytes.Clone(record.Data)}
}

// questionQueue holds one batch, which the reader fills while the last is being answered.
type questionQueue struct {
	maxBytes, maxLength int
	// filled and emptied each hold at most one signal.
	filled, emptied chan struct{}

	mu     sync.Mutex
	batch  []question
	bytes  int
	closed bool
	err    error
}

func newQuestionQueue(maxBytes, maxLength int) *questionQueue {
	return &questionQueue{maxBytes: maxBytes, maxLength: maxLength, filled: make(chan struct{}, 1), emptied: make(chan struct{}, 1)}
}

// when calls try under the lock until it succeeds, waiting for a signal between calls, and then signals the other side.
func (q *questionQueue) when(ctx context.Context, wait, signal chan struct{}, try func() bool) error {
	for ctx.Err() == nil {
		q.mu.Lock()
		done := try()
		q.mu.Unlock()
		if done {
			stage.Signal(signal)
			return nil
		}
		select {
		case <-wait:
		case <-ctx.Done():
		}
	}
	return context.Cause(ctx)
}

func (q *questionQueue) put(ctx context.Context, next question) error {
	size := len(next.data) + len(",")
	return q.when(ctx, q.emptied, q.filled, func() bool {
		fits := len(q.batch) == 0 || len(q.batch) < q.maxLength && q.bytes+size <= q.maxBytes
		if fits {
			q.batch, q.bytes = append(q.batch, next), q.bytes+size
		}
		return fits
	})
}

func (q *questionQueue) close(err error) {
	q.mu.Lock()
	defer q.mu.Unlock()
	q.closed, q.err = true, err
	stage.Signal(q.filled)
}

// take waits for a batch. An empty one is the end, and comes with the reader's error.
func (q *questionQueue) take(ctx context.Context) (batch []question, err error) {
	interrupted := q.when(ctx, q.filled, q.emptied, func() bool {
		batch, err, q.batch, q.bytes = q.batch, q.err, nil, 0
		return len(batch) > 0 || q.closed
	})
	return batch, cmp.Or(interrupted, err)
}

// classify asks about one batch. It changes the query so that later batches wait for neither a commit nor a fit.
func (s *session) classify(query *schema.ClassifyQuery, batch []question) (*schema.Classifications, error) {
	query.Documents = make([]json.RawMessage, len(batch))
	for i, q := range batch {
		query.Documents[i] = q.data
	}
	reply, err := ask(s, categories.Classify, *query)
	query.Fresh, query.MinAsOf = false, new(uint64)
	return reply, err
}

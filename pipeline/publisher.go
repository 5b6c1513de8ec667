package pipeline

import (
	"context"
	"encoding/json"
	"sync"
	"time"

	strictjson "github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/schema"
)

// Document is a text to count. Every field is optional.
type Document struct {
	// ID, if it is known already, replaces that document. An empty one is made up.
	ID string `json:"id,omitzero"`
	// Title is counted with the text.
	Title string `json:"title,omitzero"`
	Text  string `json:"text"`
	// Labels are true categories, and train the classifiers. Tags only filter.
	Labels []string  `json:"labels,omitzero"`
	Tags   []string  `json:"tags,omitzero"`
	Time   time.Time `json:"time,omitzero"`
	// Meta comes back untouched in hits and predictions.
	Meta json.RawMessage `json:"meta,omitzero"`
	// KeepLabels lets a document without labels keep those of the one that it replaces.
	KeepLabels bool `json:"keep_labels,omitzero"`
}

// Publisher gathers changes into messages and sends them in order. A message that
// is sent again after a failure still counts once. Any number of goroutines may use it.
//
// Its methods wait only while the broker is behind. One that returns the code
// bad_request has refused that change alone; after any other error the publisher
// takes no more, and what was not yet flushed may or may not have been stored.
type Publisher struct {
	mu     sync.Mutex
	feeder *feed.Feeder
	lines  int
}

// NewPublisher returns a publisher that works until it is closed or ctx ends.
func (c *Client) NewPublisher(ctx context.Context) (*Publisher, error) {
	corpus, err := c.open(ctx)
	if err != nil {
		return nil, err
	}
	return &Publisher{feeder: feed.NewFeeder(ctx, corpus)}, nil
}

// Add adds or replaces a document.
func (p *Publisher) Add(document Document) error { return p.queue(strictjson.Marshal(document)) }

// Relabel replaces the labels of a document. An unknown id is no error, but is counted in [schema.Stats].
func (p *Publisher) Relabel(id string, labels ...string) error {
	return p.queue(strictjson.Marshal(struct {
		ID      string   `json:"id"`
		Relabel []string `json:"relabel"`
	}{id, labels}))
}

// Delete removes a document. An unknown id is no error.
func (p *Publisher) Delete(id string) error {
	return p.queue(strictjson.Marshal(struct {
		ID     string `json:"id"`
		Delete bool   `json:"delete"`
	}{id, true}))
}

func (p *Publisher) queue(line []byte, encodeErr error) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.lines++
	refusal, err := p.feeder.Feed(source.Record{Line: p.lines, Data: line, Err: encodeErr})
	if refusal != nil && err == nil {
		return schema.Errorf(schema.CodeBadRequest, "%s", refusal.Reason)
	}
	return err
}

// Flush waits until the broker has confirmed every change so far, so that any later
// query includes them. It returns the least as_of that does.
func (p *Publisher) Flush() (asOf uint64, err error) {
	progress, err := p.feeder.Flush()
	return progress.LastSeq, err
}

// Close flushes the publisher and stops it.
func (p *Publisher) Close() error {
	_, err := p.feeder.Close()
	return err
}

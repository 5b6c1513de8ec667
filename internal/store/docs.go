package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// ErrFull means that the docs stream has reached its size limit.
var ErrFull = errors.New("the stream is full")

// Publish appends a message of documents, and returns its confirmed sequence.
// The broker drops a repeat of the same id for two minutes.
func (c *Corpus) Publish(ctx context.Context, id string, lines []byte) (uint64, error) {
	return c.appendMessage(ctx, schema.SubjectDocs, id, lines)
}

// PublishControl appends a change of settings, as [Corpus.Publish] does documents.
func (c *Corpus) PublishControl(ctx context.Context, id string, control head.Control) (uint64, error) {
	record, err := json.Marshal(control)
	if err != nil {
		return 0, err
	}
	return c.appendMessage(ctx, subjectControl, id, record)
}

// IsControl reports whether a message of the docs stream with this subject is a control record.
func IsControl(subject string) bool { return strings.HasSuffix(subject, "."+subjectControl) }

func (c *Corpus) appendMessage(ctx context.Context, subject, id string, data []byte) (uint64, error) {
	seq, err := c.docs.publish(ctx, c.subject(subject), id, data)
	if hasCode(err, codeStreamFull) {
		return 0, fmt.Errorf("%w: %w", ErrFull, err)
	}
	if err != nil {
		return 0, c.orDropped(ctx, err)
	}
	return seq, nil
}

// orDropped replaces an error with its cause if that is the corpus's removal.
func (c *Corpus) orDropped(ctx context.Context, err error) error {
	if ctx.Err() != nil || !c.Conn().IsConnected() {
		return err
	}
	if found, readErr := c.catalog.read(ctx, c.Name()); readErr == nil && (found.Incarnation != c.Settings().Incarnation || found.Phase != phaseReady) {
		return schema.Errorf(schema.CodeNotFound, "corpus %q was dropped", c.Name())
	}
	return err
}

// Extent returns the sequences of the first message that the docs stream still
// holds and of the last that it confirmed.
func (c *Corpus) Extent(ctx context.Context) (first, last uint64, err error) {
	info, err := c.docs.info(ctx, "")
	if err != nil {
		return 0, 0, err
	}
	return info.State.FirstSeq, info.State.LastSeq, nil
}

// Message reads one message of the docs stream. found is false if the stream's leader says that it is not there.
func (c *Corpus) Message(ctx context.Context, seq uint64) (raw batch.Raw, found bool, err error) {
	message, err := c.docs.get(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return batch.Raw{}, false, nil
	}
	if err != nil {
		return batch.Raw{}, false, err
	}
	return batch.Raw{Seq: seq, Arrival: message.Time, Data: message.Data, Control: IsControl(message.Subject)}, true, nil
}

// PurgeCommitted frees the messages that a confirmed manifest includes.
func (c *Corpus) PurgeCommitted(ctx context.Context, manifest Manifest) error {
	return c.docs.purgeThrough(ctx, manifest.Tally.AsOf)
}

// PullDocs joins the consumer that the ingest workers share.
//
// It takes no acknowledgements: the aggregator reads for itself whatever a dead
// worker took, sooner than the broker would redeliver it. It lives in memory, so
// after a restart of the broker it begins again at the first uncommitted message.
func (c *Corpus) PullDocs(ctx context.Context) (*Puller, error) {
	return pull(ctx, c.docs, jetstream.ConsumerConfig{Durable: "ingest"}, int(c.Conn().MaxPayload()))
}

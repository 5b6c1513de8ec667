package store

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// ErrFull means that the docs stream has reached its size limit.
var ErrFull = errors.New("the stream is full")

// Docs is the stream of a corpus's documents and control records that are confirmed but not yet committed.
type Docs struct {
	corpus *Corpus
	stream *stream
	// replicas is the same stream, read from any server if the corpus keeps text.
	replicas *stream
}

// Publish appends a message of documents, and returns its confirmed sequence.
// The broker drops a repeat of the same id for up to two minutes, but a restart makes it forget those that are committed.
func (d Docs) Publish(ctx context.Context, id string, lines []byte) (uint64, error) {
	return d.appendMessage(ctx, schema.SubjectDocs, id, lines)
}

// PublishControl appends a change of settings, as [Docs.Publish] does documents.
func (d Docs) PublishControl(ctx context.Context, id string, control head.Control) (uint64, error) {
	record, err := json.Marshal(control)
	if err != nil {
		return 0, err
	}
	return d.appendMessage(ctx, subjectControl, id, record)
}

// FenceKeepLabels publishes a record of [head.KeepLabelsVersion], unless the first release refuses the corpus anyway.
func (d Docs) FenceKeepLabels(ctx context.Context) error {
	if d.corpus.Settings().Analyzer.Version > analysis.FirstVersion {
		return nil
	}
	id := NewID()
	_, err := Retry(ctx, d.corpus.Conn(), func(ctx context.Context) (uint64, error) {
		return d.PublishControl(ctx, id, head.Control{Version: head.KeepLabelsVersion})
	})
	return err
}

// IsControl reports whether a message of the docs stream with this subject is a control record.
func IsControl(subject string) bool { return strings.HasSuffix(subject, "."+subjectControl) }

func (d Docs) appendMessage(ctx context.Context, subject, id string, data []byte) (uint64, error) {
	seq, err := d.stream.publish(ctx, d.corpus.subject(subject), id, data)
	if isFull(err) {
		return 0, fmt.Errorf("%w: %w", ErrFull, err)
	}
	if err != nil {
		return 0, d.corpus.orDropped(ctx, err)
	}
	return seq, nil
}

// Extent returns the sequences of the first message that the docs stream still
// holds and of the last that it confirmed.
func (d Docs) Extent(ctx context.Context) (first, last uint64, err error) {
	info, err := d.stream.info(ctx, "")
	if err != nil {
		return 0, 0, err
	}
	return info.State.FirstSeq, info.State.LastSeq, nil
}

// Message reads one message of the docs stream. found is false if the stream's leader says that it is not there.
func (d Docs) Message(ctx context.Context, seq uint64) (raw batch.Raw, found bool, err error) {
	return readMessage(ctx, d.stream, seq)
}

// nearestMessage is [Docs.Message], but first asks any replica. That is faster, since the reply is not wrapped in JSON.
func (d Docs) nearestMessage(ctx context.Context, seq uint64) (raw batch.Raw, found bool, err error) {
	if raw, found, _ = readMessage(ctx, d.replicas, seq); found { // Only the leader's failure is final.
		return raw, true, nil
	}
	return d.Message(ctx, seq)
}

func readMessage(ctx context.Context, from *stream, seq uint64) (raw batch.Raw, found bool, err error) {
	message, err := from.get(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return batch.Raw{}, false, nil
	}
	if err != nil {
		return batch.Raw{}, false, err
	}
	return batch.Raw{Seq: seq, Arrival: message.Time, Data: message.Data, Control: IsControl(message.Subject)}, true, nil
}

// PurgeCommitted frees the messages that a confirmed manifest includes.
func (d Docs) PurgeCommitted(ctx context.Context, manifest Manifest) error {
	return d.stream.purgeThrough(ctx, manifest.Tally.AsOf)
}

// Pull joins the consumer that the ingest workers share.
//
// It takes no acknowledgements: the aggregator reads for itself whatever a dead
// worker took, sooner than the broker would redeliver it. It lives in memory, so
// after a restart of the broker it begins again at the first uncommitted message.
func (d Docs) Pull(ctx context.Context) (*Puller, error) {
	return pull(ctx, d.stream, jetstream.ConsumerConfig{Durable: "ingest"}, int(d.corpus.Conn().MaxPayload()))
}

// Restored reports whether the corpus began as a copy of another, whose sequences it carries on.
func (d Docs) Restored(ctx context.Context) (bool, error) {
	info, err := d.stream.info(ctx, "")
	return err == nil && info.Config.FirstSeq > 1, err
}

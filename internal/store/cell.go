// Package store keeps corpora in NATS JetStream: their settings, streams,
// manifests, objects, leases and results. docs/formats.md describes the layout.
package store

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

// errConflict means that a compare-and-set found another revision.
var errConflict = errors.New("another writer came first")

// cell is a value that changes by compare-and-set: the last message on a subject.
// Unlike a key of a NATS key-value bucket it is read from the stream's leader, so
// a read never returns less than was confirmed.
type cell struct {
	stream  *stream
	subject string
}

// read returns the value and its revision, which is 0 if there is none.
func (c cell) read(ctx context.Context) ([]byte, uint64, error) {
	handle, err := c.stream.handle(ctx)
	if err != nil {
		return nil, 0, err
	}
	message, err := handle.GetLastMsgForSubject(ctx, c.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, 0, nil
	}
	if err != nil {
		return nil, 0, err
	}
	return message.Data, message.Sequence, nil
}

// swap stores a value if the cell is still at this revision, and returns the new one.
func (c cell) swap(ctx context.Context, revision uint64, value []byte) (uint64, error) {
	ack, err := c.stream.js.Publish(ctx, c.subject, value, jetstream.WithRetryAttempts(0),
		jetstream.WithExpectStream(c.stream.name), jetstream.WithExpectLastSequencePerSubject(revision))
	if hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) || hasCode(err, jetstream.JSErrCodeStreamWrongLastSequenceConstant) {
		return 0, errConflict
	}
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// clear empties the cell if it is still at this revision.
func (c cell) clear(ctx context.Context, revision uint64) error {
	handle, err := c.stream.handle(ctx)
	if err != nil {
		return err
	}
	return handle.DeleteMsg(ctx, revision)
}

// JetStream's error codes that the client library does not name.
const (
	codeNoStorage       jetstream.ErrorCode = 10047
	codeSubjectsOverlap jetstream.ErrorCode = 10065
	codeNotClustered    jetstream.ErrorCode = 10074
	codeStreamFull      jetstream.ErrorCode = 10077
)

func hasCode(err error, code jetstream.ErrorCode) bool {
	api, ok := errors.AsType[*jetstream.APIError](err)
	return ok && api.ErrorCode == code
}

// ignoreMissing treats a stream that is not there as success.
func ignoreMissing(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil
	}
	return err
}

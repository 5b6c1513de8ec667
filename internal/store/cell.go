// Package store keeps corpora in NATS JetStream: their settings, streams,
// manifests, objects, leases and results. docs/formats.md describes the layout.
package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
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
	message, err := c.message(ctx)
	return message.Data, message.Sequence, err
}

// message returns the message that holds the value, or a zero one if there is none.
func (c cell) message(ctx context.Context) (jetstream.RawStreamMsg, error) {
	message, err := c.stream.last(ctx, c.subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return jetstream.RawStreamMsg{}, nil
	}
	if err != nil {
		return jetstream.RawStreamMsg{}, err
	}
	return *message, nil
}

// writeHeader tells one call of swap from any other, even one with the same value.
const writeHeader = "Fq-Write"

// swap stores a value if the cell is still at this revision, and returns the new one.
func (c cell) swap(ctx context.Context, revision uint64, value []byte) (uint64, error) {
	write := NewID()
	return c.stream.withRoom(ctx, len(value), func(ctx context.Context) (uint64, error) { return c.trySwap(ctx, write, revision, value) })
}

// trySwap sends one copy of a swap. If it is refused, an earlier copy may be the reason.
func (c cell) trySwap(ctx context.Context, write string, revision uint64, value []byte) (uint64, error) {
	message := &nats.Msg{Subject: c.subject, Header: nats.Header{writeHeader: {write}}, Data: value}
	ack, err := c.stream.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0),
		jetstream.WithExpectStream(c.stream.name), jetstream.WithExpectLastSequencePerSubject(revision))
	if err == nil {
		return ack.Sequence, nil
	}
	refused := hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence) || hasCode(err, jetstream.JSErrCodeStreamWrongLastSequenceConstant)
	if !refused && !errors.Is(err, jetstream.ErrNoStreamResponse) {
		return 0, err
	}
	stored, err := c.message(ctx)
	switch {
	case err != nil:
		return 0, err
	case stored.Header.Get(writeHeader) == write:
		return stored.Sequence, nil
	case revision == 0 && stored.Sequence == 0 && refused:
		// A value with a wrong checksum reads as none, and yet holds its place.
		_, err := c.stream.readAll(ctx, c.subject)
		return 0, cmp.Or(err, errUndecided)
	case stored.Sequence == revision:
		return 0, errUndecided
	}
	return 0, errConflict
}

// swapByID is [cell.swap] with no header that another stream would refuse. Its message's id names the
// revision that it follows, and the broker stores only the first with each id. That is a weaker fence:
// it holds among callers of swapByID, for as long as the broker remembers ids.
func (c cell) swapByID(ctx context.Context, revision uint64, value []byte) (uint64, error) {
	write, id := NewID(), fmt.Sprintf("%s/%s/%d", c.stream.name, c.subject, revision)
	return c.stream.withRoom(ctx, len(value), func(ctx context.Context) (uint64, error) {
		// A copy is sent only just after the revision has been seen, so that it cannot outlast the broker's memory.
		stored, err := c.message(ctx)
		if err == nil && stored.Sequence == revision {
			var ack *jetstream.PubAck
			message := &nats.Msg{Subject: c.subject, Header: nats.Header{writeHeader: {write}}, Data: value}
			if ack, err = c.stream.js.PublishMsg(ctx, message, jetstream.WithRetryAttempts(0), jetstream.WithMsgID(id)); err == nil && !ack.Duplicate {
				return ack.Sequence, nil
			}
			if err == nil {
				stored, err = c.message(ctx)
			}
		}
		switch {
		case hasCode(err, codeDuplicateUnderWay), errors.Is(err, jetstream.ErrNoStreamResponse):
			return 0, errUndecided
		case err != nil:
			return 0, err
		case stored.Header.Get(writeHeader) == write:
			return stored.Sequence, nil
		}
		return 0, errConflict
	})
}

// clear empties the cell if it is still at this revision.
func (c cell) clear(ctx context.Context, revision uint64) error {
	_, err := call(ctx, c.stream, func(ctx context.Context, handle jetstream.Stream) (struct{}, error) {
		return struct{}{}, handle.DeleteMsg(ctx, revision)
	})
	return err
}

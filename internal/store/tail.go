package store

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"
)

// errOvertaken is a lost lease to a job's runner, which reads the log again.
var errOvertaken = fmt.Errorf("the log has grown since it was read: %w", ErrLeaseLost)

// Tail is the end of a log, for a writer that must not repeat an event.
type Tail struct {
	// Uncovered holds the events that no cursor follows, because their writer was stopped in the middle of an append.
	Uncovered [][]byte

	log *Log
	end uint64
}

// Tail returns the log's end. Read the cursor after it, so that [Tail.Append] vouches for that too.
func (l *Log) Tail(ctx context.Context) (*Tail, error) {
	info, err := l.stream.info(ctx, "")
	if err != nil {
		return nil, err
	}
	t := &Tail{log: l, end: info.State.LastSeq}
	return t, l.stream.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
		if message.Subject == l.subject {
			t.Uncovered = append(t.Uncovered, message.Data)
		}
		return message.Subject != l.cursorSubject
	})
}

// Append is like [Log.Append], but stops with [ErrLeaseLost] as soon as anyone else has written to the log.
func (t *Tail) Append(ctx context.Context, events [][]byte, cursor []byte) error {
	// A plain subscriber receives even a message that the stream refuses, so look before sending one.
	info, err := t.log.stream.info(ctx, "")
	if err != nil {
		return err
	}
	if info.State.LastSeq != t.end {
		return errOvertaken
	}
	for _, event := range events {
		if err := t.write(ctx, t.log.subject, event); err != nil {
			return err
		}
	}
	return t.write(ctx, t.log.cursorSubject, cursor)
}

// write sends a message only once, for the same reason. After a failure, the next tail shows whether it was stored.
func (t *Tail) write(ctx context.Context, subject string, data []byte) error {
	ctx, cancel := context.WithTimeoutCause(ctx, apiTimeout, errSilent)
	defer cancel()
	ack, err := t.log.stream.js.Publish(ctx, subject, data, jetstream.WithRetryAttempts(0),
		jetstream.WithExpectStream(t.log.stream.name), jetstream.WithExpectLastSequence(t.end))
	switch {
	case hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence), hasCode(err, jetstream.JSErrCodeStreamWrongLastSequenceConstant):
		return errOvertaken
	case err == nil:
		t.end = ack.Sequence
	}
	return err
}

// Origin returns the cursor that the log was started with, which is empty if there is none.
func (l *Log) Origin(ctx context.Context) ([]byte, error) {
	cursor, _, err := l.start.read(ctx)
	return cursor, err
}

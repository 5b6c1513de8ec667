package store

import (
	"context"
	"errors"
	"slices"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Log is a bounded, replayable stream of events, which drops its oldest.
//
// The job that writes it keeps its cursor in the same stream, after the events
// that the cursor covers. So if a crash loses the stream's tail, the cursor goes
// back with it, and every event is written at least once.
type Log struct {
	stream                 *stream
	subject, cursorSubject string
	// start is synced to disk, which the stream's own tail may not be.
	start    cell
	maxBytes int64
}

func newLog(c *Corpus, stream *stream, subject string, maxBytes int64) *Log {
	return &Log{
		stream: stream, subject: c.subject(subject), cursorSubject: c.subject(subjectCursor, subject),
		start: cell{c.state, c.subject(subjectStart, subject)}, maxBytes: maxBytes,
	}
}

func (l *Log) config(replicas int) jetstream.StreamConfig {
	return unsynced(jetstream.StreamConfig{
		Name: l.stream.name, Subjects: []string{l.subject, l.cursorSubject}, MaxBytes: l.maxBytes, Replicas: replicas,
	})
}

// Start gives the log its first cursor, unless it has one.
func (l *Log) Start(ctx context.Context, cursor []byte) error {
	if _, revision, err := l.start.read(ctx); err != nil || revision != 0 {
		return err
	}
	if _, err := l.start.swap(ctx, 0, cursor); !errors.Is(err, errConflict) {
		return err
	}
	return nil
}

// Cursor returns the last cursor, which is empty if the log has not been started.
func (l *Log) Cursor(ctx context.Context) ([]byte, error) {
	cursor, revision, err := cell{l.stream, l.cursorSubject}.read(ctx)
	if err == nil && revision == 0 {
		cursor, _, err = l.start.read(ctx)
	}
	return cursor, err
}

// Publish writes events without moving the cursor.
func (l *Log) Publish(ctx context.Context, events [][]byte) error {
	messages := make([]*nats.Msg, len(events))
	for i, event := range events {
		messages[i] = &nats.Msg{Subject: l.subject, Data: event}
	}
	return l.stream.publishAll(ctx, messages)
}

// Append writes the events and then the cursor that follows them.
func (l *Log) Append(ctx context.Context, events [][]byte, cursor []byte) error {
	if err := l.Publish(ctx, events); err != nil {
		return err
	}
	return l.stream.publishAll(ctx, []*nats.Msg{{Subject: l.cursorSubject, Data: cursor}})
}

// Last returns up to limit of the newest events, oldest first. A limit of 0 means all.
func (l *Log) Last(ctx context.Context, limit int) ([][]byte, error) {
	var events [][]byte
	err := l.stream.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
		if message.Subject == l.subject {
			events = append(events, message.Data)
		}
		return limit == 0 || len(events) < limit
	})
	slices.Reverse(events)
	return events, err
}

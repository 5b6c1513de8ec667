package store

import (
	"bytes"
	"context"
	"errors"
	"fmt"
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
	corpus                 *Corpus
	stream                 *stream
	subject, cursorSubject string
	// start is synced to disk, which the stream's own tail may not be.
	start    cell
	maxBytes int64
}

func newLog(c *Corpus, stream *stream, subject string, maxBytes int64) *Log {
	return &Log{
		corpus: c, stream: stream, subject: c.subject(subject), cursorSubject: c.subject(subjectCursor, subject),
		start: cell{c.state, c.subject(subjectStart, subject)}, maxBytes: maxBytes,
	}
}

func (l *Log) config(replicas int) jetstream.StreamConfig {
	return unsynced(jetstream.StreamConfig{
		Name: l.stream.name, Subjects: []string{l.subject, l.cursorSubject}, MaxBytes: l.maxBytes, Replicas: replicas,
	})
}

// Started reports whether the log has a first cursor.
func (l *Log) Started(ctx context.Context) (bool, error) {
	cursor, _, err := l.start.read(ctx)
	return isCursor(cursor), err
}

// isCursor passes over the note, with no version, that an earlier release left in place of a restored corpus's first cursor.
func isCursor(data []byte) bool { return bytes.Contains(data, []byte(`"version"`)) }

// Start gives the log its first cursor, unless it has one.
func (l *Log) Start(ctx context.Context, cursor []byte) error {
	if err := l.provide(ctx); err != nil {
		return err
	}
	stored, revision, err := l.start.read(ctx)
	if err != nil || isCursor(stored) {
		return err
	}
	if _, err := l.start.swap(ctx, revision, cursor); !errors.Is(err, errConflict) {
		return err
	}
	return nil
}

// provide makes the log's stream, if its corpus is older than this kind of log.
func (l *Log) provide(ctx context.Context) error {
	if !l.corpus.layout.optional(l.stream.name) {
		return nil
	}
	return l.corpus.layout.provide(ctx, l.config(l.corpus.Settings().Storage.Replicas))
}

// Cursor returns the last cursor, which is empty if the log has not been started.
func (l *Log) Cursor(ctx context.Context) ([]byte, error) {
	cursor, revision, err := cell{l.stream, l.cursorSubject}.read(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) && l.corpus.layout.optional(l.stream.name) {
		return nil, nil
	}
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

// errOvertaken wraps ErrLeaseLost, so that the job's runner reads the log again and retries.
var errOvertaken = fmt.Errorf("the log has grown since it was read: %w", ErrLeaseLost)

// Tail is the end of a log, for a writer that must not repeat an event.
type Tail struct {
	// Uncovered holds the events that no cursor follows, because their writer was stopped in the middle of an append.
	Uncovered [][]byte

	end uint64
}

// Tail returns the log's end. Call it before [Log.Cursor]: an append at this tail then also fails if the cursor has moved.
func (l *Log) Tail(ctx context.Context) (*Tail, error) {
	info, err := l.stream.info(ctx, "")
	if err != nil {
		return nil, err
	}
	t := &Tail{end: info.State.LastSeq}
	return t, l.stream.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
		if message.Subject == l.subject {
			t.Uncovered = append(t.Uncovered, message.Data)
		}
		return message.Subject != l.cursorSubject
	})
}

// Append writes the events and then the cursor that follows them. With no tail it is fast, and
// a writer that has been replaced may repeat events. Given the tail that it is to follow, it stops
// with [ErrLeaseLost] as soon as anyone else has written to the log.
func (l *Log) Append(ctx context.Context, after *Tail, events [][]byte, cursor []byte) error {
	if after == nil {
		if err := l.Publish(ctx, events); err != nil {
			return err
		}
		return l.stream.publishAll(ctx, []*nats.Msg{{Subject: l.cursorSubject, Data: cursor}})
	}
	// A plain subscriber receives even a message that the stream refuses, so look before sending one.
	info, err := l.stream.info(ctx, "")
	if err != nil {
		return err
	}
	if info.State.LastSeq != after.end {
		return errOvertaken
	}
	for _, event := range events {
		if err := l.write(ctx, after, l.subject, event); err != nil {
			return err
		}
	}
	return l.write(ctx, after, l.cursorSubject, cursor)
}

// write sends a message only once, since plain subscribers would hear every copy. After a failure, the next tail shows whether it was stored.
func (l *Log) write(ctx context.Context, t *Tail, subject string, data []byte) error {
	ctx, cancel := WithPatience(ctx, l.stream.js.Conn(), apiTimeout, errSilent)
	defer cancel()
	ack, err := l.stream.js.Publish(ctx, subject, data, jetstream.WithRetryAttempts(0),
		jetstream.WithExpectStream(l.stream.name), jetstream.WithExpectLastSequence(t.end))
	switch {
	case hasCode(err, jetstream.JSErrCodeStreamWrongLastSequence), hasCode(err, jetstream.JSErrCodeStreamWrongLastSequenceConstant):
		return errOvertaken
	case err == nil:
		t.end = ack.Sequence
	case ctx.Err() != nil:
		return context.Cause(ctx)
	}
	return explainLimit(err)
}

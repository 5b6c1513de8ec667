package store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// A broker that starts from its index notices a wrong checksum only as it reads that message. When it next
// reads its files through, as after a crash, it cuts the file off there, with all that was written since.
// So a repair has it do that at once, and then puts back what could be read.

// SubjectRescan asks an embedded broker to restart, and to read through the files of the stream named in the body.
const SubjectRescan = "_FQ.rescan"

var errUnreadable = fmt.Errorf("%w, as its checksum is wrong; `fqstream repair` mends that", columnar.ErrDamaged)

// readAll returns the messages of each subject that matches the filter. If the broker
// lists one that it cannot read, it returns the others with [errUnreadable].
func (s *stream) readAll(ctx context.Context, filter string) (held map[string][][]byte, unreadable error) {
	info, err := s.info(ctx, filter)
	if err != nil {
		return nil, err
	}
	held = map[string][][]byte{}
	for subject, listed := range info.State.Subjects {
		if held[subject], err = s.readSubject(ctx, subject); err != nil {
			return nil, err
		}
		if uint64(len(held[subject])) >= listed {
			continue
		}
		// It may only have been removed since it was listed.
		again, readErr := s.readSubject(ctx, subject)
		now, err := s.info(ctx, subject)
		if err = cmp.Or(readErr, err); err != nil {
			return nil, err
		}
		if len(again) == len(held[subject]) && now.State.Subjects[subject] == listed {
			unreadable = fmt.Errorf("a message on %s is %w", subject, errUnreadable)
		}
	}
	return held, unreadable
}

// readSubject returns those of a subject's messages that can be read, oldest first.
func (s *stream) readSubject(ctx context.Context, subject string) (messages [][]byte, err error) {
	for next := uint64(1); ; {
		message, err := s.get(ctx, next, jetstream.WithGetMsgSubject(subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return messages, nil
		}
		if err != nil {
			return nil, err
		}
		messages, next = append(messages, message.Data), message.Sequence+1
	}
}

// scrub rids the stream of any message with a wrong checksum, and keeps the others.
func (s *stream) scrub(ctx context.Context, r *Repair) error {
	held, err := s.readAll(ctx, ">")
	if !errors.Is(err, errUnreadable) {
		return ignoreMissing(err)
	}
	if err := s.rescan(ctx); err != nil {
		return err
	}
	r.did("Removed a message with a wrong checksum from %s.", s.name)
	for subject, messages := range held {
		left, err := s.readSubject(ctx, subject)
		if err == nil && !slices.EqualFunc(left, messages, bytes.Equal) {
			err = s.purge(ctx, jetstream.WithPurgeSubject(subject))
			for i := 0; i < len(messages) && err == nil; i++ {
				_, err = s.publish(ctx, subject, NewID(), messages[i])
			}
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// rescan returns once the broker is back from reading the stream's files through.
func (s *stream) rescan(ctx context.Context) error {
	conn := s.js.Conn()
	if !isEmbedded(conn) {
		return fmt.Errorf("stream %s is %w, and only its server can mend that: stop nats-server, copy its store, "+
			"delete the file streams/%[1]s/msgs/index.db there, start it, and run repair again", s.name, columnar.ErrDamaged)
	}
	ctx, cancel := context.WithTimeoutCause(ctx, 5*time.Minute, errSilent)
	defer cancel()
	back := conn.StatusChanged(nats.CONNECTED)
	defer conn.RemoveStatusListener(back)
	if err := conn.Publish(SubjectRescan, []byte(s.name)); err != nil {
		return err
	}
	select {
	case <-back:
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}

// saveConfig has the broker write the stream's settings to disk. When it makes a stream over files
// whose settings it could not read, it leaves those as they are, and so would lose the stream again.
func (s *stream) saveConfig(ctx context.Context) error {
	info, err := s.info(ctx, "")
	if err == nil {
		info.Config.Description = "Repaired at " + time.Now().UTC().Format(time.RFC3339Nano)
		_, err = s.js.UpdateStream(ctx, info.Config)
	}
	return err
}

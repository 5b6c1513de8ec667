package store

import (
	"context"
	"errors"
	"math"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const toTheEnd = math.MaxUint64

// forward passes the messages from one sequence through another to visit, in order.
func (s *stream) forward(ctx context.Context, from, through uint64, visit func(*jetstream.RawStreamMsg) error) error {
	const fewMessages = 16 // More are quicker by a consumer.
	for range fewMessages {
		if from > through {
			return nil
		}
		message, err := s.get(ctx, from, jetstream.WithGetMsgSubject(">"))
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Sequence > through {
			return nil
		}
		if err == nil {
			from, err = message.Sequence+1, visit(message)
		}
		if err != nil {
			return err
		}
	}
	if from > through {
		return nil
	}
	next, err := s.consume(ctx, from, through, visit)
	if err != nil || next == 0 {
		return err
	}
	return s.forward(ctx, next, through, visit)
}

// consume is [stream.forward] by a consumer. If that stalls or skips, it returns the sequence to go on from, and otherwise 0.
func (s *stream) consume(ctx context.Context, from, through uint64, visit func(*jetstream.RawStreamMsg) error) (next uint64, err error) {
	const stall = 500 * time.Millisecond
	name := "read-" + NewID()
	config := jetstream.ConsumerConfig{Name: name, DeliverPolicy: jetstream.DeliverByStartSequencePolicy, OptStartSeq: from, Replicas: 1}
	puller, err := pull(ctx, s, config, int(s.js.Conn().MaxPayload()))
	if err != nil {
		return 0, err
	}
	defer func() {
		puller.Stop()
		_ = s.js.DeleteConsumer(ctx, s.name, name) // Otherwise the broker does, once it lies idle.
	}()
	for delivered := uint64(1); ; delivered++ {
		message, err := puller.NextWithin(ctx, stall)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			return from, nil
		}
		if err != nil {
			return 0, err
		}
		about, err := message.Metadata()
		switch {
		case err != nil:
			return 0, err
		case about.Sequence.Consumer != delivered:
			return from, nil
		case about.Sequence.Stream > through:
			return 0, nil
		}
		from = about.Sequence.Stream + 1
		err = visit(&jetstream.RawStreamMsg{Subject: message.Subject(), Sequence: from - 1, Data: message.Data(), Time: about.Timestamp})
		if err != nil || from > through || about.NumPending == 0 {
			return 0, err
		}
	}
}

// Position is a message of a log. A crash may lose a log's last messages, whose sequences are then used again, so it also has the broker's time.
type Position struct {
	Seq  uint64    `json:"seq"`
	Time time.Time `json:"time"`
}

// Extent returns the first sequence that the log still holds, and its last message. A log that has not been made is empty.
func (l *Log) Extent(ctx context.Context) (first uint64, last Position, err error) {
	info, err := l.stream.info(ctx, "")
	if err != nil {
		return 1, Position{}, ignoreMissing(err)
	}
	return max(info.State.FirstSeq, 1), Position{info.State.LastSeq, info.State.LastTime}, nil
}

// Gap is a run of sequences whose messages a log no longer has. Nothing tells which of them were events, and which cursors.
type Gap struct{ After, Through uint64 }

// Each passes the events from one sequence through another to visit, in order. It returns
// the gaps that it met, which [Log.Extent] cannot foretell: a full log drops more while it is read.
func (l *Log) Each(ctx context.Context, from, through uint64, visit func(at Position, event []byte)) (gaps []Gap, err error) {
	next := max(from, 1)
	err = l.stream.forward(ctx, from, through, func(message *jetstream.RawStreamMsg) error {
		if message.Sequence > next {
			gaps = append(gaps, Gap{next - 1, message.Sequence - 1})
		}
		if next = message.Sequence + 1; message.Subject == l.subject {
			visit(Position{message.Sequence, message.Time}, message.Data)
		}
		return nil
	})
	if next <= through {
		gaps = append(gaps, Gap{next - 1, through})
	}
	return gaps, err
}

// Event returns the event at a sequence, or nil if the log has dropped it.
func (l *Log) Event(ctx context.Context, seq uint64) ([]byte, error) {
	message, err := l.stream.get(ctx, seq)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return message.Data, nil
}

// Surviving returns the sequence of a position, unless a crash has lost that message. It then returns the last one that is left of those before.
func (l *Log) Surviving(ctx context.Context, position Position) (uint64, error) {
	first, last, err := l.Extent(ctx)
	if err != nil || position.Seq < first {
		return position.Seq, err
	}
	if position.Seq <= last.Seq {
		message, err := l.stream.get(ctx, position.Seq)
		if errors.Is(err, jetstream.ErrMsgNotFound) || err == nil && message.Time.Equal(position.Time) {
			return position.Seq, nil
		}
	}
	seq, err := l.SeqAt(ctx, position.Time)
	return min(seq, position.Seq), err
}

// SeqAt returns the last sequence that was written up to a time, or the last that has been dropped if that is later.
func (l *Log) SeqAt(ctx context.Context, at time.Time) (uint64, error) {
	first, last, err := l.Extent(ctx)
	if err != nil {
		return 0, err
	}
	low, high := first-1, last.Seq
	for low < high {
		middle := (low + high + 1) / 2
		switch message, err := l.stream.get(ctx, middle); {
		case errors.Is(err, jetstream.ErrMsgNotFound), err == nil && !message.Time.After(at):
			low = middle
		case err != nil:
			return 0, err
		default:
			high = middle - 1
		}
	}
	return low, nil
}

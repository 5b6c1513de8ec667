package store

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"
)

// Uncovered returns the events that no cursor follows, because their writer was stopped in the middle of an append.
func (l *Log) Uncovered(ctx context.Context) ([][]byte, error) {
	var events [][]byte
	err := l.stream.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
		if message.Subject == l.subject {
			events = append(events, message.Data)
		}
		return message.Subject != l.cursorSubject
	})
	return events, err
}

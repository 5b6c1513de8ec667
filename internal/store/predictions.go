package store

import (
	"context"

	"github.com/nats-io/nats.go"
)

// Restored reports whether the corpus began as a copy of another, whose sequences it carries on.
func (c *Corpus) Restored(ctx context.Context) (bool, error) {
	info, err := c.docs.info(ctx, "")
	return err == nil && info.Config.FirstSeq > 1, err
}

// Publish writes events without moving the cursor.
func (l *Log) Publish(ctx context.Context, events [][]byte) error {
	messages := make([]*nats.Msg, len(events))
	for i, event := range events {
		messages[i] = &nats.Msg{Subject: l.subject, Data: event}
	}
	return l.stream.publishAll(ctx, messages)
}

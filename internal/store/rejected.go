package store

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// PublishRejections records the refused lines of one message.
func (c *Corpus) PublishRejections(ctx context.Context, rejections []schema.Rejection) error {
	messages := make([]*nats.Msg, len(rejections))
	for i, rejection := range rejections {
		data, err := json.Marshal(rejection)
		if err != nil {
			return err
		}
		id := fmt.Sprintf("%d-%d", rejection.AsOf, i)
		messages[i] = &nats.Msg{Subject: c.subject(schema.SubjectRejected), Data: data, Header: nats.Header{jetstream.MsgIDHeader: {id}}}
	}
	return c.rejected.publishAll(ctx, messages)
}

// publishAll appends messages in order, with a bounded number unconfirmed.
func (s *stream) publishAll(ctx context.Context, messages []*nats.Msg) error {
	const inFlight = 128
	for some := range slices.Chunk(messages, inFlight) {
		futures := make([]jetstream.PubAckFuture, len(some))
		for i, message := range some {
			var err error
			if futures[i], err = s.js.PublishMsgAsync(message, jetstream.WithExpectStream(s.name), jetstream.WithStallWait(apiTimeout)); err != nil {
				return err
			}
		}
		for _, future := range futures {
			select {
			case <-future.Ok():
			case err := <-future.Err():
				return err
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// Rejections returns the last refused lines of the messages after one sequence
// and up to another, oldest first. A limit of 0 means all that the broker has kept.
func (c *Corpus) Rejections(ctx context.Context, after, through uint64, limit int) ([]schema.Rejection, error) {
	info, err := c.rejected.info(ctx, "")
	if err != nil {
		return nil, err
	}
	var rejections []schema.Rejection
	seen := map[string]bool{} // An aggregator that crashed before its commit reports them again.
	for seq := info.State.LastSeq; seq >= max(info.State.FirstSeq, 1) && (limit == 0 || len(rejections) < limit); seq-- {
		message, err := c.rejected.get(ctx, seq)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			break
		}
		if err != nil {
			return nil, err
		}
		var rejection schema.Rejection
		id := message.Header.Get(jetstream.MsgIDHeader)
		if json.Unmarshal(message.Data, &rejection) != nil || seen[id] || rejection.AsOf > through {
			continue
		}
		if rejection.AsOf <= after {
			break
		}
		seen[id], rejections = true, append(rejections, rejection)
	}
	slices.Reverse(rejections)
	return rejections, nil
}

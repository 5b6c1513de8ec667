package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// PublishRejections records the refused lines of whole messages, in order.
func (c *Corpus) PublishRejections(ctx context.Context, rejections []schema.Rejection) error {
	messages := make([]*nats.Msg, len(rejections))
	first := 0 // of the same message
	for i, rejection := range rejections {
		if rejection.AsOf != rejections[first].AsOf {
			first = i
		}
		data, err := json.Marshal(rejection)
		if err != nil {
			return err
		}
		id := fmt.Sprintf("%d-%d", rejection.AsOf, i-first)
		messages[i] = &nats.Msg{Subject: c.subject(schema.SubjectRejected), Data: data, Header: nats.Header{jetstream.MsgIDHeader: {id}}}
	}
	for some := range slices.Chunk(messages, unconfirmedMessages) {
		_, err := resend(ctx, 0, func(ctx context.Context) (struct{}, error) {
			err := c.rejected.publishAll(ctx, some)
			if hasCode(err, codeDuplicateUnderWay) {
				err = errUndecided
			}
			return struct{}{}, err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Rejections returns the last refused lines of the messages up to a sequence,
// oldest first. A limit of 0 means all that the broker has kept.
func (c *Corpus) Rejections(ctx context.Context, through uint64, limit int) ([]schema.Rejection, error) {
	var rejections []schema.Rejection
	seen := map[string]bool{} // An aggregator that crashed before its commit reports them again.
	err := c.rejected.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
		var rejection schema.Rejection
		id := message.Header.Get(jetstream.MsgIDHeader)
		if json.Unmarshal(message.Data, &rejection) == nil && !seen[id] && rejection.AsOf <= through {
			seen[id], rejections = true, append(rejections, rejection)
		}
		return limit == 0 || len(rejections) < limit
	})
	slices.Reverse(rejections)
	return rejections, err
}

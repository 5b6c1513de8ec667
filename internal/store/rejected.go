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

// Rejected is the list of the lines that a corpus refused.
type Rejected struct {
	corpus *Corpus
	stream *stream
}

// Publish records the refused lines of whole messages, in order.
func (r Rejected) Publish(ctx context.Context, rejections []schema.Rejection) error {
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
		messages[i] = &nats.Msg{Subject: r.corpus.subject(schema.SubjectRejected), Data: data, Header: nats.Header{jetstream.MsgIDHeader: {id}}}
	}
	for some := range slices.Chunk(messages, unconfirmedMessages) {
		_, err := resend(ctx, r.corpus.Conn(), 0, func(ctx context.Context) (struct{}, error) {
			err := r.stream.publishAll(ctx, some)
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

// Last returns the last refused lines of the messages up to a sequence,
// oldest first. A limit of 0 means all that the broker has kept.
func (r Rejected) Last(ctx context.Context, through uint64, limit int) ([]schema.Rejection, error) {
	var rejections []schema.Rejection
	seen := map[string]bool{} // An aggregator that crashed before its commit reports them again.
	err := r.stream.backward(ctx, func(message *jetstream.RawStreamMsg) bool {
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

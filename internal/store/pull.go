package store

import (
	"cmp"
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// Puller yields a stream's messages as they come.
type Puller struct {
	conn     *nats.Conn
	messages jetstream.MessagesContext
}

// pull consumes a stream, fetching ahead only a bounded number of bytes.
func pull(ctx context.Context, from *stream, config jetstream.ConsumerConfig, largestMessage int) (*Puller, error) {
	const messagesAhead, subjectBytes = 2000, 64 << 10
	const heartbeat = 5 * time.Second // A consumer whose server has died is given up after two.
	config.AckPolicy, config.MemoryStorage = jetstream.AckNonePolicy, true
	consumer, err := resend(ctx, from.js.Conn(), 0, func(ctx context.Context) (jetstream.Consumer, error) {
		return from.js.CreateOrUpdateConsumer(ctx, from.name, config)
	})
	if err != nil {
		return nil, explainLimit(err)
	}
	// A broker with a max_request_batch gives it to the consumer, and never serves a larger request.
	batch := min(messagesAhead, cmp.Or(consumer.CachedInfo().Config.MaxRequestBatch, messagesAhead))
	messages, err := consumer.Messages(jetstream.PullMaxMessagesWithBytesLimit(batch, largestMessage+subjectBytes), jetstream.PullHeartbeat(heartbeat))
	return &Puller{from.js.Conn(), messages}, err
}

// Next waits for a message.
//
// It begins with short waits. If a request is answered before the library has noted that it was sent, the
// library does not ask for more until it is called again, and one long wait would last until the heartbeat fails.
func (p *Puller) Next(ctx context.Context) (jetstream.Msg, error) {
	const shortestWait, longestWait = 10 * time.Millisecond, 320 * time.Millisecond
	for wait := shortestWait; wait <= longestWait; wait *= 2 {
		if message, err := p.NextWithin(ctx, wait); !errors.Is(err, context.DeadlineExceeded) {
			return message, err
		}
	}
	for {
		message, err := p.messages.Next(jetstream.NextContext(ctx))
		if !errors.Is(err, jetstream.ErrNoHeartbeat) || !p.wasHeldUp(ctx) {
			return message, err
		}
	}
}

// wasHeldUp reports whether heartbeats may have been queued behind a large message on a slow link, and waits for that to arrive.
func (p *Puller) wasHeldUp(ctx context.Context) bool {
	const slowPing = 250 * time.Millisecond
	began := time.Now()
	return drain(ctx, p.conn) && time.Since(began) > slowPing
}

// NextWithin returns [context.DeadlineExceeded] if no message comes in time.
func (p *Puller) NextWithin(ctx context.Context, wait time.Duration) (jetstream.Msg, error) {
	ctx, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	return p.messages.Next(jetstream.NextContext(ctx))
}

// Stop ends the pulling, and drops what was fetched ahead.
func (p *Puller) Stop() { p.messages.Stop() }

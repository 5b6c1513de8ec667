package store_test

import (
	"bytes"
	"net"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// lingering is a connection whose requests for messages are answered before their write returns, as on a busy machine.
type lingering struct{ net.Conn }

func (lingering) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return lingering{conn}, err
}

func (l lingering) Write(data []byte) (int, error) {
	if bytes.Contains(data, []byte("CONSUMER.MSG.NEXT")) {
		defer time.Sleep(30 * time.Millisecond)
	}
	return l.Conn.Write(data)
}

// A stall would end in a failed heartbeat.
func TestPullingGoesOnWhenAReplyOvertakesItsRequest(t *testing.T) {
	const messages, fillsARequest = 4, 40 << 10
	ctx := t.Context()
	conn, err := nats.Connect(testbed.Broker(t), nats.SetCustomDialer(lingering{}), nats.WriteBufferSize(1))
	testbed.Must(t, err)
	defer conn.Close()
	env, err := stage.NewEnv(conn, zerolog.Nop())
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	testbed.Must(t, corpus.Batches.Provision(ctx))
	for i := range byte(messages) {
		testbed.Must(t, corpus.Batches.Publish(ctx, bytes.Repeat([]byte{i}, fillsARequest)))
	}
	batches, err := corpus.PullBatchesUpTo(ctx, 0)
	testbed.Must(t, err)
	defer batches.Stop()
	for want := range byte(messages) {
		message, err := batches.Next(ctx)
		testbed.Must(t, err)
		if got := message.Data()[0]; got != want {
			t.Fatalf("got message %d, want %d", got, want)
		}
	}
}

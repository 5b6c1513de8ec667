package remote_test

import (
	"errors"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// The test plays the scorer of a later release.
func TestALaterVersionIsRefusedButALaterKeyIsNot(t *testing.T) {
	t.Parallel()
	catalog := testbed.Env(t, testbed.Broker(t)).Catalog
	conn := catalog.Conn()
	for message, want := range map[string]error{
		`{"version": 1, "documents": 3, "novel": true}`: nil,
		`{"version": 2, "documents": 3}`:                columnar.ErrTooNew,
		`{"documents": {"live": 3}, "version": 2}`:      columnar.ErrTooNew,
	} {
		scorer, err := conn.Subscribe("fq.news.query.stats", func(request *nats.Msg) { _ = request.Respond([]byte(message)) })
		testbed.Must(t, err)
		if _, err := remote.Ask(t.Context(), conn, "news", terms.Stats, schema.Query{}); !errors.Is(err, want) {
			t.Errorf("the reply %s gives %v, want %v", message, err, want)
		}
		testbed.Must(t, scorer.Unsubscribe())

		follower, err := remote.Follow(t.Context(), catalog, "news", schema.SubjectAlerts)
		testbed.Must(t, err)
		testbed.Must(t, conn.Publish("fq.news.alerts", []byte(message)))
		if _, err := follower.Next(t.Context()); !errors.Is(err, want) {
			t.Errorf("the event %s gives %v, want %v", message, err, want)
		}
		follower.Close()
	}
}

package store

import (
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// Catalog is the list of corpora on one broker.
type Catalog struct {
	js      jetstream.JetStream
	entries *stream
	leases  *stream
	jobs    map[string]schema.Job
}

// NewCatalog returns the catalog of the broker at the other end of conn.
func NewCatalog(conn *nats.Conn) (*Catalog, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(apiTimeout), jetstream.WithPublishAsyncTimeout(time.Minute))
	if err != nil {
		return nil, err
	}
	return &Catalog{js: js, entries: &stream{js: js, name: "FQ_CORPORA"}, leases: &stream{js: js, name: "FQ_LEASES"}}, nil
}

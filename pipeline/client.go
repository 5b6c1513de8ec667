package pipeline

import (
	"context"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/store"
)

// Client publishes to, asks and follows one corpus. Any number of goroutines may use it.
//
// Its calls ride out up to 30 seconds of a broker's or a worker's absence. A refusal is
// a [*github.com/fqstream/fqstream/schema.Error], whose code says whether to try again.
type Client struct {
	catalog *store.Catalog
	corpus  string
}

// WithJetStreamDomain returns a context that makes [NewClient], [Ingest], [Aggregate] and [Score] use
// the corpora of this JetStream domain, such as the hub's from a leaf node.
func WithJetStreamDomain(ctx context.Context, domain string) context.Context {
	return store.WithDomain(ctx, domain)
}

// NewClient returns a client of a corpus, which must exist. The connection stays the caller's to close.
func NewClient(ctx context.Context, conn *nats.Conn, corpus string) (*Client, error) {
	catalog, err := store.NewCatalogIn(conn, store.Domain(ctx))
	if err != nil {
		return nil, err
	}
	c := &Client{catalog: catalog, corpus: corpus}
	if _, err := c.open(ctx); err != nil {
		return nil, err
	}
	return c, nil
}

func (c *Client) open(ctx context.Context) (*store.Corpus, error) {
	return store.Retry(ctx, c.catalog.Conn(), func(ctx context.Context) (*store.Corpus, error) { return c.catalog.Open(ctx, c.corpus) })
}

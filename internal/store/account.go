package store

import (
	"context"
	"errors"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/schema"
)

// Catalog is the list of corpora on one broker.
type Catalog struct {
	js      jetstream.JetStream
	entries *stream
	leases  *stream
	jobs    map[string]schema.Job
	cache   *cache.Cache
}

// NewCatalog returns the catalog of the broker at the other end of conn.
func NewCatalog(conn *nats.Conn) (*Catalog, error) { return NewCatalogIn(conn, "") }

// NewCatalogIn returns the catalog in a JetStream domain, such as the hub's from a leaf node. An empty one is the broker's own.
func NewCatalogIn(conn *nats.Conn, domain string) (*Catalog, error) {
	options := []jetstream.JetStreamOpt{jetstream.WithDefaultTimeout(apiTimeout), jetstream.WithPublishAsyncTimeout(time.Minute)}
	js, err := jetstream.New(conn, options...)
	if domain != "" {
		js, err = jetstream.NewWithDomain(conn, domain, options...)
	}
	if err != nil {
		return nil, err
	}
	return &Catalog{js: js, entries: &stream{js: js, name: "FQ_CORPORA"}, leases: &stream{js: js, name: "FQ_LEASES"}, cache: cache.Temporary()}, nil
}

// Domain returns the catalog's JetStream domain, which is empty if it is the broker's own.
func (c *Catalog) Domain() string { return c.js.Options().Domain }

type domainKey struct{}

// WithDomain returns a context that names a JetStream domain, for functions that are given only a connection.
func WithDomain(ctx context.Context, domain string) context.Context {
	return context.WithValue(ctx, domainKey{}, domain)
}

// Domain returns what [WithDomain] was given, or nothing.
func Domain(ctx context.Context) string {
	domain, _ := ctx.Value(domainKey{}).(string)
	return domain
}

var errOtherCatalog = errors.New("another JetStream domain has fqstream's catalog, and would store this one's entries too: " +
	"use that one with --js-domain, or keep fq.> and $O.> off the leaf node's link with deny_exports and deny_imports")

// checkAlone refuses to go on if the catalog of another domain hears our subjects. A leaf node keeps
// JetStream's API to itself, but passes every other message on.
func (c *Catalog) checkAlone(ctx context.Context) error {
	listeners, err := c.countListeners(ctx)
	if err != nil || listeners == 0 {
		return err
	}
	if _, err = c.entries.info(ctx, ""); listeners > 1 || errors.Is(err, jetstream.ErrStreamNotFound) {
		return errOtherCatalog
	}
	return err
}

// countListeners sends the catalog a message that every stream refuses, and counts up to two refusals.
func (c *Catalog) countListeners(ctx context.Context) (int, error) {
	const firstWait, secondWait = time.Second, 250 * time.Millisecond
	conn := c.Conn()
	refusals, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return 0, err
	}
	defer func() { _ = refusals.Unsubscribe() }() // It fails only on a closed connection.
	err = conn.PublishMsg(&nats.Msg{Subject: catalogPrefix + "_", Reply: refusals.Subject, Header: nats.Header{jetstream.ExpectedStreamHeader: {"_"}}})
	if err != nil {
		return 0, err
	}
	heard := func(wait time.Duration) bool {
		ctx, cancel := context.WithTimeout(ctx, wait)
		defer cancel()
		_, err := refusals.NextMsgWithContext(ctx)
		return err == nil
	}
	switch hasDomains := conn.ConnectedDomain()+c.Domain() != ""; {
	case !heard(firstWait):
		return 0, nil
	case hasDomains && heard(secondWait): // Other brokers are spared this wait.
		return 2, nil
	}
	return 1, nil
}

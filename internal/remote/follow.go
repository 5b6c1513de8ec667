package remote

import (
	"bytes"
	"context"
	"errors"
	"strings"
	"sync"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// ErrBehind means that a follower was read too slowly, and messages were lost.
var ErrBehind = errors.New("the subscriber fell behind and lost messages: read faster, and subscribe again")

// Follower yields the messages of one subject. A score's subject begins with its
// last value, catches up after a reconnection, and never goes back in as_of.
type Follower struct {
	catalog *store.Catalog
	corpus  string
	// job is empty unless the subject is a score's.
	job          string
	subscription *nats.Subscription
	messages     chan []byte
	reconnected  chan nats.Status
	closed       chan struct{}
	closing      sync.Once
	// stale says that the stored score may be newer than last.
	stale      bool
	last       []byte
	lastHeader schema.Header
}

// Follow subscribes to a subject under fq.<corpus>., and returns once the broker knows of it.
func Follow(ctx context.Context, catalog *store.Catalog, corpus, subject string) (*Follower, error) {
	conn := catalog.Conn()
	f := &Follower{
		catalog: catalog, corpus: corpus, messages: make(chan []byte), closed: make(chan struct{}),
		reconnected: conn.StatusChanged(nats.CONNECTED, nats.CLOSED),
	}
	if job, isScore := strings.CutPrefix(subject, schema.SubjectScores+"."); isScore {
		f.job, f.stale = job, true
	}
	var err error
	f.subscription, err = conn.Subscribe(schema.Subject(corpus, subject), func(message *nats.Msg) {
		select {
		case f.messages <- message.Data:
		case <-f.closed:
		}
	})
	if err == nil {
		_, err = store.Retry(ctx, conn, func(context.Context) (struct{}, error) { return struct{}{}, conn.Flush() })
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Next waits for a message, which is a JSON object. Only one goroutine may call it.
func (f *Follower) Next(ctx context.Context) ([]byte, error) {
	for {
		data, err := f.receive(ctx)
		if err != nil {
			return nil, err
		}
		// Any client of the broker can publish on a subject, so what is not one of our messages is left out.
		var header schema.Header
		if !bytes.HasPrefix(data, []byte("{")) || json.Unmarshal(data, &header) != nil {
			continue
		}
		if err := checkVersion(header); err != nil {
			return nil, err
		}
		if f.isNews(header, data) {
			return data, nil
		}
	}
}

func (f *Follower) receive(ctx context.Context) ([]byte, error) {
	if f.catalog.Conn().IsClosed() {
		return nil, nats.ErrConnectionClosed
	}
	// A lost score is no loss, since a later one replaces it.
	if dropped, _ := f.subscription.Dropped(); dropped > 0 && f.job == "" {
		return nil, ErrBehind
	}
	if f.stale && f.catalog.Conn().IsConnected() {
		data, err := store.Retry(ctx, f.catalog.Conn(), f.stored)
		f.stale = err != nil
		return data, err
	}
	select {
	case data := <-f.messages:
		return data, nil
	case <-f.reconnected:
		f.stale = f.job != ""
		return nil, nil
	case <-f.closed:
		return nil, nats.ErrBadSubscription
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	}
}

func (f *Follower) stored(ctx context.Context) ([]byte, error) {
	corpus, err := f.catalog.Open(ctx, f.corpus)
	if err != nil {
		return nil, err
	}
	result, err := corpus.Results.Last(ctx, f.job)
	return result.Data, err
}

func (f *Follower) isNews(header schema.Header, data []byte) bool {
	if f.job == "" {
		return true
	}
	if header.Incarnation == f.lastHeader.Incarnation && header.AsOf < f.lastHeader.AsOf || bytes.Equal(data, f.last) {
		return false
	}
	f.last, f.lastHeader = data, header
	return true
}

// Close ends the subscription.
func (f *Follower) Close() {
	f.closing.Do(func() {
		close(f.closed)
		f.catalog.Conn().RemoveStatusListener(f.reconnected)
		_ = f.subscription.Unsubscribe() // It fails only if the subscription has already gone.
	})
}

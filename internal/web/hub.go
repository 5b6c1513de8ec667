package web

import (
	"bytes"
	"context"
	"strings"
	"sync"

	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// hub shares one subscription to each subject among all the event streams that
// want it, so that the broker's work does not grow with their number.
type hub struct {
	catalog *store.Catalog

	mu     sync.Mutex
	topics map[topicKey]*topic
}

// topicKey has the incarnation, so that a dropped corpus's last score is not shown as its successor's.
type topicKey struct{ corpus, incarnation, subject string }

type topic struct {
	stop context.CancelFunc
	// subscribed is closed once the broker knows of the subscription, or it has failed.
	subscribed chan struct{}
	listeners  map[*listener]struct{}
	// last is the newest event, if the subject is a score's.
	last []byte
}

func newHub(catalog *store.Catalog) *hub {
	return &hub{catalog: catalog, topics: map[topicKey]*topic{}}
}

// join sends a subject's events to a listener until leave is called.
func (h *hub) join(key topicKey, l *listener) (leave func()) {
	h.mu.Lock()
	t := h.topics[key]
	if t == nil {
		ctx, stop := context.WithCancel(context.Background())
		t = &topic{stop: stop, subscribed: make(chan struct{}), listeners: map[*listener]struct{}{}}
		h.topics[key] = t
		go h.relay(ctx, key, t)
	}
	t.listeners[l] = struct{}{}
	if t.last != nil {
		l.send(t.last)
	}
	h.mu.Unlock()
	<-t.subscribed
	return func() {
		h.mu.Lock()
		defer h.mu.Unlock()
		if delete(t.listeners, l); len(t.listeners) == 0 {
			h.retire(key, t)
		}
	}
}

// retire needs the lock.
func (h *hub) retire(key topicKey, t *topic) {
	if t.stop(); h.topics[key] == t {
		delete(h.topics, key)
	}
}

func (h *hub) relay(ctx context.Context, key topicKey, t *topic) {
	follower, err := remote.Follow(ctx, h.catalog, key.corpus, key.subject)
	close(t.subscribed)
	if err == nil {
		defer follower.Close()
	}
	for err == nil {
		var data []byte
		if data, err = follower.Next(ctx); err == nil {
			h.broadcast(t, event(key.subject, data), strings.HasPrefix(key.subject, schema.SubjectScores))
		}
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	h.retire(key, t)
	for l := range t.listeners {
		l.drop(err)
	}
}

func (h *hub) broadcast(t *topic, event []byte, keep bool) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if keep {
		t.last = event
	}
	for l := range t.listeners {
		l.send(event)
	}
}

// event frames valid JSON, in which a line break can only be space, so that it cannot end its event early.
func event(name string, data []byte) []byte {
	frame := append([]byte("event: "+name+"\ndata: "), data...)
	for rest := frame[len(frame)-len(data):]; ; {
		at := bytes.IndexAny(rest, "\r\n")
		if at < 0 {
			return append(frame, "\n\n"...)
		}
		rest[at], rest = ' ', rest[at:]
	}
}

// listener is the queue of one event stream. Sending to it never waits.
type listener struct {
	limit int
	wake  chan struct{}
	drop  context.CancelCauseFunc

	mu     sync.Mutex
	events [][]byte
	bytes  int
}

var errSlow = schema.Errorf(schema.CodeTooMany, "this stream was read too slowly and has been dropped: connect again")

func (l *listener) send(event []byte) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.bytes > l.limit {
		l.drop(errSlow)
		return
	}
	l.events, l.bytes = append(l.events, event), l.bytes+len(event)
	select {
	case l.wake <- struct{}{}:
	default:
	}
}

func (l *listener) take() [][]byte {
	l.mu.Lock()
	defer l.mu.Unlock()
	events := l.events
	l.events, l.bytes = nil, 0
	return events
}

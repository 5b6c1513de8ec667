package testbed

import (
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

// Receiver takes webhooks' posts on loopback.
type Receiver struct {
	URL, Host string
	// Down makes it answer 503.
	Down atomic.Bool

	mu    sync.Mutex
	posts []Post
}

// Post is one request to a [Receiver].
type Post struct {
	Header http.Header
	Body   string
	// Notice is whatever the body has of a monitor's event.
	schema.Notice
	Refused bool
}

// NewReceiver starts a receiver that lasts as long as the test.
func NewReceiver(t testing.TB) *Receiver {
	r := new(Receiver)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return // Its sender was stopped.
		}
		post := Post{Header: request.Header, Body: string(body), Refused: r.Down.Load()}
		_ = json.Unmarshal(body, &post.Notice) // A relayed event shares only its first keys.
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.posts = append(r.posts, post); post.Refused {
			w.WriteHeader(http.StatusServiceUnavailable)
		}
	}))
	t.Cleanup(server.Close)
	r.URL, r.Host = server.URL, server.Listener.Addr().String()
	return r
}

// Posts returns every post so far, in order.
func (r *Receiver) Posts() []Post {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.posts)
}

// Documents returns the ids in a monitor's accepted posts. As a real receiver would, it drops those whose webhook-id it has seen.
func (r *Receiver) Documents(monitor string) (ids []string) {
	seen := map[string]bool{}
	for _, post := range r.Posts() {
		if id := post.Header.Get("webhook-id"); post.Monitor == monitor && !post.Refused && !seen[id] {
			seen[id], ids = true, append(ids, post.ID)
		}
	}
	return ids
}

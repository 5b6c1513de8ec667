package web

import (
	"errors"
	"net/http"
	"regexp"
	"time"

	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Options say whom a gateway serves.
type Options struct {
	// Corpus is the one that the dashboard opens on.
	Corpus string
	// Token, if not empty, is required as a bearer token.
	Token string
	// Hosts are the names, besides localhost and IP addresses, under which a server with no token answers.
	Hosts  []string
	Limits Limits
}

// gateway turns HTTP requests into calls to the broker. It keeps no state of a corpus.
type gateway struct {
	Options
	catalog                         *store.Catalog
	hub                             *hub
	feeders                         feed.Shared
	queries, uploads, streams, held *semaphore.Weighted
}

// Gateway returns the HTTP API, the dashboard and the probes.
func Gateway(catalog *store.Catalog, options Options) http.Handler {
	g := &gateway{
		Options: options, catalog: catalog, hub: newHub(catalog),
		queries: semaphore.NewWeighted(int64(options.Limits.Requests)),
		uploads: semaphore.NewWeighted(int64(options.Limits.Requests)),
		streams: semaphore.NewWeighted(int64(options.Limits.Streams)),
		held:    semaphore.NewWeighted(options.Limits.HeldBytes),
	}
	probes := Probes(catalog.Domain(), catalog.Conn)
	mux := http.NewServeMux()
	mux.Handle("/healthz", probes)
	mux.Handle("/readyz", probes)
	mux.Handle("/metrics", g.guarded(http.MethodGet, func(w http.ResponseWriter, r *http.Request) error {
		probes.ServeHTTP(w, r)
		return nil
	}))
	mux.Handle("/v1/corpora", g.guarded(http.MethodGet, g.admitted(g.queries, "queries", g.listCorpora)))
	mux.Handle("/v1/corpora/{corpus}/docs", g.guarded(http.MethodPost, g.admitted(g.uploads, "uploads", g.takeDocuments)))
	mux.Handle("/v1/corpora/{corpus}/events", g.guarded(http.MethodGet, g.admitted(g.streams, "event streams", g.streamEvents)))
	mux.Handle("/v1/corpora/{corpus}/{command}", g.guarded(http.MethodPost, g.admitted(g.queries, "queries", g.query)))
	g.routeMonitors(mux)
	mux.Handle("/v1/openapi.json", g.guarded(http.MethodGet, func(w http.ResponseWriter, _ *http.Request) error {
		g.writeJSON(w, http.StatusOK, []byte(schema.OpenAPI))
		return nil
	}))
	mux.Handle("/{$}", g.route(http.MethodGet, serveStatic))
	mux.Handle("/static/{file}", g.route(http.MethodGet, serveStatic))
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		g.fail(w, schema.Errorf(schema.CodeNotFound, "there is nothing at %.100q: /v1/openapi.json lists the paths", r.URL.Path))
	})
	return withSafetyHeaders(mux)
}

// handler is a route that leaves it to its caller to report a failure. It must not fail once it has written.
type handler func(http.ResponseWriter, *http.Request) error

// admitted refuses a request at once if there is no room for it, or no broker to pass it to.
func (g *gateway) admitted(room *semaphore.Weighted, kind string, next handler) handler {
	return func(w http.ResponseWriter, r *http.Request) error {
		if !room.TryAcquire(1) {
			return schema.Errorf(schema.CodeTooMany, "this server has too many %s open: try again, or add another with `fqstream serve --nats`", kind)
		}
		defer room.Release(1)
		if !g.catalog.Conn().IsConnected() {
			return schema.Errorf(schema.CodeUnavailable, "this server has lost its broker and is reconnecting: try again")
		}
		return next(w, r)
	}
}

func (g *gateway) listCorpora(w http.ResponseWriter, r *http.Request) error {
	names, err := store.Retry(r.Context(), g.catalog.Conn(), g.catalog.Names)
	if err != nil {
		return err
	}
	list := schema.Corpora{Version: schema.MessageVersion, Default: g.Corpus}
	for _, name := range names {
		list.Corpora = append(list.Corpora, schema.CorpusName{Name: name})
	}
	return reply(g, w, list)
}

// commandName keeps a path from adding tokens or wildcards to a subject.
var commandName = regexp.MustCompile(`^[a-z][a-z0-9_-]{0,63}$`)

// query passes a request to the scorers as it is, so that a new query needs nothing here.
func (g *gateway) query(w http.ResponseWriter, r *http.Request) error {
	command := r.PathValue("command")
	if !commandName.MatchString(command) {
		return schema.Errorf(schema.CodeNotFound, "there is no query %.60q: /v1/openapi.json lists them", command)
	}
	if r.URL.RawQuery != "" {
		return schema.Errorf(schema.CodeBadRequest, `a query takes no parameters in its address: send them as a JSON object, such as {"top": 5}`)
	}
	body, release, err := g.readBody(w, r)
	defer release()
	if err != nil {
		return err
	}
	answer, err := remote.Request(r.Context(), g.catalog.Conn(), r.PathValue("corpus"), command, body)
	if err == nil {
		g.writeJSON(w, http.StatusOK, answer)
	}
	return err
}

func reply[T any](g *gateway, w http.ResponseWriter, message T) error {
	data, err := query.Encode(message)
	if err == nil {
		g.writeJSON(w, http.StatusOK, data)
	}
	return err
}

func (g *gateway) writeJSON(w http.ResponseWriter, status int, data []byte) {
	_ = http.NewResponseController(w).SetWriteDeadline(time.Now().Add(g.Limits.WriteTime)) // Every server of ours supports it.
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n')) // A client that has gone needs no answer.
}

var statuses = map[string]int{
	schema.CodeBadRequest:       http.StatusBadRequest,
	schema.CodeUnauthorized:     http.StatusUnauthorized,
	schema.CodeForbidden:        http.StatusForbidden,
	schema.CodeNotFound:         http.StatusNotFound,
	schema.CodeMethodNotAllowed: http.StatusMethodNotAllowed,
	schema.CodeTimeout:          http.StatusRequestTimeout,
	schema.CodeCursorExpired:    http.StatusGone,
	schema.CodeTooLarge:         http.StatusRequestEntityTooLarge,
	schema.CodeTooMany:          http.StatusTooManyRequests,
	schema.CodeUnavailable:      http.StatusServiceUnavailable,
	schema.CodeDiskFull:         http.StatusServiceUnavailable,
	schema.CodeStalled:          http.StatusServiceUnavailable,
}

// failure gives an error with no code of its own the code for trouble between here and the workers.
func failure(err error) schema.Failure {
	code := schema.CodeUnavailable
	if known, ok := errors.AsType[*schema.Error](err); ok {
		code = known.Code
	}
	return schema.Failure{Error: &schema.Error{Code: code, Message: err.Error()}}
}

func (g *gateway) fail(w http.ResponseWriter, err error) {
	message := failure(err)
	status, known := statuses[message.Error.Code]
	if !known {
		status = http.StatusInternalServerError
	}
	if status == http.StatusTooManyRequests || status == http.StatusServiceUnavailable {
		w.Header().Set("Retry-After", "1")
	}
	// The server reads what is left of a small body before it answers, and must not wait long for it.
	_ = http.NewResponseController(w).SetReadDeadline(time.Now().Add(headerTime))
	data, _ := query.Encode(message) // Two strings cannot fail.
	g.writeJSON(w, status, data)
}

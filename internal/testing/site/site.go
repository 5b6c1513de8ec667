// Package site gives tests the whole pipeline, with a corpus and the HTTP API in front of it.
package site

import (
	"bufio"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

// Site is a running service with the English corpus "news", whose jobs run after every commit.
type Site struct {
	// Env has a connection of its own, which the server shares.
	Env    stage.Env
	Corpus *store.Corpus
	Server *httptest.Server
	// Broker is the broker's URL.
	Broker string
	t      testing.TB
}

// Path is where the corpus's routes begin.
const Path = "/v1/corpora/news/"

// Start starts a site. Each change alters the server's default options.
func Start(t testing.TB, changes ...func(*web.Options)) *Site {
	t.Helper()
	return StartPostingTo(t, nil, changes...)
}

// StartPostingTo is [Start] for a site whose monitors may post to these hosts.
func StartPostingTo(t testing.TB, webhookHosts []string, changes ...func(*web.Options)) *Site {
	t.Helper()
	s := &Site{Broker: testbed.Broker(t), t: t}
	s.Env = testbed.Env(t, s.Broker)
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	settings := questions.NewCorpus("news", analyzer)
	settings.Counting.Phrases = true
	for name, job := range settings.Jobs {
		settings.Jobs[name] = schema.Job{Size: job.Size}
	}
	s.Corpus = testbed.Corpus(t, s.Env, settings)
	env := testbed.Env(t, s.Broker)
	env.WebhookHosts = webhookHosts
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = stages.Stop(nil) })

	options := web.Options{Corpus: "news", Limits: web.DefaultLimits}
	for _, change := range changes {
		change(&options)
	}
	s.Server = httptest.NewServer(web.Gateway(s.Env.Catalog, options))
	t.Cleanup(s.Server.Close)
	return s
}

// Open sends a request with these headers, given as name and value in turn. The reply is closed when the test ends.
func (s *Site) Open(method, path string, body io.Reader, headers ...string) *http.Response {
	s.t.Helper()
	request, err := http.NewRequestWithContext(s.t.Context(), method, s.Server.URL+path, body)
	testbed.Must(s.t, err)
	for i := 0; i < len(headers); i += 2 {
		request.Header.Set(headers[i], headers[i+1])
	}
	request.Host = request.Header.Get("Host")
	response, err := s.Server.Client().Do(request)
	testbed.Must(s.t, err)
	s.t.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// Call is [Site.Open] that reads the whole reply.
func (s *Site) Call(method, path, body string, headers ...string) (status int, reply []byte) {
	s.t.Helper()
	response := s.Open(method, path, strings.NewReader(body), headers...)
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	testbed.Must(s.t, err)
	return response.StatusCode, reply
}

// Post sends a query or documents to the corpus, and fails the test unless that succeeds.
func Post[R any](s *Site, command, body string, headers ...string) (reply R) {
	s.t.Helper()
	status, data := s.Call(http.MethodPost, Path+command, body, headers...)
	if status != http.StatusOK {
		s.t.Fatalf("%s %.200s: status %d: %s", command, body, status, data)
	}
	testbed.Must(s.t, json.Unmarshal(data, &reply))
	return reply
}

// Events opens an event stream, and returns a function that waits for its next event. At the end the name is empty.
func (s *Site) Events(query string) (next func() (name string, data []byte)) {
	s.t.Helper()
	response := s.Open(http.MethodGet, Path+"events"+query, nil) //nolint:bodyclose // Open sees to it.
	if response.StatusCode != http.StatusOK {
		s.t.Fatalf("events%s: status %d", query, response.StatusCode)
	}
	lines := bufio.NewScanner(response.Body)
	lines.Buffer(nil, 2<<20)
	return func() (name string, data []byte) {
		for lines.Scan() {
			switch field, value, _ := strings.Cut(lines.Text(), ": "); {
			case field == "event":
				name = value
			case field == "data":
				data = append(data, value...)
			case lines.Text() == "" && name != "":
				return name, data
			}
		}
		return "", nil
	}
}

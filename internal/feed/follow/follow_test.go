package follow

import (
	"bytes"
	"compress/gzip"
	"fmt"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// site is a server whose answer a test changes between polls.
type site struct {
	*testing.T
	Follower
	feed   Feed
	answer chan http.HandlerFunc
	read   uint64
}

func newSite(t *testing.T) *site {
	t.Parallel()
	s := &site{T: t, answer: make(chan http.HandlerFunc, 2)}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { (<-s.answer)(w, r) }))
	t.Cleanup(server.Close)
	var err error
	s.feed, err = NewFeed(server.URL+"/news?desk=4&api_key=hush", source.Options{})
	testbed.Must(t, err)
	s.Follower = Follower{Corpus: testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news")), Every: time.Minute}
	return s
}

var idPattern = regexp.MustCompile(`"id":"(\w+)"`)

// expect polls once, as a process that has just started would, and checks which ids were published.
func (s *site) expect(ids string, answers ...http.HandlerFunc) Poll {
	s.Helper()
	for _, answer := range answers {
		s.answer <- answer
	}
	poll, _ := s.poll(s.Context(), s.feed, 0)
	_, last, err := s.Corpus.Docs.Extent(s.Context())
	testbed.Must(s, err)
	var got []string
	for ; s.read < last; s.read++ {
		message, _, err := s.Corpus.Docs.Message(s.Context(), s.read+1)
		testbed.Must(s, err)
		for _, match := range idPattern.FindAllSubmatch(message.Data, -1) {
			got = append(got, string(match[1]))
		}
	}
	if strings.Join(got, " ") != ids {
		s.Errorf("published %q, want %q; the poll is %+v", got, ids, poll)
	}
	return poll
}

// items answers with a feed of "id title day" items.
func items(listed ...string) http.HandlerFunc {
	body := "<rss><channel>"
	for _, item := range listed {
		parts := strings.Fields(item)
		body += fmt.Sprintf("<item><guid>%s</guid><title>%s</title><pubDate>%s Mar 2025</pubDate></item>", parts[0], parts[1], parts[2])
	}
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("ETag", `"tag"`)
		w.Header().Set("Last-Modified", "Fri, 14 Mar 2025 21:30:00 GMT")
		_, _ = fmt.Fprint(w, body+"</channel></rss>")
	}
}

func TestOnlyWhatHasChangedIsSentOldestFirst(t *testing.T) {
	s := newSite(t)
	s.expect("a b c", items("b elm 2", "c fir 3", "a oak 1"))
	unchanged := s.expect("", func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("If-None-Match") == `"tag"` && r.Header.Get("If-Modified-Since") == "Fri, 14 Mar 2025 21:30:00 GMT" {
			w.WriteHeader(http.StatusNotModified)
		}
	})
	if unchanged.Status.Error != "" {
		t.Errorf("the validators were not sent: %+v", unchanged)
	}
	s.expect("b d", items("d ash 4", "c fir 3", "b yew 2"))
	s.expect("b", items("b elm 2", "a oak 1")) // One is changed back, and one had only left the feed.
	s.expect("e", items("e new 6", "e old 5"))
	s.expect("", items("e new 6", "e old 5"))
}

func TestFailuresShowInTheStatus(t *testing.T) {
	s := newSite(t)
	moved := func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, "/moved", http.StatusFound) }
	succeeded := s.expect("a", moved, items("a oak 1")).Status.LastSuccess
	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("a redirect to another server was followed") }))
	defer other.Close()
	var bomb bytes.Buffer
	zipper, _ := gzip.NewWriterLevel(&bomb, gzip.BestSpeed)
	_, _ = zipper.Write(make([]byte, maxBodyBytes+1))
	testbed.Must(t, zipper.Close())
	for want, answer := range map[string]http.HandlerFunc{
		"this is a web page":     func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<!DOCTYPE html><html><p>News") },
		"it has moved to":        func(w http.ResponseWriter, r *http.Request) { http.Redirect(w, r, other.URL, http.StatusFound) },
		"expands past the limit": func(w http.ResponseWriter, _ *http.Request) { _, _ = w.Write(bomb.Bytes()) },
		"unexpected EOF":         func(w http.ResponseWriter, _ *http.Request) { _, _ = fmt.Fprint(w, "<rss><item><guid>b</guid></item>") },
		"429 Too Many Requests": func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Retry-After", "7200")
			w.WriteHeader(http.StatusTooManyRequests)
		},
	} {
		s.expect("", answer)
		status, err := s.Corpus.Health.Status(t.Context())
		testbed.Must(t, err)
		got, wait := status.Sources[0], time.Minute
		if strings.HasPrefix(want, "429") {
			wait = 2 * time.Hour
		}
		if !strings.Contains(got.Error, want) || !got.LastSuccess.Equal(succeeded) || strings.Contains(fmt.Sprint(got), "hush") ||
			got.NextPoll.Before(succeeded.Add(wait)) || time.Until(got.NextPoll) > wait {
			t.Errorf("got %+v, want %q and a wait of %s", got, want, wait)
		}
	}
}

func TestWaits(t *testing.T) {
	for failures, minutes := range []time.Duration{5, 5, 10, 20, 40, 60, 60} {
		if got := backoff(5*time.Minute, failures); got != minutes*time.Minute {
			t.Errorf("after %d failures the wait is %s", failures, got)
		}
	}
	now := time.Date(2025, 3, 14, 21, 0, 0, 0, time.UTC)
	for header, want := range map[string]time.Duration{"Fri, 14 Mar 2025 21:30:00 GMT": 30 * time.Minute, "99999999999": 24 * time.Hour, "soon": 0} {
		if got := retryAfter(header, now); got != want {
			t.Errorf("Retry-After: %s gives %s", header, got)
		}
	}
}

package web_test

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/web"
	"github.com/fqstream/fqstream/schema"
)

// await returns the first event that is wanted.
func await[M any](t *testing.T, next func() (string, []byte), subject string, wanted func(M) bool) M {
	t.Helper()
	for {
		var message M
		name, data := next()
		if name != subject {
			t.Fatalf("got the event %q %.200s, want %s", name, data, subject)
		}
		if testbed.Must(t, json.Unmarshal(data, &message)); wanted(message) {
			return message
		}
	}
}

func TestAStreamBeginsWithTheLastScore(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	asOf := site.Post[schema.Receipt](s, "docs", `{"text":"oak"}`+`{"text":"elm"}`).AsOf
	testbed.Eventually(t, "terms are scored", func() bool {
		result, err := s.Corpus.Results.Last(t.Context(), schema.JobTerms)
		return err == nil && result.AsOf == asOf
	})
	first := func(schema.Terms) bool { return true }
	// The second shares the first one's subscription.
	streams := []func() (string, []byte){s.Events("?subject=scores.terms"), s.Events("?subject=scores.terms,scores.terms")}
	for _, next := range streams {
		if terms := await(t, next, "scores.terms", first); len(terms.Terms) != 2 {
			t.Errorf("began with %+v", terms)
		}
	}
	site.Post[schema.Receipt](s, "docs", `{"text":"ash"}`)
	for _, next := range streams {
		await(t, next, "scores.terms", func(terms schema.Terms) bool { return len(terms.Terms) == 3 })
	}
}

func TestTextCannotForgeAnEvent(t *testing.T) {
	t.Parallel()
	s := site.Start(t)
	next := s.Events("?subject=predictions")
	const forged = "x\n\nevent: alerts\r\ndata: {}\n\n"
	for _, message := range []string{forged, "{\r\n\n\"id\":\n\n\"spread\"}"} {
		testbed.Must(t, s.Env.Catalog.Conn().Publish("fq.news.predictions", []byte(message)))
	}
	if p := await(t, next, "predictions", func(schema.Prediction) bool { return true }); p.ID != "spread" {
		t.Errorf("got %+v", p)
	}
	site.Post[schema.Stats](s, "stats", "")
	site.Post[schema.Receipt](s, "docs", fmt.Sprintf(`{"id":%q,"text":"a"}`, forged))
	await(t, next, "predictions", func(p schema.Prediction) bool { return p.ID == forged })
}

func TestASlowStreamIsDroppedAndHoldsNobodyUp(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Limits.BacklogBytes = 1 << 20 })
	slow, quick := s.Events("?subject=alerts"), s.Events("?subject=alerts")
	const sent = 50 // of 800 KB, which is more than the sockets hold
	padding := strings.Repeat("x", 800_000)
	for n := range uint64(sent) {
		testbed.Must(t, s.Env.Catalog.Conn().Publish("fq.news.alerts", fmt.Appendf(nil, `{"as_of":%d,"padding":"%s"}`, n, padding)))
		if got := await(t, quick, "alerts", func(schema.Header) bool { return true }); got.AsOf != n {
			t.Fatalf("the quick stream got event %d, want %d", got.AsOf, n)
		}
	}
	got := 0
	name, data := slow()
	for ; name == "alerts" && got < sent-1; name, data = slow() {
		got++
	}
	// If the write's time limit came first, there was no room for the notice.
	if name != "" && (name != "dropped" || !strings.Contains(string(data), "too slowly")) {
		t.Errorf("after %d events the slow stream had %q %.100s", got, name, data)
	}
}

func TestOpenStreamsAreBounded(t *testing.T) {
	t.Parallel()
	s := site.Start(t, func(o *web.Options) { o.Limits.Streams = 1 })
	conn := s.Env.Catalog.Conn()
	stream := s.Open(get, site.Path+"events", nil)
	expect(t, s, http.StatusTooManyRequests, "event streams", get, site.Path+"events", "")
	expect(t, s, http.StatusOK, "documents", post, site.Path+"stats", "")
	subscriptions := conn.NumSubscriptions()
	_ = stream.Body.Close()
	testbed.Eventually(t, "its subscriptions have ended", func() bool { return conn.NumSubscriptions() == subscriptions-len(questions.Subjects) })
	testbed.Eventually(t, "there is room again", func() bool {
		status, _ := s.Call(http.MethodHead, site.Path+"events", "")
		return status == http.StatusOK
	})
}

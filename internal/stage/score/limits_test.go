package score_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

func (s *served) sendf(format string, args ...any) {
	_, err := s.Docs.Publish(s.t.Context(), store.NewID(), fmt.Appendf(nil, format, args...))
	testbed.Must(s.t, err)
}

func (s *served) refuses(command, body, naming string) {
	s.t.Helper()
	_, err := remote.Request(s.t.Context(), s.Conn(), "news", command, []byte(body))
	if !schema.HasCode(err, schema.CodeTooLarge) || !strings.Contains(err.Error(), naming) {
		s.t.Errorf("%s %.100s: got %v, want too_large naming %s", command, body, err, naming)
	}
}

func numbered(format string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, format, i)
	}
	return text.String()
}

// A relabel brings no text, so it is a way past the limit on a document's cells.
func TestTooManyCellsStopOnlyTheCategoriesAndOnlyUntilADelete(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	s.sendf(`{"id":"plain","text":"storm","label":"weather"}`)
	s.sendf(`{"id":"wide","tags":["t"],"text":%q}`, numbered("w%d ", counts.MaxCells/1000+1))
	s.sendf(`{"id":"wide","relabel":[%s"last"]}`, numbered("%d,", 999))
	for range 2 {
		s.refuses("categories", `{}`, `"wide"`)
		s.refuses("classify", `{"text":"storm"}`, `"wide"`)
		s.refuses("terms", `{"tag":"t","category":"last"}`, `"wide"`)
		if failure := s.request("fq.news.query.terms", `{}`).Error; failure != nil {
			t.Errorf("the terms fail too: %v", failure)
		}
		s.add("more")
	}
	s.sendf(`{"id":"wide","delete":true}`)
	reply, err := remote.Ask(t.Context(), s.Conn(), "news", categories.Categories, schema.CategoriesQuery{})
	if err != nil || len(reply.Categories) != 1 || reply.Categories[0].Documents != 1 {
		t.Errorf("after the delete the categories are %+v, %v", reply, err)
	}
}

func TestHitsAreBoundedByTheirOwnBytes(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	for i := range 10 {
		s.sendf(`{"id":%d,"text":"storm","meta":%q}`, i, strings.Repeat("m", 60_000))
	}
	s.add("calm")
	queries := func(text string, count int) schema.SearchQuery {
		q := schema.SearchQuery{List: schema.List{Top: new(10)}, Mode: schema.ModeBM25}
		for range count {
			q.Queries = append(q.Queries, schema.Question{Text: text})
		}
		return q
	}
	if _, err := remote.Ask(t.Context(), s.Conn(), "news", search.Search, queries("storm", 1000)); !schema.HasCode(err, schema.CodeTooLarge) {
		t.Errorf("600 MB of hits give %v", err)
	}
	for _, q := range []schema.SearchQuery{queries("calm", 1000), queries("storm", 10)} {
		if reply, err := remote.Ask(t.Context(), s.Conn(), "news", search.Search, q); err != nil || len(reply.Results) != len(q.Queries) {
			t.Errorf("%d queries give %v", len(q.Queries), err)
		}
	}
}

func TestTheTextsOfAQueryHaveADocumentsLimits(t *testing.T) {
	s := &served{t: t, url: testbed.Broker(t)}
	settings := testbed.Settings(t, "news")
	settings.Limits.Terms = 10
	s.Corpus, s.stages = testbed.Corpus(t, testbed.Env(t, s.url), settings), s.addProcess()
	for command, body := range map[string]string{
		"analyze": `{"text":%q}`, "classify": `{"documents":[{"text":%q}]}`, "search": `{"queries":[{"text":%q}]}`, "terms": `{"exclude_terms":[%q]}`,
	} {
		s.refuses(command, fmt.Sprintf(body, numbered("w%d ", 11)), "(terms)")
	}
}

func TestACorpusStoredWithoutTheLimitsOnTextGetsTheDefaults(t *testing.T) {
	env, settings := testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news")
	settings.Limits.NormalizedBytes, settings.Limits.Tokens, settings.Limits.Terms, settings.Limits.Cells = 0, 0, 0, 0
	testbed.Corpus(t, env, settings)
	opened, err := env.Catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	if got := opened.Settings().Limits; got != document.DefaultLimits {
		t.Errorf("got %+v", got)
	}
}

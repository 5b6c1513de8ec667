package score_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// served is a corpus named news with all three stages, on a broker whose messages hold 1 MiB.
type served struct {
	*store.Corpus
	t       *testing.T
	url     string
	catalog *store.Catalog
	stages  *embedded.Stages
}

// serveNews turns off every job but terms, which gets these settings.
func serveNews(t *testing.T, terms schema.Job) *served {
	t.Helper()
	t.Parallel()
	settings := testbed.Settings(t, "news")
	for name := range questions.DefaultJobs {
		settings.Jobs[name] = schema.Job{Off: true}
	}
	settings.Jobs[schema.JobTerms] = terms
	s := &served{t: t, url: testbed.Broker(t)}
	env := testbed.Env(t, s.url)
	s.Corpus, s.catalog, s.stages = testbed.Corpus(t, env, settings), env.Catalog, s.addProcess()
	return s
}

func (s *served) addProcess() *embedded.Stages {
	stages, err := embedded.StartStages(testbed.Env(s.t, s.url))
	testbed.Must(s.t, err)
	s.t.Cleanup(func() { testbed.Must(s.t, stages.Stop(nil)) })
	return stages
}

// add publishes a document, and waits only for the broker to confirm it.
func (s *served) add(text string) {
	_, err := s.Docs.Publish(s.t.Context(), store.NewID(), fmt.Appendf(nil, `{"text": %q}`, text))
	testbed.Must(s.t, err)
}

// longList is the number of terms in manyTerms, whose ranking takes several messages.
const longList = 8000

func manyTerms() string {
	var text strings.Builder
	for i := range longList {
		fmt.Fprintf(&text, "%0100d ", i)
	}
	return text.String()
}

// termsOrFailure is whatever a reply on query.terms holds.
type termsOrFailure struct {
	schema.Terms
	schema.Failure
}

func (s *served) request(subject, body string) (reply termsOrFailure) {
	s.t.Helper()
	message, err := s.Conn().Request(subject, []byte(body), time.Minute)
	testbed.Must(s.t, err)
	testbed.Must(s.t, json.Unmarshal(message.Data, &reply))
	return reply
}

func (s *served) page(cursor string) termsOrFailure {
	s.t.Helper()
	return s.request("fq.news.query.terms", fmt.Sprintf(`{"top": 0, "cursor": %q}`, cursor))
}

func TestAnAnswerIncludesAllThatWasConfirmed(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	for count := range uint64(4) {
		stats, err := remote.Ask(t.Context(), s.Conn(), "news", terms.Stats, schema.Query{})
		if err != nil || stats.Documents != count || stats.Header != s.Header(count) {
			t.Fatalf("after %d documents the answer is %+v, %v", count, stats, err)
		}
		s.add("word")
	}
}

func TestPagesKeepTheirAsOfWhicheverScorerIsAsked(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	s.add(manyTerms())
	page := s.page("")
	for range 3 {
		s.addProcess()
	}
	s.add("newer")
	whole, err := remote.Ask(t.Context(), s.Conn(), "news", terms.Terms, schema.TermsQuery{List: schema.List{Top: new(0)}})
	if err != nil || whole.AsOf != 2 || len(whole.Terms) != longList+1 || whole.Cursor != "" {
		t.Fatalf("following the cursors gives %v, or the wrong list", err)
	}
	var terms []schema.Term
	for pages := 1; ; pages, page = pages+1, s.page(page.Cursor) {
		if terms = append(terms, page.Terms.Terms...); page.Error != nil || page.AsOf != 1 {
			t.Fatalf("page %d is as of %d, with the error %v", pages, page.AsOf, page.Error)
		}
		if page.Cursor == "" {
			if pages < 2 || len(terms) != longList {
				t.Fatalf("%d pages hold %d terms", pages, len(terms))
			}
			break
		}
	}
	for i, term := range terms { // They all tie, and so are in byte order.
		if term.Term != fmt.Sprintf("%0100d", i) {
			t.Fatalf("term %d is %s", i, term.Term)
		}
	}
}

func TestACursorExpiresWithItsScorer(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	s.add(manyTerms())
	cursor := s.page("").Cursor
	s.addProcess()
	testbed.Must(t, s.stages.Stop(nil))
	if failure := s.page(cursor).Error; failure == nil || failure.Code != schema.CodeCursorExpired {
		t.Errorf("got %v", failure)
	}
}

func TestBadRequestsGetACodeAndAReason(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	for _, tc := range []struct{ subject, body, code, mentions string }{
		{"nwes.query.terms", `{}`, schema.CodeNotFound, "news"},
		{"news.query.trems", `{}`, schema.CodeNotFound, "terms"},
		{"news.query.drop", `{}`, schema.CodeNotFound, "no query"},
		{"news.query.terms", `top=3`, schema.CodeBadRequest, "not valid JSON"},
		{"news.query.terms", `[]`, schema.CodeBadRequest, "JSON object"},
		{"news.query.terms", `{"tpo": 3}`, schema.CodeBadRequest, `"tpo"`},
		{"news.query.terms", `{"top": "3"}`, schema.CodeBadRequest, "whole number"},
		{"news.query.terms", `{"top": 1e40}`, schema.CodeBadRequest, `"top"`},
		{"news.query.terms", `{"exclude_terms": "a"}`, schema.CodeBadRequest, "an array"},
		{"news.query.terms", `{"min_as_of": 5}`, schema.CodeBadRequest, "ends at 0"},
		{"news.query.terms", `{"cursor": "a.b.>"}`, schema.CodeBadRequest, "unchanged"},
		{"news.query.terms", `{"tag":` + strings.Repeat("[", 100_000), schema.CodeBadRequest, ""},
	} {
		failure := s.request("fq."+tc.subject, tc.body).Error
		if failure == nil || failure.Code != tc.code || !strings.Contains(failure.Message, tc.mentions) {
			t.Errorf("%s %.40s: got %+v, want %s with %s", tc.subject, tc.body, failure, tc.code, tc.mentions)
		}
	}
	if reply := s.request("fq.news.query.terms", ""); reply.Error != nil || reply.Measure != "tfkli" {
		t.Errorf("an empty request gives %+v", reply)
	}
}

func (s *served) subscribe() (next func() schema.Terms) {
	subscription, err := s.Conn().SubscribeSync("fq.news.scores.terms")
	testbed.Must(s.t, err)
	return func() (terms schema.Terms) {
		s.t.Helper()
		message, err := subscription.NextMsg(time.Minute)
		testbed.Must(s.t, err)
		testbed.Must(s.t, json.Unmarshal(message.Data, &terms))
		return terms
	}
}

func (s *served) setTermsJob(job schema.Job) {
	_, err := s.catalog.Update(s.t.Context(), "news", func(settings *schema.Corpus) error {
		settings.Jobs[schema.JobTerms] = job
		return nil
	})
	testbed.Must(s.t, err)
}

func TestEachCommitIsScoredOnceByOneOfTheScorers(t *testing.T) {
	s := serveNews(t, schema.Job{Size: 2})
	s.addProcess()
	next := s.subscribe()
	for asOf := range uint64(3) {
		s.add(fmt.Sprint("common own", asOf))
		if terms := next(); terms.AsOf != asOf+1 || len(terms.Terms) != 2 || terms.Truncated {
			t.Fatalf("after message %d came %+v", asOf+1, terms)
		}
	}
}

func TestAPublishedListIsCutToOneMessage(t *testing.T) {
	s := serveNews(t, schema.Job{Size: longList})
	next := s.subscribe()
	s.add(manyTerms())
	if terms := next(); !terms.Truncated || terms.Cursor != "" || len(terms.Terms) < longList/4 || len(terms.Terms) == longList {
		t.Errorf("got %d terms under %+v", len(terms.Terms), terms.Header)
	}
}

// Had the job run while it was off or resting, the next message would have the earlier size.
func TestAJobFollowsItsSettings(t *testing.T) {
	s := serveNews(t, schema.Job{Size: 1, Off: true})
	next := s.subscribe()
	for _, job := range []schema.Job{{Size: 2, Period: schema.Duration(time.Hour)}, {Size: 3}} {
		s.add("a b c d e")
		s.request("fq.news.query.terms", "") // It waits for the commit.
		s.setTermsJob(job)
		s.request("fq.news.query.terms", "") // It makes the scorer read the settings.
		s.add("f")
		if terms := next(); len(terms.Terms) != job.Size {
			t.Fatalf("under %+v came %+v", job, terms)
		}
	}
}

func TestAStoppedScorerTakesNoMoreQueries(t *testing.T) {
	s := serveNews(t, schema.Job{Off: true})
	for range 50 {
		testbed.Must(t, s.addProcess().Stop(nil))
		if failure := s.page("").Error; failure != nil {
			t.Fatalf("got %v", failure)
		}
	}
}

package score_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// copies returns lines of one text, with the ids prefix0, prefix1 and so on.
func copies(prefix, text string, count int) (lines []string) {
	for i := range count {
		lines = append(lines, fmt.Sprintf(`{"id":"%s%d","text":%q}`, prefix, i, text))
	}
	return lines
}

// sendTwoSubjects gives a normalized matrix the singular values √9 and √4.
func (s *served) sendTwoSubjects() uint64 {
	return s.send(slices.Concat(copies("bill", "invoice refund", 9), copies("bug", "crash error", 4))...)
}

func (s *served) storedModel(kind string) store.Model {
	model, err := s.Models.Latest(s.t.Context(), kind)
	testbed.Must(s.t, err)
	return model
}

func (s *served) searchFor(text, mode string) (ids []string, reply *schema.Search) {
	s.t.Helper()
	reply = askTickets(s, search.Search, schema.SearchQuery{Text: &text, Mode: mode, List: schema.List{Top: new(0)}})
	for _, hit := range reply.Hits {
		ids = append(ids, hit.ID)
	}
	return ids, reply
}

var freshTopics = schema.TopicsQuery{ModelChoice: schema.ModelChoice{Fresh: true}}

func wantSingularValues(t *testing.T, topics *schema.Topics, want ...float64) {
	t.Helper()
	if !slices.EqualFunc(topics.SingularValues, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-5 }) {
		t.Fatalf("the singular values are %v, want %v (%s)", topics.SingularValues, want, topics.Reason)
	}
}

func TestJobsPublishModelsThatOtherScorersUseWithoutFitting(t *testing.T) {
	s := tickets(t, schema.JobTopics, schema.JobDimensions)
	seq, first := s.sendTwoSubjects(), s.addProcess()
	var (
		published  schema.Topics
		dimensions schema.Dimensions
	)
	testbed.Eventually(t, "both jobs have published", func() bool {
		a, errA := s.Results.Last(t.Context(), schema.JobTopics)
		b, errB := s.Results.Last(t.Context(), schema.JobDimensions)
		return errA == nil && errB == nil && json.Unmarshal(a.Data, &published) == nil && json.Unmarshal(b.Data, &dimensions) == nil
	})
	wantSingularValues(t, &published, 3, 2)
	if published.AsOf != seq || published.ModelAsOf != seq || dimensions.ModelAsOf != seq || dimensions.PL != 2 || dimensions.Estimated {
		t.Errorf("published %+v and %+v", published, dimensions)
	}
	space, cuts := s.storedModel("lsi"), s.storedModel("dimensions")

	testbed.Must(t, first.Stop(nil))
	s.addProcess()
	wantSingularValues(t, askTickets(s, topics.Topics, freshTopics), 3, 2)
	if again := askTickets(s, topics.Dimensions, schema.DimensionsQuery{Fresh: true}); again.PL != 2 || len(again.Scree) != 4 {
		t.Errorf("after a restart: %+v", again)
	}
	if s.storedModel("lsi").Object != space.Object || s.storedModel("dimensions").Object != cuts.Object {
		t.Error("a restart fitted again")
	}
}

func TestAnOldModelServesNewCounts(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	fitted := s.sendTwoSubjects()
	askTickets(s, topics.Topics, freshTopics)

	var deletes []string
	for i := range 4 {
		deletes = append(deletes, fmt.Sprintf(`{"id":"bug%d","delete":true}`, i))
	}
	s.send(deletes...)
	askTickets(s, terms.Stats, schema.Query{})
	// These two words take the ids that crash and error have left free.
	latest := s.send(append(copies("parcel", "parcel late", 6), `{"id":"new","text":"refund"}`)...)

	if ids, reply := s.searchFor("invoice", schema.ModeLSI); !slices.Contains(ids, "new") || len(ids) != 10 || reply.ModelAsOf != fitted || reply.AsOf != latest {
		t.Errorf("a new document is not folded in: %+v", reply)
	}
	for _, mode := range []string{schema.ModeHybrid, schema.ModeLSI, schema.ModeCosine, schema.ModeBM25} {
		if ids, reply := s.searchFor("crash", mode); len(ids) > 0 || reply.Reason == "" {
			t.Errorf("%s finds deleted documents: %+v", mode, reply)
		}
	}
	if ids, _ := s.searchFor("parcel", schema.ModeLSI); len(ids) > 0 {
		t.Errorf("a new word stands in for an old one, and finds %v", ids)
	}
	if ids, _ := s.searchFor("parcel", schema.ModeHybrid); len(ids) != 6 || slices.Min(ids) != "parcel0" {
		t.Errorf("hybrid search finds %v for a new word", ids)
	}
	askTickets(s, topics.Topics, freshTopics)
	if ids, _ := s.searchFor("parcel", schema.ModeLSI); len(ids) != 6 {
		t.Errorf("after a refit the new word finds %v", ids)
	}
}

func TestTopicsKeepTheirIDsThroughARestartAndARefit(t *testing.T) {
	s := tickets(t)
	first := s.addProcess()
	s.sendTwoSubjects()
	before := askTickets(s, topics.Topics, freshTopics).Topics
	testbed.Must(t, first.Stop(nil))
	s.addProcess()
	s.send(copies("more", "crash error", 12)...)
	after := askTickets(s, topics.Topics, freshTopics)
	wantSingularValues(t, after, 4, 3)
	if top := after.Topics[0]; top.ID != before[1].ID || after.Topics[1].ID != before[0].ID || top.Terms[0].Term != "crash" || top.Terms[0].Loading < 0 {
		t.Errorf("%+v became %+v", before, after.Topics)
	}
}

func TestOneOffFitsStoreNothing(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	s.sendTwoSubjects()
	unweighted := schema.TopicsQuery{ModelChoice: schema.ModelChoice{Rank: "1", MatrixChoice: schema.MatrixChoice{Weighting: "none", Normalize: new(false)}}}
	wantSingularValues(t, askTickets(s, topics.Topics, unweighted), math.Sqrt(2*9))
	s.send(copies("more", "crash error", 12)...)
	wantSingularValues(t, askTickets(s, topics.Topics, unweighted), math.Sqrt(2*16))
	for _, mode := range []string{schema.ModeBM25, schema.ModeCosine} {
		if ids, _ := s.searchFor("invoice", mode); len(ids) != 9 {
			t.Errorf("%s finds %v", mode, ids)
		}
	}
	if estimate := askTickets(s, topics.Dimensions, schema.DimensionsQuery{Estimate: true}); !estimate.Estimated {
		t.Errorf("the estimate is not marked: %+v", estimate)
	}
	if s.storedModel("lsi").Object != "" || s.storedModel("dimensions").Object != "" {
		t.Fatal("a model was stored")
	}
	wantSingularValues(t, askTickets(s, topics.Topics, schema.TopicsQuery{ModelChoice: schema.ModelChoice{Rank: "pa"}}), 4, 3)
	if s.storedModel("lsi").Object == "" {
		t.Error("the rule that auto stands for got a fit of its own")
	}
}

// occupyFitting stands in for the long background fits of as many corpora as run at once, until release is called.
func occupyFitting(t *testing.T) (release func()) {
	env := testbed.Env(t, testbed.Broker(t))
	begun, released := make(chan struct{}), make(chan struct{})
	for i := range query.FitsAtOnce {
		other := &query.Corpus{Corpus: testbed.Corpus(t, env, testbed.Settings(t, fmt.Sprint("other", i)))}
		go func() {
			_ = other.Heavy(t.Context(), query.InBackground, func(int) error {
				begun <- struct{}{}
				<-released
				return nil
			})
		}()
		<-begun
	}
	return func() { close(released) }
}

// It is not parallel, since it stops every fit in the process.
func TestALongFitHoldsUpNoSearch(t *testing.T) {
	s := &served{t: t, url: testbed.Broker(t)}
	s.createTickets(schema.JobTopics)
	release := occupyFitting(t)
	s.addProcess()
	s.sendTwoSubjects()
	ids, reply := s.searchFor("crash", schema.ModeHybrid)
	release()
	if len(ids) != 4 || reply.ModelAsOf != 0 || !strings.Contains(reply.Reason, "BM25") {
		t.Errorf("before the first model: %+v", reply)
	}

	fitted := askTickets(s, topics.Topics, freshTopics).ModelAsOf
	defer occupyFitting(t)()
	s.send(`{"id":"new","text":"error"}`)
	for mode, want := range map[string]int{schema.ModeHybrid: 5, schema.ModeLSI: 5, schema.ModeCosine: 4} {
		if ids, reply := s.searchFor("crash", mode); len(ids) != want || reply.ModelAsOf != fitted {
			t.Errorf("%s during a refit: %+v", mode, reply)
		}
	}
}

func TestLongSearchAnswersComeWhole(t *testing.T) {
	const documents = 3000
	s := tickets(t)
	s.addProcess()
	for part := range 3 {
		s.send(copies(fmt.Sprintf("%0400d-", part), "word", documents/3)...)
	}
	if ids, _ := s.searchFor("word", schema.ModeBM25); len(ids) != documents || !slices.IsSorted(ids) {
		t.Errorf("one text has %d hits, or its ties are out of order", len(ids))
	}
	questions := []schema.Question{{Text: "word"}, {Text: "absent"}, {ID: "last", Text: "word"}}
	var got []string
	for _, ranking := range askTickets(s, search.Search, schema.SearchQuery{Queries: questions, Mode: schema.ModeBM25, List: schema.List{Top: new(0)}}).Results {
		got = append(got, fmt.Sprint(ranking.ID, ":", len(ranking.Hits)))
	}
	if want := []string{"1:3000", "2:0", "last:3000"}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestWrongLatentRequestsNameTheirFault(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	s.sendTwoSubjects()
	for _, tc := range []struct{ command, body, code, cause string }{
		{"search", `{}`, schema.CodeBadRequest, "either text"},
		{"search", `{"text":"a","queries":[]}`, schema.CodeBadRequest, "either text"},
		{"search", `{"text":"a","mode":"fuzzy"}`, schema.CodeBadRequest, "bm25"},
		{"search", `{"text":"a","mode":"bm25","weighting":"idf"}`, schema.CodeBadRequest, "log-entropy"},
		{"search", `{"text":"a","category":"none"}`, schema.CodeNotFound, "no category"},
		{"search", `{"queries":[{"id":2,"text":"a"},{"text":"b"}]}`, schema.CodeBadRequest, `id "2"`},
		{"search", `{"queries":[` + strings.Repeat(`{"text":"a"},`, 1000) + `{"text":"a"}]}`, schema.CodeTooLarge, "1001 queries"},
		{"topics", `{"rank":0}`, schema.CodeBadRequest, "positive number"},
		{"topics", `{"rank":2.5}`, schema.CodeBadRequest, "positive number"},
		{"topics", `{"max_rank":0}`, schema.CodeBadRequest, "max-rank"},
		{"topics", `{"examples":101}`, schema.CodeBadRequest, "examples"},
		{"topics", `{"topics":-1}`, schema.CodeBadRequest, "topics"},
		{"dimensions", `{"min_df":0}`, schema.CodeBadRequest, "min-df"},
		{"map", `{"x":3}`, schema.CodeBadRequest, "1 to 2"},
		{"map", `{"sample":10001}`, schema.CodeBadRequest, "sample"},
		{"similar", `{"id":7}`, schema.CodeNotFound, `no document "7"`},
		{"related", `{"term":"crash error"}`, schema.CodeBadRequest, "2 terms"},
		{"weights", `{}`, schema.CodeBadRequest, "not a term"},
	} {
		_, err := remote.Request(t.Context(), s.Conn(), "tickets", tc.command, []byte(tc.body))
		if !schema.HasCode(err, tc.code) || !strings.Contains(err.Error(), tc.cause) {
			t.Errorf("%s %.60s: got %v, want %s naming %q", tc.command, tc.body, err, tc.code, tc.cause)
		}
	}
}

// One document in a hundred is too small a change to refit for at once, and no later commit prompts the job.
func TestASmallChangeIsRefittedInTheEnd(t *testing.T) {
	s := tickets(t, schema.JobTopics)
	fitted := s.send(copies("bill", strings.Repeat("invoice refund ", 200), 100)...)
	s.addProcess()
	testbed.Eventually(t, "the first fit", func() bool { return s.storedModel("lsi").AsOf == fitted })
	changed := s.send(copies("bug", "crash error", 1)...)
	testbed.Eventually(t, "the refit", func() bool { return s.storedModel("lsi").AsOf == changed })
}

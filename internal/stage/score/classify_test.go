package score_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// tickets is a corpus with no stages yet, and only the named jobs, which run after every commit.
func tickets(t *testing.T, jobs ...string) *served {
	t.Helper()
	t.Parallel()
	s := &served{t: t, url: testbed.Broker(t)}
	s.createTickets(jobs...)
	return s
}

func (s *served) createTickets(jobs ...string) {
	settings := testbed.Settings(s.t, "tickets")
	for name := range questions.DefaultJobs {
		settings.Jobs[name] = schema.Job{Off: !slices.Contains(jobs, name), Size: 3}
	}
	s.Corpus = testbed.Corpus(s.t, testbed.Env(s.t, s.url), settings)
}

// briefly runs the stages as a short command does, until they have counted all that is confirmed.
func (s *served) briefly() {
	env := testbed.Env(s.t, s.url)
	env.Unattended = func() bool { return true }
	stages, err := embedded.StartStages(env)
	testbed.Must(s.t, err)
	askTickets(s, terms.Stats, schema.Query{})
	testbed.Must(s.t, stages.Stop(nil))
}

func (s *served) send(lines ...string) uint64 {
	seq, err := s.Docs.Publish(s.t.Context(), store.NewID(), []byte(strings.Join(lines, "\n")))
	testbed.Must(s.t, err)
	return seq
}

// examples returns that many labelled lines of each of two categories.
func examples(prefix string, each int) (lines []string) {
	for i := range each {
		lines = append(lines,
			fmt.Sprintf(`{"id":"%s-bill%d","text":"invoice refund","label":"billing"}`, prefix, i),
			fmt.Sprintf(`{"id":"%s-bug%d","text":"crash error","label":"bugs"}`, prefix, i))
	}
	return lines
}

func askTickets[Q query.Request, R any](s *served, command query.Question[Q, R], query Q) *R {
	s.t.Helper()
	reply, err := remote.Ask(s.t.Context(), s.Conn(), "tickets", command, query)
	testbed.Must(s.t, err)
	return reply
}

// predictedThrough waits until the predictions have reached a message, and returns all of them.
func (s *served) predictedThrough(seq uint64) []schema.Prediction {
	var reply *schema.Predictions
	testbed.Eventually(s.t, "the predictions catch up", func() bool {
		reply = askTickets(s, categories.Predictions, schema.List{Top: new(0)})
		return reply.AsOf >= seq
	})
	return reply.Predictions
}

func idsOf(predictions []schema.Prediction) (ids []string) {
	for _, p := range predictions {
		ids = append(ids, p.ID)
	}
	return ids
}

func TestPredictionsBeginWithTheServiceAndSkipNothingAfter(t *testing.T) {
	s := tickets(t, schema.JobPredictions)
	s.send(examples("old", 5)...)
	s.briefly()
	if cursor, err := s.Logs[schema.SubjectPredictions].Cursor(t.Context()); err != nil || len(cursor) > 0 {
		t.Fatalf("a short command started the predictions: %s, %v", cursor, err)
	}

	service := s.addProcess()
	first := s.predictedThrough(s.send(`{"id":"a","text":"refund please","meta":{"row":9}}`))
	if len(first) != 1 || string(first[0].Meta) != `{"row":9}` || first[0].Predicted[0] != "billing" || first[0].Preview != "refund please" {
		t.Fatalf("got %+v", first)
	}
	s.predictedThrough(s.send(`{"id":"right","text":"crash","label":"bugs"}`, `{"id":"wrong","text":"invoice","label":"bugs"}`))
	testbed.Must(t, service.Stop(nil))

	seq := s.send(`{"id":"meanwhile","text":"error","label":"bugs"}`)
	s.briefly()
	s.addProcess()
	s.addProcess()
	if got, want := idsOf(s.predictedThrough(seq)), []string{"a", "right", "wrong", "meanwhile"}; !slices.Equal(got, want) {
		t.Errorf("predicted %v, want %v", got, want)
	}
	want := schema.RunningAccuracy{AsOf: seq, Accuracy: 2.0 / 3, Documents: 3, OverallAccuracy: 2.0 / 3, OverallDocuments: 3}
	want.BestLabelAccuracy, want.OverallBestLabelAccuracy = want.Accuracy, want.Accuracy
	for range 8 { // Either scorer may answer.
		reply := askTickets(s, categories.Categories, schema.CategoriesQuery{})
		if *reply.RunningAccuracy != want || reply.Categories[1].Documents != 5 {
			t.Fatalf("got %+v and %+v", reply.RunningAccuracy, reply.Categories)
		}
	}
}

func TestANewCorpusIsPredictedFromItsFirstDocument(t *testing.T) {
	t.Parallel()
	s := &served{t: t, url: testbed.Broker(t)}
	s.addProcess()
	s.createTickets(schema.JobPredictions)
	if got := s.predictedThrough(s.send(examples("a", 600)...)); len(got) != 1200 {
		t.Errorf("got %d predictions for 1200 documents", len(got))
	}
}

func TestScorersRefitAfterACorrectionAndShareTheModel(t *testing.T) {
	s := tickets(t, schema.JobCategories, schema.JobClassifier)
	service := s.addProcess()
	fittedThrough := func(seq uint64) (last schema.Categories) {
		testbed.Eventually(t, "scores.categories has a current model", func() bool {
			result, err := s.Results.Last(t.Context(), schema.JobCategories)
			last = schema.Categories{}
			return err == nil && json.Unmarshal(result.Data, &last) == nil && last.AsOf == seq && last.Model != nil && !last.Model.Stale
		})
		return last
	}
	fittedThrough(s.send(append(examples("a", 5), `{"id":"x","text":"password login","label":"billing"}`)...))
	corrected := s.send(`{"id":"x","relabel":["bugs"]}`)
	fittedThrough(corrected)
	stored, err := s.Models.Latest(t.Context(), "classifier")
	testbed.Must(t, err)

	// Neither a restart nor an unlabelled document is a reason to fit again.
	testbed.Must(t, service.Stop(nil))
	s.addProcess()
	s.addProcess()
	fittedThrough(s.send(`{"text":"unlabelled"}`))
	for range 8 {
		reply := askTickets(s, categories.Classify, schema.ClassifyQuery{Text: new("password"), Method: "svm", Fresh: true})
		if reply.ModelAsOf != corrected || reply.Predicted[0] != "bugs" {
			t.Fatalf("model as of %d predicts %+v", reply.ModelAsOf, reply.Classification)
		}
	}
	if now, err := s.Models.Latest(t.Context(), "classifier"); err != nil || now.Object != stored.Object {
		t.Errorf("the model was %s, and is %s (%v)", stored.Object, now.Object, err)
	}
}

func TestFreshFitsWhatIsMissingOrDamaged(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	seq := s.send(examples("a", 3)...)
	_, err := s.Models.Store(t.Context(), "classifier", categories.Format, counts.Tally{AsOf: seq}, []byte("not a model"))
	testbed.Must(t, err)
	query := schema.ClassifyQuery{Text: new("crash")}
	if reply := askTickets(s, categories.Classify, query); reply.Reason != "not-fitted" || reply.ModelAsOf != 0 || reply.Predicted[0] != "bugs" {
		t.Errorf("before a fit: %+v", reply.Classification)
	}
	query.Fresh = true
	if reply := askTickets(s, categories.Classify, query); reply.Reason != "" || reply.ModelAsOf != seq || reply.Predicted[0] != "bugs" {
		t.Errorf("after a fit: %+v", reply.Classification)
	}
}

func TestThePublishedCategoriesTellOfAFreshFit(t *testing.T) {
	s := tickets(t, schema.JobCategories)
	s.addProcess()
	seq := s.send(examples("a", 3)...)
	var last schema.Categories
	published := func() bool {
		result, err := s.Results.Last(t.Context(), schema.JobCategories)
		return err == nil && json.Unmarshal(result.Data, &last) == nil && last.AsOf == seq
	}
	testbed.Eventually(t, "scores.categories has the commit", published)
	askTickets(s, categories.Classify, schema.ClassifyQuery{Text: new("crash"), Fresh: true})
	if !published() || last.Model == nil || last.Model.AsOf != seq {
		t.Errorf("as of %d, the published model is %+v", last.AsOf, last.Model)
	}
}

func TestCategoriesAndCorrectionsWaitForNoFit(t *testing.T) {
	s := tickets(t, schema.JobCategories)
	s.addProcess()
	fitted := s.send(append(examples("a", 20), `{"id":"x","text":"invoice password","label":"billing"}`)...)
	query := schema.ClassifyQuery{Text: new("invoice password")}
	if reply := askTickets(s, categories.Classify, schema.ClassifyQuery{Text: query.Text, Fresh: true}); reply.Predicted[0] != "billing" {
		t.Fatalf("before the correction: %+v", reply.Classification)
	}
	corrected := s.send(`{"id":"x","relabel":["bugs"]}`)
	var last schema.Categories
	testbed.Eventually(t, "scores.categories has the correction", func() bool {
		result, err := s.Results.Last(t.Context(), schema.JobCategories)
		return err == nil && json.Unmarshal(result.Data, &last) == nil && last.AsOf == corrected
	})
	if last.Model.AsOf != fitted || !last.Model.Stale || last.Categories[0].Label != "bugs" {
		t.Errorf("published %+v with the model %+v", last.Categories, last.Model)
	}
	if reply := askTickets(s, categories.Classify, query); reply.ModelAsOf != fitted || reply.Predicted[0] != "bugs" {
		t.Errorf("model as of %d predicts %+v", reply.ModelAsOf, reply.Classification)
	}
}

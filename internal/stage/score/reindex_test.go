package score_test

import (
	"slices"
	"sync"
	"testing"

	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func (s *served) reindex(change schema.Reindex) *schema.Reindexed {
	s.t.Helper()
	result, err := s.Reindex(s.t.Context(), change, nil)
	testbed.Must(s.t, err)
	return result
}

// stemming makes "invoice" into "invoic", so that no model of the old terms would know the word.
var stemming = schema.Reindex{Tokenizer: schema.TokenizerUnicode}

func TestModelsAndPredictionsFollowAReindex(t *testing.T) {
	s := tickets(t, schema.JobPredictions)
	s.addProcess()
	s.addProcess()
	before := idsOf(s.predictedThrough(s.send(examples("old", 5)...)))
	askTickets(s, topics.Topics, freshTopics)
	askTickets(s, categories.Classify, schema.ClassifyQuery{Text: new("invoice"), Fresh: true})

	switched := s.reindex(stemming).AsOf
	if ids, reply := s.searchFor("invoices", "lsi"); reply.ModelAsOf < switched || len(ids) == 0 || ids[0] != "old-bill0" {
		t.Errorf("a search found %v by a model as of %d, after a switch as of %d", ids, reply.ModelAsOf, switched)
	}
	after := s.predictedThrough(s.send(`{"id":"new","text":"Invoices"}`))
	if last := after[len(after)-1]; !slices.Equal(idsOf(after), append(before, "new")) || !slices.Equal(last.Predicted, []string{"billing"}) {
		t.Errorf("the predictions are of %v, and the last is %+v", idsOf(after), last)
	}
}

// Plain requests are not sent again, as the Go client's are. So no query may fail at the switch, or mix the two analyzers.
func TestEveryQueryIsAnsweredThroughAReindex(t *testing.T) {
	s := tickets(t, schema.JobTerms)
	s.addProcess()
	s.sendTwoSubjects()
	var reindexing sync.WaitGroup
	defer reindexing.Wait()
	reindexing.Go(func() {
		if _, err := s.Reindex(t.Context(), stemming, nil); err != nil {
			t.Error(err)
		}
	})
	var asOf uint64
	for stemmed := false; !stemmed && !t.Failed(); {
		reply := s.request("fq.tickets.query.terms", `{"exclude_terms": ["invoice", "refund", "crash"]}`)
		if reply.Error != nil || reply.AsOf < asOf || len(reply.Terms.Terms) != 1 {
			t.Fatalf("after an answer as of %d, one is %+v", asOf, reply)
		}
		config, err := s.Config(t.Context())
		testbed.Must(t, err)
		asOf, stemmed = reply.AsOf, config.Settings.ReindexedAt != 0 && reply.AsOf >= config.Settings.ReindexedAt
	}
}

func TestATrendDoesNotAlertAgainUnderItsNewSpelling(t *testing.T) {
	a := newAlerting(t)
	a.addProcess()
	a.hourly(240, "")
	a.hourly(10, "Fires")
	a.expect("Fires")
	a.reindex(stemming)
	a.hourly(10, "Fires")
	a.hourly(10, "Fires Floods")
	a.expect("Fires", "flood")
}

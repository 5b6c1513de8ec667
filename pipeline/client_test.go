package pipeline_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/pipeline"
	"github.com/fqstream/fqstream/schema"
)

// brokerURL is that of a service with the corpora that the examples name.
var brokerURL string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "fqstream-")
	check(err)
	defer os.RemoveAll(dir)
	service, err := embedded.Start(embedded.Options{Options: broker.Options{Dir: dir, Listen: "127.0.0.1:0"}})
	check(err)
	defer service.Close()
	brokerURL = service.Broker.Address
	catalog, err := store.NewCatalog(service.Conn)
	check(err)
	analyzer, err := analysis.Settings(analysis.Options{})
	check(err)
	for _, name := range []string{"trees", "birds", "tickets"} {
		_, _, err := catalog.Create(context.Background(), questions.NewCorpus(name, analyzer))
		check(err)
	}
	m.Run()
}

func newClient(t *testing.T, options ...nats.Option) (*pipeline.Client, *nats.Conn, *store.Corpus) {
	corpus := testbed.Corpus(t, testbed.Env(t, brokerURL), testbed.Settings(t, store.NewID()))
	conn, err := nats.Connect(brokerURL, append(options, nats.MaxReconnects(-1), nats.ReconnectWait(time.Millisecond), nats.ReconnectJitter(0, 0))...)
	testbed.Must(t, err)
	t.Cleanup(conn.Close)
	client, err := pipeline.NewClient(t.Context(), conn, corpus.Name())
	testbed.Must(t, err)
	return client, conn, corpus
}

func TestDocumentsCountOnceThroughLostConnections(t *testing.T) {
	client, conn, _ := newClient(t)
	publisher, err := client.NewPublisher(t.Context())
	testbed.Must(t, err)
	const producers, each = 4, 3000
	var group sync.WaitGroup
	for p := range producers {
		group.Go(func() {
			for n := range each {
				if err := publisher.Add(pipeline.Document{Text: fmt.Sprint("w", p, "-", n, " ", strings.Repeat("x", 300))}); err != nil {
					t.Error(err)
					return
				}
				if n%1000 == 999 {
					_ = conn.ForceReconnect()
				}
			}
		})
	}
	group.Wait()
	testbed.Must(t, publisher.Close())
	// This many terms take several replies.
	terms, err := pipeline.Ask(t.Context(), client, pipeline.Terms, schema.TermsQuery{List: schema.List{Top: new(0)}})
	testbed.Must(t, err)
	tokens := uint64(0)
	for _, term := range terms.Terms {
		tokens += term.Frequency
	}
	if len(terms.Terms) != producers*each+1 || tokens != 2*producers*each {
		t.Errorf("got %d terms and %d tokens", len(terms.Terms), tokens)
	}
}

func TestRefusalsHaveCodesAndStopNothing(t *testing.T) {
	client, conn, _ := newClient(t)
	if _, err := pipeline.NewClient(t.Context(), conn, "missing"); !schema.HasCode(err, schema.CodeNotFound) {
		t.Errorf("a missing corpus: %v", err)
	}
	publisher, err := client.NewPublisher(t.Context())
	testbed.Must(t, err)
	for i, err := range []error{
		publisher.Add(pipeline.Document{Time: time.Now().AddDate(1, 0, 0)}), publisher.Add(pipeline.Document{Meta: json.RawMessage("{")}), publisher.Delete(""),
		publisher.Add(pipeline.Document{ID: "\xff"}),
	} {
		if !schema.HasCode(err, schema.CodeBadRequest) {
			t.Errorf("bad change %d: %v", i, err)
		}
	}
	testbed.Must(t, publisher.Add(pipeline.Document{ID: "a", Labels: []string{"x"}, Meta: json.RawMessage("{\n}")}))
	testbed.Must(t, publisher.Relabel("a"))
	testbed.Must(t, publisher.Close())
	stats, err := pipeline.Ask(t.Context(), client, pipeline.Stats, schema.Query{})
	if err != nil || stats.Documents != 1 || stats.Categories != 0 || stats.Rejected != 4 {
		t.Errorf("got %+v, %v", stats, err)
	}
}

func TestAScoreMissedWhileDisconnectedStillArrives(t *testing.T) {
	away, back := make(chan struct{}), make(chan struct{})
	client, conn, corpus := newClient(t, nats.TokenHandler(func() string {
		select {
		case <-away:
			<-back
		default:
		}
		return ""
	}))
	scores, err := pipeline.Subscribe(t.Context(), client, pipeline.TermScores)
	testbed.Must(t, err)
	defer scores.Close()
	publish := func(asOf uint64) {
		testbed.Must(t, corpus.Results.Publish(t.Context(), schema.JobTerms, asOf, fmt.Appendf(nil, `{"as_of":%d}`, asOf)))
	}
	await := func(asOf uint64) {
		for terms := new(schema.Terms); terms.AsOf != asOf; {
			terms, err = scores.Next(t.Context())
			testbed.Must(t, err)
		}
	}
	publish(5)
	await(5)
	close(away)
	testbed.Must(t, conn.ForceReconnect())
	publish(9)
	close(back)
	await(9)
	conn.Close()
	if _, err := scores.Next(t.Context()); err == nil {
		t.Error("a closed connection gave a message")
	}
}

func TestAPublisherGoesOnThroughAReindex(t *testing.T) {
	client, _, _ := newClient(t)
	publisher, err := client.NewPublisher(t.Context())
	testbed.Must(t, err)
	testbed.Must(t, publisher.Add(pipeline.Document{Text: "Oak oak"}))
	_, err = publisher.Flush()
	testbed.Must(t, err)
	switched, err := client.Reindex(t.Context(), schema.Reindex{Tokenizer: schema.TokenizerUnicode}, nil)
	testbed.Must(t, errors.Join(err, publisher.Add(pipeline.Document{Text: "OAKS"}), publisher.Close()))
	stats, err := pipeline.Ask(t.Context(), client, pipeline.Stats, schema.Query{})
	if testbed.Must(t, err); switched.Terms != 1 || stats.Terms != 1 || stats.Tokens != 3 {
		t.Errorf("the corpus switched as %+v, and is now %+v", switched, stats)
	}
}

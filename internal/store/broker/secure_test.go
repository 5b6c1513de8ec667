package broker_test

import (
	"context"
	"crypto/ed25519"
	"crypto/rand"
	"crypto/x509"
	"crypto/x509/pkix"
	"encoding/pem"
	"errors"
	"net"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/query/keyphrases"
	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/pipeline"
	"github.com/fqstream/fqstream/schema"
)

// issue writes what deploy/secure/certificates.sh would into dir, for these names.
func issue(t *testing.T, dir string, names ...string) {
	var authority *x509.Certificate
	var authorityKey ed25519.PrivateKey
	for _, name := range append([]string{"ca"}, names...) {
		public, private, err := ed25519.GenerateKey(rand.Reader)
		testbed.Must(t, err)
		template := &x509.Certificate{
			Subject: pkix.Name{CommonName: name}, NotAfter: time.Now().Add(time.Hour),
			IsCA: name == "ca", BasicConstraintsValid: true, IPAddresses: []net.IP{net.IPv4(127, 0, 0, 1)},
		}
		if template.IsCA {
			authority, authorityKey = template, private
		}
		certificate, err := x509.CreateCertificate(rand.Reader, template, authority, public, authorityKey)
		encodedKey, keyErr := x509.MarshalPKCS8PrivateKey(private)
		testbed.Must(t, errors.Join(err, keyErr))
		write(t, filepath.Join(dir, name+".pem"), pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: certificate}))
		write(t, filepath.Join(dir, name+".key"), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encodedKey}))
	}
}

// secured is a broker that runs the shipped deploy/secure/secure.conf.
type secured struct{ url string }

func startSecured(t *testing.T) secured {
	config, err := filepath.Abs("../../../deploy/secure/secure.conf")
	testbed.Must(t, err)
	t.Chdir(t.TempDir())
	issue(t, "certificates", "server", "worker", "producer", "subscriber", "viewer", "stranger")
	return secured{"tls://" + startServer(t, config)}
}

func (s secured) as(name string) broker.Remote {
	return broker.Remote{URL: s.url, TLSCA: "certificates/ca.pem", TLSCert: "certificates/" + name + ".pem", TLSKey: "certificates/" + name + ".key"}
}

func (s secured) connect(t *testing.T, name string) *nats.Conn {
	conn, err := s.as(name).Connect(t.Context(), zerolog.Nop())
	testbed.Must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func TestSecuredExampleRefusesStrangers(t *testing.T) {
	s := startSecured(t)
	issue(t, "other", "worker")
	expectConnect(t, s.as("worker"), "")
	expectConnect(t, s.as("stranger"), "refused the credentials")
	expectConnect(t, broker.Remote{URL: s.url, TLSCA: "other/ca.pem"}, "check --tlsca")
	expectConnect(t, broker.Remote{URL: s.url, TLSKey: "other/worker.key"}, "--tlscert and --tlskey must name")
	for _, remote := range []broker.Remote{
		{URL: s.url, TLSCA: "certificates/ca.pem"},
		{URL: s.url, TLSCA: "certificates/ca.pem", TLSCert: "other/worker.pem", TLSKey: "other/worker.key"},
	} {
		// The broker's alert races with its closing of the socket, so the wording may be either's.
		if conn, err := remote.Connect(t.Context(), zerolog.Nop()); err == nil {
			conn.Close()
			t.Errorf("the broker let in %+v", remote)
		}
	}
}

func TestSecuredExampleCarriesThePipeline(t *testing.T) {
	s := startSecured(t)
	env, err := stage.NewEnv(s.connect(t, "worker"), zerolog.Nop())
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	defer func() { testbed.Must(t, stages.Stop(nil)) }()

	subscriber := s.connect(t, "subscriber")
	scores, err := subscriber.SubscribeSync("fq.news.scores.terms")
	testbed.Must(t, errors.Join(err, subscriber.Flush()))
	producer, err := jetstream.New(s.connect(t, "producer"), jetstream.WithDefaultTimeout(time.Minute))
	testbed.Must(t, err)
	_, err = producer.Publish(t.Context(), "fq.news.docs", []byte(`{"id":"a","text":"oak oak elm"}`))
	testbed.Must(t, err)

	score, err := scores.NextMsg(time.Minute)
	if testbed.Must(t, err); !strings.Contains(string(score.Data), `"oak"`) {
		t.Errorf("the subscriber heard %s", score.Data)
	}
	totals, err := remote.Ask(t.Context(), subscriber, "news", terms.Stats, schema.Query{})
	if testbed.Must(t, err); totals.Tokens != 3 {
		t.Errorf("the subscriber was told %+v", totals)
	}

	document, err := remote.Ask(t.Context(), subscriber, "news", documents.Get, schema.GetQuery{ID: "a"})
	if testbed.Must(t, err); *document.Text != "oak oak elm" {
		t.Errorf("the subscriber read %q", *document.Text)
	}
	viewer := s.connect(t, "viewer")
	_, err = remote.Ask(t.Context(), viewer, "news", terms.Stats, schema.Query{})
	testbed.Must(t, err)
	if _, err = remote.Ask(t.Context(), viewer, "news", documents.Get, schema.GetQuery{ID: "a"}); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("the viewer's request for a document gave %v", err)
	}
	_, err = corpus.Reindex(t.Context(), testbed.Folding(true), nil)
	testbed.Must(t, err)
}

// Every question is tried, so that a new one that quotes texts is noticed.
func TestSecuredExampleQuotesNoTextToTheViewer(t *testing.T) {
	s := startSecured(t)
	env, err := stage.NewEnv(s.connect(t, "worker"), zerolog.Nop())
	testbed.Must(t, err)
	testbed.Corpus(t, env, testbed.Settings(t, "news"))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	defer func() { testbed.Must(t, stages.Stop(nil)) }()
	// The secret is past the preview, and is of stop words so that no list of terms has it.
	const secret = "were not to be had"
	text := strings.Repeat("A storm shut the harbour. ", 10) + "Ferry fares " + secret
	_, err = s.connect(t, "producer").Request("fq.news.docs", []byte(`{"id":"n001","text":"`+text+`"}`), time.Minute)
	testbed.Must(t, err)

	subscriber, viewer := s.connect(t, "subscriber"), s.connect(t, "viewer")
	quoting := []string{keyphrases.Keyphrases.Name}
	for _, question := range questions.All {
		reply, err := subscriber.Request("fq.news.query."+question.Name, []byte(question.Example), time.Minute)
		if testbed.Must(t, err); strings.Contains(string(reply.Data), secret) {
			quoting = append(quoting, question.Name)
		}
	}
	if !slices.Contains(quoting, "get") || !slices.Contains(quoting, "search") {
		t.Errorf("only %q quote the text", quoting)
	}
	for _, name := range quoting {
		question := query.Question[schema.Query, schema.Header]{Name: name}
		if _, err := remote.Ask(t.Context(), viewer, "news", question, schema.Query{}); !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("the viewer's %s query gave %v", name, err)
		}
	}
}

func TestSecuredExampleLetsScorersPassQueriesOn(t *testing.T) {
	s := startSecured(t)
	var news *store.Corpus
	for range 2 {
		env, err := stage.NewEnv(s.connect(t, "worker"), zerolog.Nop())
		testbed.Must(t, err)
		news = testbed.Corpus(t, env, testbed.Settings(t, "news"))
		testbed.Corpus(t, env, testbed.Settings(t, "mail"))
		stages, err := embedded.StartStages(env)
		testbed.Must(t, err)
		t.Cleanup(func() { testbed.Must(t, stages.Stop(nil)) })
	}
	passed, err := news.Conn().SubscribeSync("fq._passed.>")
	testbed.Must(t, err)
	viewer := s.connect(t, "viewer")
	testbed.Eventually(t, "a query has been passed on", func() bool {
		_, err := remote.Ask(t.Context(), viewer, "news", terms.Stats, schema.Query{})
		testbed.Must(t, err)
		heard, _, _ := passed.Pending()
		return heard > 0
	})
}

func TestSecuredExampleLetsOnlyWorkersChangeMonitors(t *testing.T) {
	s := startSecured(t)
	env, err := stage.NewEnv(s.connect(t, "worker"), zerolog.Nop())
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	_, err = monitors.Add(t.Context(), corpus, schema.NewMonitor{Name: "oaks", Condition: schema.Condition{Where: "oak"}})
	testbed.Must(t, err)
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	defer func() { testbed.Must(t, stages.Stop(nil)) }()

	for _, name := range []string{"producer", "subscriber", "viewer"} {
		conn := s.connect(t, name)
		client, err := pipeline.NewClient(t.Context(), conn, "news")
		if err == nil {
			_, err = client.AddMonitor(t.Context(), schema.NewMonitor{Name: "mine", Condition: schema.Condition{Where: "*"}})
		}
		if !errors.Is(err, nats.ErrPermissionViolation) {
			t.Errorf("the %s's monitor gave %v", name, err)
		}
		for _, subject := range []string{"fq.news.monitor.oaks", "fq.news.monitors", "fq.news.start.monitors-deliveries"} {
			testbed.Must(t, errors.Join(conn.Publish(subject, []byte("{}")), conn.Flush()))
			if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), `"`+subject+`"`) {
				t.Errorf("the %s's publish to %s gave %v", name, subject, err)
			}
		}
	}
	subscriber := s.connect(t, "subscriber")
	events, err := subscriber.SubscribeSync("fq.news.monitors")
	testbed.Must(t, errors.Join(err, subscriber.Flush()))
	_, err = s.connect(t, "producer").Request("fq.news.docs", []byte(`{"id":"a","text":"oak"}`), time.Minute)
	testbed.Must(t, err)
	event, err := events.NextMsg(time.Minute)
	if testbed.Must(t, err); !strings.Contains(string(event.Data), `"monitor":"oaks"`) {
		t.Errorf("the subscriber heard %s", event.Data)
	}
	list, err := remote.Ask(t.Context(), subscriber, "news", monitors.List, schema.MonitorsQuery{})
	if testbed.Must(t, err); len(list.Monitors) != 1 {
		t.Errorf("the monitors are %+v", list.Monitors)
	}
}

// The broker never replies to a forbidden request, so a client could wait for ever.
func TestForbiddenCallsFailWithTheReason(t *testing.T) {
	s := startSecured(t)
	conn := s.connect(t, "producer")
	catalog, err := store.NewCatalog(conn)
	testbed.Must(t, err)
	ctx, cancel := context.WithTimeout(t.Context(), time.Minute)
	defer cancel()
	for range 2 { // The connection remembers its last error, which must not hide the same one again.
		_, err = remote.Ask(ctx, conn, "news", terms.Stats, schema.Query{})
		if !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), "fq.news.query.stats") {
			t.Errorf("the producer's query gave %v", err)
		}
	}
	if _, err = store.Retry(ctx, conn, catalog.Names); !errors.Is(err, nats.ErrPermissionViolation) {
		t.Errorf("the producer's use of JetStream gave %v", err)
	}
}

// No stage runs here, so whatever appears on the pipeline's subjects came from the client.
func TestSecuredExampleKeepsClientsToTheirSubjects(t *testing.T) {
	s := startSecured(t)
	inside := s.connect(t, "worker")
	env, err := stage.NewEnv(inside, zerolog.Nop())
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	seen, err := inside.SubscribeSync("fq.news.>")
	testbed.Must(t, errors.Join(err, inside.Flush()))

	closed := []string{
		"fq.news.counts", "fq.news.scores.terms", "fq.news.latest.terms", "fq.news.manifest", "fq.news.control", "fq.news.predictions",
		"fq.other.docs", "fq._corpora.news", "fq._passed.scorer.news.query.get", "$JS.API.STREAM.NAMES",
	}
	for name, subjects := range map[string][]string{"producer": append(closed, "fq.news.query.stats"), "subscriber": append(closed, "fq.news.docs")} {
		conn := s.connect(t, name)
		for _, subject := range subjects {
			testbed.Must(t, errors.Join(conn.Publish(subject, []byte("{}")), conn.Flush()))
			if err := conn.LastError(); !errors.Is(err, nats.ErrPermissionViolation) || !strings.Contains(err.Error(), `"`+subject+`"`) {
				t.Errorf("the %s's publish to %s gave %v", name, subject, err)
			}
		}
	}

	producer := s.connect(t, "producer")
	_, err = producer.SubscribeSync("fq.news.scores.terms")
	if testbed.Must(t, errors.Join(err, producer.Flush())); !errors.Is(producer.LastError(), nats.ErrPermissionViolation) {
		t.Error("the producer may read scores")
	}
	// The confirmation of a document must not land on a closed subject either. The last request is confirmed after the others.
	for _, replyTo := range closed[:4] {
		testbed.Must(t, producer.PublishRequest("fq.news.docs", replyTo, []byte(`{"text":"oak"}`)))
	}
	_, err = producer.Request("fq.news.docs", []byte(`{"text":"oak"}`), time.Minute)
	testbed.Must(t, errors.Join(err, inside.Publish("fq.news.end", nil)))
	for {
		message, err := seen.NextMsg(time.Minute)
		if testbed.Must(t, err); message.Subject == "fq.news.end" {
			break
		}
		if message.Subject != "fq.news.docs" {
			t.Errorf("a client put %s on %s", message.Data, message.Subject)
		}
	}
	if _, confirmed, err := corpus.Docs.Extent(t.Context()); err != nil || confirmed != 5 {
		t.Errorf("%d messages are confirmed (%v), and the producer sent 5", confirmed, err)
	}
}

package monitors_test

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// service is a corpus with a broker, and stages that may post to any port of loopback.
type service struct {
	*store.Corpus
	t          *testing.T
	url        string
	receiver   *testbed.Receiver
	stages     *embedded.Stages
	stagesConn *nats.Conn
	log        journal
}

// journal keeps what the stages log.
type journal struct {
	mu   sync.Mutex
	text strings.Builder
}

func (j *journal) Write(line []byte) (int, error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	return j.text.Write(line)
}

func (j *journal) has(text string) bool {
	j.mu.Lock()
	defer j.mu.Unlock()
	return strings.Contains(j.text.String(), text)
}

// newService turns on the monitors' job and any others that are named. It starts no stages.
func newService(t *testing.T, jobs ...string) *service {
	return newServiceOf(t, "news", jobs...)
}

func newServiceOf(t *testing.T, corpus string, jobs ...string) *service {
	t.Parallel()
	settings := testbed.Settings(t, corpus)
	for name, job := range questions.DefaultJobs {
		job.Off = name != schema.JobMonitors && !slices.Contains(jobs, name)
		settings.Jobs[name] = job
	}
	s := &service{t: t, url: testbed.Broker(t), receiver: testbed.NewReceiver(t)}
	s.Corpus = testbed.Corpus(t, testbed.Env(t, s.url), settings)
	return s
}

func (s *service) start() {
	env := testbed.Env(s.t, s.url)
	env.WebhookHosts, env.Log = []string{"127.0.0.1"}, zerolog.New(&s.log)
	stages, err := embedded.StartStages(env)
	testbed.Must(s.t, err)
	s.stages, s.stagesConn = stages, env.Catalog.Conn()
	s.t.Cleanup(func() { _ = stages.Stop(nil) }) // Those that crashed report it again.
}

func (s *service) stop() { testbed.Must(s.t, s.stages.Stop(nil)) }

// add gives a monitor the service's receiver, unless it has a webhook.
func (s *service) add(m schema.NewMonitor) {
	s.t.Helper()
	if m.Webhook == "" {
		m.Webhook = s.receiver.URL
	}
	_, err := monitors.Add(s.t.Context(), s.Corpus, m)
	testbed.Must(s.t, err)
}

func matching(name, where string) schema.NewMonitor {
	return schema.NewMonitor{Name: name, Condition: schema.Condition{Where: where}}
}

func (s *service) publish(edits ...testbed.Edit) uint64 {
	seq, err := s.Docs.Publish(s.t.Context(), store.NewID(), testbed.Lines(edits))
	testbed.Must(s.t, err)
	return seq
}

// feed publishes documents with one text.
func (s *service) feed(text string, ids ...string) {
	var edits []testbed.Edit
	for _, id := range ids {
		edits = append(edits, testbed.Edit{ID: id, Text: &text})
	}
	s.publish(edits...)
}

// expect waits until a monitor's webhook has had the last of these documents, and expects just those.
func (s *service) expect(monitor string, want ...string) {
	s.t.Helper()
	testbed.Eventually(s.t, fmt.Sprint(monitor, " has had ", want), func() bool {
		return slices.Contains(s.receiver.Documents(monitor), want[len(want)-1])
	})
	if got := s.receiver.Documents(monitor); !slices.Equal(got, want) {
		s.t.Fatalf("%s had %q, want %q", monitor, got, want)
	}
}

// listed waits until the list shows something of a monitor.
func (s *service) listed(name, what string, shows func(schema.Monitor) bool) (m schema.Monitor) {
	s.t.Helper()
	testbed.Eventually(s.t, name+" shows "+what, func() bool {
		list, err := remote.Ask(s.t.Context(), s.Conn(), s.Name(), monitors.List, schema.MonitorsQuery{Name: name})
		testbed.Must(s.t, err)
		m = list.Monitors[0]
		return shows(m)
	})
	return m
}

func (s *service) stream(role string) jetstream.Stream {
	js, err := jetstream.New(s.Conn())
	testbed.Must(s.t, err)
	stream, err := js.Stream(s.t.Context(), "FQ_"+s.Name()+"_"+s.Settings().Incarnation+"_"+role)
	testbed.Must(s.t, err)
	return stream
}

// hourly returns a document for each of some hours, with this text and three words of its own. Its id is the hour.
func hourly(from, to int64, text string) (edits []testbed.Edit) {
	for hour := from; hour < to; hour++ {
		edits = append(edits, testbed.Edit{ID: fmt.Sprint(hour), Text: new(fmt.Sprintf("%s a%d b%[2]d c%[2]d", text, hour)), Time: 1_600_000_000 + 3600*hour})
	}
	return edits
}

// deleteStream leaves the corpus as a broker that cannot open that stream does.
func (s *service) deleteStream(role string) {
	js, err := jetstream.New(s.Conn())
	testbed.Must(s.t, err)
	testbed.Must(s.t, js.DeleteStream(s.t.Context(), s.stream(role).CachedInfo().Config.Name))
}

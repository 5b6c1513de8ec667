package score_test

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// alerting is a corpus whose only job is alerts, and which no process serves yet.
type alerting struct {
	*served
	now   time.Time
	lines []byte
}

func newAlerting(t *testing.T) *alerting {
	t.Helper()
	t.Parallel()
	settings := testbed.Settings(t, "news")
	for name, job := range questions.DefaultJobs {
		job.Off = name != schema.JobAlerts
		settings.Jobs[name] = job
	}
	s := &served{t: t, url: testbed.Broker(t)}
	s.Corpus = testbed.Corpus(t, testbed.Env(t, s.url), settings)
	return &alerting{served: s, now: time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)}
}

// hourly queues a document an hour with this text.
func (a *alerting) hourly(hours int, text string) {
	for range hours {
		a.now = a.now.Add(time.Hour)
		a.lines = fmt.Appendf(a.lines, "{\"text\": \"oak elm %s\", \"time\": %d}\n", text, a.now.Unix())
	}
}

// expect publishes what is queued, waits for the last of these alerts, and returns them.
func (a *alerting) expect(want ...string) []schema.Alert {
	a.t.Helper()
	_, err := a.Docs.Publish(a.t.Context(), store.NewID(), a.lines)
	testbed.Must(a.t, err)
	a.lines = nil
	var (
		alerts []schema.Alert
		got    []string
	)
	testbed.Eventually(a.t, "the last alert is out", func() bool {
		reply, err := remote.Ask(a.t.Context(), a.Conn(), a.Name(), trends.Alerts, schema.List{})
		testbed.Must(a.t, err)
		alerts, got = reply.Alerts, nil
		for _, alert := range alerts {
			got = append(got, alert.Term)
		}
		return slices.Contains(got, want[len(want)-1])
	})
	if !slices.Equal(got, want) {
		a.t.Fatalf("the alerts are %q, want %q", got, want)
	}
	return alerts
}

func (a *alerting) history() []schema.Alert {
	reply, err := remote.Ask(a.t.Context(), a.Conn(), a.Name(), trends.Trends, schema.TrendsQuery{History: true})
	testbed.Must(a.t, err)
	return reply.Alerts
}

func (a *alerting) encode(alerts ...schema.Alert) []byte {
	data, err := json.Marshal(alerts)
	testbed.Must(a.t, err)
	return data
}

func TestAnAlertFiresOnceAcrossRestarts(t *testing.T) {
	a := newAlerting(t)
	first := a.addProcess()
	a.hourly(240, "")
	a.hourly(10, "fire")
	a.expect("fire")
	testbed.Must(t, first.Stop(nil))

	a.addProcess()
	a.addProcess()
	a.hourly(10, "fire")
	a.hourly(10, "fire flood")
	if live, replayed := a.encode(a.expect("fire", "flood")...), a.encode(a.history()...); string(live) != string(replayed) {
		t.Errorf("live:\n%s\nhistory:\n%s", live, replayed)
	}
}

func TestAnAlertWithoutItsCursorIsNotRepeated(t *testing.T) {
	a := newAlerting(t)
	a.hourly(240, "")
	sent, err := json.Marshal(schema.Alert{Time: a.now.Add(5 * time.Hour), Trend: schema.Trend{Term: "fire"}})
	testbed.Must(t, err)
	_, err = a.Conn().Request(schema.Subject(a.Name(), schema.SubjectAlerts), sent, time.Minute)
	testbed.Must(t, err)
	a.hourly(10, "fire")
	a.hourly(10, "fire flood")
	a.addProcess()
	a.expect("fire", "flood")
}

// count has a process that is no service count what is queued, as `fqstream feed` does.
func (a *alerting) count() {
	env := testbed.Env(a.t, a.url)
	env.Unattended = func() bool { return true }
	stages, err := embedded.StartStages(env)
	testbed.Must(a.t, err)
	seq, err := a.Docs.Publish(a.t.Context(), store.NewID(), a.lines)
	testbed.Must(a.t, err)
	_, err = a.Counts.Committed(a.t.Context(), seq)
	testbed.Must(a.t, errors.Join(err, stages.Stop(nil)))
	a.lines = nil
}

func TestAFirstServicePublishesOnlyNews(t *testing.T) {
	a := newAlerting(t)
	a.hourly(240, "")
	a.hourly(30, "fire")
	a.hourly(10, "fire flood")
	a.count()
	a.addProcess()
	a.hourly(10, "fire flood storm")
	a.hourly(100, "")
	a.expect("flood", "storm")
}

func TestTheHistoryThatTheJobStoredEqualsAReplay(t *testing.T) {
	a := newAlerting(t)
	a.hourly(240, "")
	for burst := range 60 {
		a.hourly(24, fmt.Sprint("burst", burst))
	}
	a.count()
	a.addProcess()
	var cursor []byte
	testbed.Eventually(t, "the job has stored a replay", func() bool {
		cursor, _ = a.Logs[schema.SubjectAlerts].Cursor(t.Context())
		return bytes.Contains(cursor, []byte(`"replay"`))
	})
	if bytes.Contains(cursor, []byte("oak elm")) {
		t.Errorf("the cursor has documents' text: %s", cursor)
	}
	expectSame := func(q schema.TrendsQuery) []schema.Alert {
		t.Helper()
		q.History = true
		stored, err := remote.Ask(t.Context(), a.Conn(), a.Name(), trends.Trends, q)
		testbed.Must(t, err)
		q.Since = "2000-01-01" // It chooses every document, but a filter is always replayed.
		replayed, err := remote.Ask(t.Context(), a.Conn(), a.Name(), trends.Trends, q)
		if testbed.Must(t, err); len(stored.Alerts) == 0 || !bytes.Equal(a.encode(stored.Alerts...), a.encode(replayed.Alerts...)) {
			t.Fatalf("%+v gave\n%s\nwant\n%s", q, a.encode(stored.Alerts...), a.encode(replayed.Alerts...))
		}
		return stored.Alerts
	}
	lastFive := schema.List{Top: new(5)}
	before := expectSame(schema.TrendsQuery{List: lastFive})
	expectSame(schema.TrendsQuery{})
	expectSame(schema.TrendsQuery{List: schema.List{Top: new(55)}})
	expectSame(schema.TrendsQuery{List: lastFive, Sensitivity: schema.SensitivityLow})
	expectSame(schema.TrendsQuery{List: lastFive, ExcludeTerms: []string{before[4].Term}})
	_, err := a.Docs.Publish(t.Context(), store.NewID(), []byte(`{"text": "oak ash", "time": "2020-01-02T00:00:00Z"}`))
	if testbed.Must(t, err); bytes.Equal(a.encode(expectSame(schema.TrendsQuery{List: lastFive})...), a.encode(before...)) {
		t.Error("a document in the past changed no alert's figures")
	}
}

// The first release started only the log of predictions.
func TestACorpusThatWasServedBeforeAnUpgradeLosesNoAlert(t *testing.T) {
	a := newAlerting(t)
	testbed.Must(t, a.Logs[schema.SubjectPredictions].Start(t.Context(), []byte(`{"version":1}`)))
	a.hourly(240, "")
	a.hourly(30, "fire")
	a.hourly(10, "fire flood")
	a.count()
	a.addProcess()
	a.hourly(10, "fire flood storm")
	a.expect("fire", "flood", "storm")
}

func TestAlertsInAWindow(t *testing.T) {
	a := newAlerting(t)
	_, err := a.Docs.PublishControl(a.t.Context(), store.NewID(), head.Control{Version: head.ControlVersion, WindowSpan: new(schema.Duration(5 * 24 * time.Hour))})
	testbed.Must(t, err)
	a.addProcess()
	a.hourly(240, "")
	a.hourly(10, "fire")
	a.expect("fire")
	a.hourly(70, "fire")
	a.hourly(10, "fire flood")
	a.expect("fire", "flood")
}

package monitors_test

import (
	"errors"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestADeadReceiverHoldsUpNoOtherAndLosesNothing(t *testing.T) {
	s, dead := newService(t), testbed.NewReceiver(t)
	dead.Down.Store(true)
	s.add(schema.NewMonitor{Name: "dead", Condition: schema.Condition{Where: "oak"}, Webhook: "http://ann:hidden@" + dead.Host + "/hidden"})
	s.add(matching("live", "oak"))
	s.start()
	s.feed("oak", "a", "b", "c")
	s.expect("live", "a", "b", "c")
	m := s.listed("dead", "its backlog", func(m schema.Monitor) bool { return m.Webhook.Backlog == 3 && m.Webhook.Failures > 0 })
	if shown, _ := json.Marshal(m); !strings.Contains(m.Webhook.LastError, "503") || strings.Contains(string(shown), "hidden") || strings.Contains(string(shown), "whsec_") {
		t.Errorf("the list shows %s", shown)
	}
	status, err := s.Health.Status(t.Context())
	if testbed.Must(t, err); status.Monitors.Monitors != 2 || status.Monitors.Backlog < 3 || status.Monitors.Failing != 1 {
		t.Errorf("the status is %+v", status.Monitors)
	}

	s.crash()
	dead.Down.Store(false)
	s.start()
	s.receiver = dead
	s.expect("dead", "a", "b", "c")
	posts := dead.Posts()
	taken := posts[slices.IndexFunc(posts, func(p testbed.Post) bool { return !p.Refused })]
	if first := posts[0].Header.Get("webhook-id"); first != taken.Header.Get("webhook-id") || first != taken.EventID {
		t.Errorf("the first try had the id %s, and the last %+v", first, taken)
	}
}

func TestADocumentCannotMentionAChannel(t *testing.T) {
	s := newService(t)
	s.add(schema.NewMonitor{Name: "chat", Condition: schema.Condition{Where: "oak"}, WebhookFormat: schema.WebhookSlack})
	s.start()
	s.feed("oak <!channel> & @here", "<@U1>")
	testbed.Eventually(t, "it is posted", func() bool { return len(s.receiver.Posts()) > 0 })
	var message struct {
		Text string `json:"text"`
	}
	testbed.Must(t, json.Unmarshal([]byte(s.receiver.Posts()[0].Body), &message))
	if !strings.HasPrefix(message.Text, "[chat] ") || !strings.HasSuffix(message.Text, "&lt;@\u200bU1&gt;  oak &lt;!channel&gt; &amp; @\u200bhere") {
		t.Errorf("the message is %q", message.Text)
	}
}

func TestAlertsAndStoriesAreRelayed(t *testing.T) {
	for subject, event := range map[string]string{schema.OnAlerts: `"where":"term:`, schema.OnStories: `"event":"broke"`} {
		t.Run(subject, func(t *testing.T) {
			s := newService(t, schema.JobAlerts, schema.JobStories, schema.JobBreaking)
			s.add(schema.NewMonitor{Name: "relay", Condition: schema.Condition{On: subject}})
			s.start()
			testbed.Eventually(t, "the corpus is served", func() bool {
				started, _ := s.Logs[subject].Started(t.Context())
				return started
			})
			s.publish(append(hourly(0, 240, ""), hourly(240, 260, "fire guts harbour warehouse")...)...)
			s.listed("relay", "a delivery", func(m schema.Monitor) bool { return m.Webhook.Delivered > 0 })
			if got := s.receiver.Posts()[0]; got.Monitor != "relay" || got.On != subject || !strings.Contains(got.Body, event) {
				t.Errorf("got %s", got.Body)
			}
		})
	}
}

func TestARelayOfAJobThatIsOffGetsAWarning(t *testing.T) {
	s := newService(t, schema.JobStories)
	added, err := monitors.Add(t.Context(), s.Corpus, schema.NewMonitor{Name: "a", Condition: schema.Condition{On: schema.OnStories}, Webhook: s.receiver.URL})
	if testbed.Must(t, err); !strings.Contains(added.Warning, "the job breaking is off") {
		t.Errorf("the warning is %q", added.Warning)
	}
}

func TestABadMonitorIsRefused(t *testing.T) {
	s := newService(t)
	s.add(matching("taken", "oak"))
	for request, want := range map[string]string{
		`{"name":"a.>","where":"oak"}`:                                   "not a monitor's name",
		`{"name":"taken","where":"elm"}`:                                 "already",
		`{"name":"a"}`:                                                   "needs a filter",
		`{"name":"a","where":"(oak"}`:                                    "never closed",
		`{"name":"a","where":"` + strings.Repeat("a", 9000) + `"}`:       "limit is 8192",
		`{"name":"a","where":"oak","on":"surge"}`:                        "spike",
		`{"name":"a","where":"oak","sensitivity":"high"}`:                "only a spike or a silence",
		`{"name":"a","where":"oak","on":"spike","period":"1s"}`:          "from 1m to 7d",
		`{"name":"a","on":"alerts"}`:                                     "give it a --webhook",
		`{"name":"a","where":"oak","webhook":"ftp://ann:hidden@a.test"}`: "URL is wrong",
		`{"name":"a","where":"oak","webhook_format":"slack"}`:            "belong to a webhook",
		`{"name":"a","where":"oak","webhook":"` + s.receiver.URL + `","webhook_secret":"whsec_hidden"}`: "secret is wrong",
	} {
		_, err := monitors.Add(t.Context(), s.Corpus, testbed.Query[schema.NewMonitor](t, request))
		if !schema.HasCode(err, schema.CodeBadRequest) || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hidden") {
			t.Errorf("%.80s gives %v, want %q", request, err, want)
		}
	}
	if count, err := s.Monitors.Count(t.Context()); count != 1 {
		t.Errorf("there are %d monitors (%v)", count, err)
	}
}

// Each line of the fixture is a subject and its message. Two documents have matched, and the second is not yet delivered.
func TestWhatVersion1StoredIsTakenUp(t *testing.T) {
	s := newService(t)
	s.start()
	s.feed("oak", "a", "b")
	_, err := s.Counts.Committed(t.Context(), 1)
	testbed.Must(t, err)
	s.stop()
	js, jsErr := jetstream.New(s.Conn())
	fixture, err := os.ReadFile("testdata/v1.messages")
	testbed.Must(t, errors.Join(jsErr, err, s.Monitors.Provide(t.Context())))
	for line := range strings.Lines(string(fixture)) {
		logTime := s.stream("MONITORS").CachedInfo().State.LastTime.Format(time.RFC3339Nano)
		subject, message, _ := strings.Cut(strings.NewReplacer("RECEIVER", s.receiver.Host, "LOGTIME", logTime).Replace(line), " ")
		_, err := js.Publish(t.Context(), subject, []byte(message))
		testbed.Must(t, err)
	}
	s.start()
	s.feed("oak", "c")
	s.expect("oaks", "b", "c")
	s.listed("oaks", "its totals", func(m schema.Monitor) bool { return m.Matches == 41 && m.Webhook.Delivered == 41 })
	want := schema.Condition{Where: "fire", On: schema.OnSpike, Sensitivity: schema.SensitivityHigh, Period: schema.Duration(6 * time.Hour)}
	if m := s.listed("fire", "itself", func(schema.Monitor) bool { return true }); m.Condition != want || !m.Paused || m.Matches != 7 {
		t.Errorf("got %+v", m)
	}
}

package monitors_test

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/query/monitors"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/backup"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// crash stops the stages with their connection cut, so that they store nothing more. Only their leases are cleared, to save the wait.
func (s *service) crash() {
	probe := nats.NewInbox()
	_, err := s.stagesConn.Subscribe(probe, func(m *nats.Msg) { _ = m.Respond(nil) })
	testbed.Must(s.t, errors.Join(err, s.stagesConn.Flush()))
	s.stagesConn.Close()
	testbed.Eventually(s.t, "the broker has read the connection to its end", func() bool {
		_, err := s.Conn().Request(probe, nil, 100*time.Millisecond)
		return errors.Is(err, nats.ErrNoResponders)
	})
	_ = s.stages.Stop(nil) // It reports the closed connection.
	js, err := jetstream.New(s.Conn())
	testbed.Must(s.t, err)
	leases, err := js.Stream(s.t.Context(), "FQ_LEASES")
	testbed.Must(s.t, err)
	testbed.Must(s.t, leases.Purge(s.t.Context()))
}

// loseLogsEnd cuts the log of events short, as a broker that had not synced it would find it.
func (s *service) loseLogsEnd(messages uint64) {
	// Events that were stored after the cut would leave a hole, and no lost end. This write queues behind them, and is refused.
	js, err := jetstream.New(s.Conn())
	testbed.Must(s.t, err)
	_, err = js.Publish(s.t.Context(), schema.Subject(s.Name(), schema.SubjectMonitors), nil, jetstream.WithExpectLastSequence(math.MaxInt64))
	if refusal, refused := errors.AsType[*jetstream.APIError](err); !refused || refusal.ErrorCode != jetstream.JSErrCodeStreamWrongLastSequence {
		s.t.Fatalf("a write out of sequence gave %v", err)
	}
	stream := s.stream("MONITORS")
	state := stream.CachedInfo().State
	for seq := state.LastSeq; seq > state.LastSeq-min(messages, state.LastSeq); seq-- {
		_ = stream.DeleteMsg(s.t.Context(), seq) // An earlier loss may have taken it.
	}
}

func TestMatchesEqualTheFilterThroughCrashes(t *testing.T) {
	for seed := range uint64(3) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) { matchThroughCrashes(newService(t), rand.New(rand.NewPCG(seed, 0))) })
	}
}

func matchThroughCrashes(s *service, random *rand.Rand) {
	const messages, perMessage = 12, 20
	// No id comes twice: whether a document that is soon replaced is matched depends on the commits.
	var (
		log [][]testbed.Edit
		ids []string
	)
	for len(log) < messages {
		var message []testbed.Edit
		for len(message) < perMessage {
			if edit := testbed.RandomEdit(random, 1); edit.Text != nil {
				edit.ID = fmt.Sprint("d", len(ids))
				message, ids = append(message, edit), append(ids, edit.ID)
			}
		}
		log = append(log, message)
	}
	all, want := testbed.RecountAs(s.Settings().Counting, log), map[string][]string{}
	s.start()
	for number, message := range log {
		for added := 0; added < 2; {
			keys, chosen := all.RandomChoice(random)
			if keys.Since != "" || keys.Until != "" {
				continue
			}
			name := fmt.Sprint("m", len(want))
			s.add(matching(name, "("+keys.Where+") OR id:end"))
			later := slices.DeleteFunc(slices.Clone(ids[number*perMessage:]), func(id string) bool {
				_, passes := chosen.Documents[id]
				return !passes
			})
			want[name], added = append(later, "end"), added+1
		}
		posts := len(s.receiver.Posts())
		if s.publish(message...); number%3 != 2 {
			continue
		}
		if random.IntN(3) > 0 { // Otherwise it dies before it has matched these.
			testbed.Eventually(s.t, "posting has begun", func() bool { return len(s.receiver.Posts()) > posts })
		}
		s.crash()
		s.loseLogsEnd(random.Uint64N(2) * random.Uint64N(60))
		s.start()
	}
	s.feed("", "end")
	for name, documents := range want {
		s.expect(name, documents...)
	}
	for name, documents := range want {
		s.listed(name, "each match once", func(m schema.Monitor) bool { return m.Matches == uint64(len(documents)) })
	}
}

func TestOnlyArrivalsMatch(t *testing.T) {
	s := newService(t)
	s.feed("oak", "before")
	s.add(matching("oaks", "oak"))
	s.start()
	s.feed("oak", "a")
	s.expect("oaks", "a")
	s.publish(testbed.Edit{ID: "a", Relabel: &[]string{"red"}}, testbed.Edit{ID: "before", Relabel: &[]string{"red"}})
	s.feed("oak", "b")
	s.expect("oaks", "a", "b")

	_, err := monitors.Pause(s.t.Context(), s.Corpus, "oaks")
	testbed.Must(t, err)
	s.feed("oak", "paused")
	_, err = monitors.Resume(s.t.Context(), s.Corpus, "oaks")
	testbed.Must(t, err)
	s.feed("oak again", "a", "c")
	s.expect("oaks", "a", "b", "a", "c")
}

func TestAMonitorFollowsAReindex(t *testing.T) {
	s := newService(t)
	s.start()
	s.add(matching("oaks", "oak"))
	s.feed("OAK", "unfolded")
	s.feed("oak", "a")
	s.expect("oaks", "a")
	_, err := s.Reindex(t.Context(), testbed.Folding(true), nil)
	testbed.Must(t, err)
	s.feed("OAK", "folded")
	s.expect("oaks", "a", "folded")
}

func TestARestoredMonitorWaitsToBeResumed(t *testing.T) {
	s := newService(t)
	s.start()
	s.add(matching("oaks", "oak"))
	s.feed("oak", "a")
	s.expect("oaks", "a")
	var saved bytes.Buffer
	_, err := backup.Write(t.Context(), s.Corpus, &saved)
	testbed.Must(t, err)
	file, err := backup.Open(&saved)
	testbed.Must(t, err)
	file.Settings.Name = "copy"
	s.Corpus, err = file.Restore(t.Context(), testbed.Env(t, s.url).Catalog)
	testbed.Must(t, err)

	s.feed("oak", "paused")
	s.listed("oaks", "that it is paused", func(m schema.Monitor) bool { return m.Paused })
	_, err = monitors.ResumeAll(t.Context(), s.Corpus)
	testbed.Must(t, err)
	s.feed("oak", "b")
	s.expect("oaks", "a", "b")
}

func TestASpikeIsToldOnceAcrossARestart(t *testing.T) {
	s := newService(t)
	at := int64(1_600_000_000)
	hourly := func(hours int, texts ...string) {
		var edits []testbed.Edit
		for range hours {
			at += 3600
			for _, text := range texts {
				edits = append(edits, testbed.Edit{ID: fmt.Sprint(at, text), Text: &text, Time: at})
			}
		}
		s.publish(edits...)
	}
	spikes := func(name string) []schema.Notice {
		reply, err := remote.Ask(t.Context(), s.Conn(), "news", monitors.Events, schema.MonitorEventsQuery{Name: name})
		testbed.Must(t, err)
		return reply.Events
	}
	fire := schema.Condition{Where: "fire", On: schema.OnSpike}
	s.add(schema.NewMonitor{Name: "fire", Condition: fire})
	s.add(schema.NewMonitor{Name: "flood", Condition: schema.Condition{Where: "flood", On: schema.OnSpike}})
	s.start()
	hourly(240, "oak")
	hourly(10, "oak", "fire")
	s.listed("fire", "its spike", func(m schema.Monitor) bool { return m.Matches == 1 })
	s.crash()
	s.start()
	hourly(10, "oak", "fire", "flood")
	s.listed("flood", "its spike", func(m schema.Monitor) bool { return m.Webhook.Delivered > 0 })

	replayed, err := remote.Ask(t.Context(), s.Conn(), "news", monitors.Test, schema.MonitorTestQuery{Condition: fire})
	testbed.Must(t, err)
	live := spikes("fire")
	if len(live) != 1 || len(replayed.Events) != 1 || !live[0].Time.Equal(replayed.Events[0].Time) {
		t.Fatalf("live it gave %+v, and as a test %+v", live, replayed.Events)
	}
	evidence := schema.MonitorTestQuery{
		Condition: schema.Condition{Where: live[0].Where},
		Since:     schema.Name(live[0].Since.Format(time.RFC3339Nano)), Until: schema.Name(live[0].Until.Format(time.RFC3339Nano)),
	}
	chosen, err := remote.Ask(t.Context(), s.Conn(), "news", monitors.Test, evidence)
	if testbed.Must(t, err); chosen.Total != *live[0].Documents {
		t.Errorf("the spike has %d documents, and its filter chooses %d", *live[0].Documents, chosen.Total)
	}
}

// The documents' clock stands still, so only the wall clock can notice.
func TestADeadFeedIsASilence(t *testing.T) {
	s := newService(t)
	s.add(schema.NewMonitor{Name: "feed", Condition: schema.Condition{Where: "*", On: schema.OnSilence, Period: schema.Duration(time.Minute)}})
	s.start()
	var lines []byte
	for i := range 300 {
		lines = fmt.Appendf(lines, "{\"text\":\"oak\",\"time\":\"2020-01-01T00:00:%02d.%dZ\"}\n", i/10, i%10)
	}
	_, err := s.Docs.Publish(t.Context(), store.NewID(), lines)
	testbed.Must(t, err)
	testbed.Eventually(t, "the silence is posted", func() bool { return len(s.receiver.Posts()) > 0 })
	if got := s.receiver.Posts()[0]; got.On != schema.OnSilence || *got.Documents != 0 || got.Since.Second() != 29 {
		t.Errorf("got %s", got.Body)
	}
}

func TestATestOfAMistypedLabelGetsAWarning(t *testing.T) {
	s := newService(t)
	s.start()
	s.publish(testbed.Edit{ID: "a", Text: new("refund"), Labels: []string{"billing"}}, testbed.Edit{ID: "b", Text: new("parcel"), Labels: []string{"shipping"}})
	for _, on := range []string{schema.OnMatch, schema.OnSpike} {
		for where, mistyped := range map[string]bool{"label:biling": true, "predicted:biling": true, "label:billing": false, "predicted:billing": false} {
			reply, err := remote.Ask(t.Context(), s.Conn(), s.Name(), monitors.Test, schema.MonitorTestQuery{Condition: schema.Condition{Where: where, On: on}})
			if testbed.Must(t, err); strings.Contains(reply.Warning, `label "biling" (did you mean "billing"?)`) != mistyped {
				t.Errorf("a %s of %s has the warning %q", on, where, reply.Warning)
			}
		}
	}
}

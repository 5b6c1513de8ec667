package monitors_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// newLosingService has a corpus with a name of its own, since all tests share the metrics.
func newLosingService(t *testing.T) *service { return newServiceOf(t, "c"+store.NewID()) }

// expectLost expects the list, the status, the log and the metric to agree that only this webhook has lost events, and how many.
func (s *service) expectLost(name string, want uint64) {
	s.t.Helper()
	m := s.listed(name, "its loss", func(m schema.Monitor) bool { return m.Webhook.Lost >= want })
	status, err := s.Health.Status(s.t.Context())
	testbed.Must(s.t, err)
	families, err := metrics.Registry.Gather()
	testbed.Must(s.t, err)
	var counted float64
	for _, family := range families {
		for _, metric := range family.GetMetric() {
			if family.GetName() == "fqstream_webhook_lost_total" && metric.GetLabel()[0].GetValue() == s.Name() {
				counted = metric.GetCounter().GetValue()
			}
		}
	}
	if m.Webhook.Lost != want || status.Monitors.Lost != want || counted != float64(want) {
		s.t.Errorf("the list has %d lost, the status %d and the metric %g, want %d", m.Webhook.Lost, status.Monitors.Lost, counted, want)
	}
	if s.stop(); !s.log.has(fmt.Sprintf(`"monitor":%q,"lost":%d,`, name, want)) {
		s.t.Errorf("the log does not say that %d were lost", want)
	}
}

// dropBefore does what a full log does.
func (s *service) dropBefore(role string, seq uint64) {
	testbed.Must(s.t, s.stream(role).Purge(s.t.Context(), jetstream.WithPurgeSequence(seq)))
}

// backUp leaves the events of the documents a, b and c waiting for the monitor "oaks", as the log's first messages.
func (s *service) backUp() {
	s.receiver.Down.Store(true)
	s.add(matching("oaks", "oak"))
	s.start()
	s.feed("oak", "a", "b", "c")
	s.listed("oaks", "its backlog", func(m schema.Monitor) bool { return m.Webhook.Backlog == 3 })
}

func TestABacklogThatTheLogDropsIsReported(t *testing.T) {
	for _, restart := range []bool{false, true} {
		t.Run(fmt.Sprint("restart ", restart), func(t *testing.T) {
			s := newLosingService(t)
			s.backUp()
			s.dropBefore("MONITORS", 2)
			s.listed("oaks", "its first loss", func(m schema.Monitor) bool { return m.Webhook.Lost == 1 && m.Webhook.Backlog == 2 })
			if restart {
				s.stop()
			}
			if s.dropBefore("MONITORS", 3); restart {
				s.start()
			}
			s.listed("oaks", "its second", func(m schema.Monitor) bool { return m.Webhook.Lost == 2 && m.Webhook.Backlog == 1 })
			s.receiver.Down.Store(false)
			s.expect("oaks", "c")
			s.expectLost("oaks", 2)
		})
	}
}

func TestABacklogThatGoesWithItsLogIsReported(t *testing.T) {
	s := newLosingService(t)
	s.backUp()
	s.stop()
	s.deleteStream("MONITORS")
	s.start()
	s.expectLost("oaks", 3)
}

func TestWhatTheLogDropsUnreadIsReported(t *testing.T) {
	for _, on := range []string{schema.OnMatch, schema.OnAlerts} {
		for _, followed := range []bool{false, true} {
			t.Run(fmt.Sprint(on, ", followed before ", followed), func(t *testing.T) {
				s, request, subject := newLosingService(t), matching("", "oak"), schema.SubjectMonitors
				if on == schema.OnAlerts {
					request, subject = schema.NewMonitor{Condition: schema.Condition{On: on}}, schema.SubjectAlerts
				}
				add := func(name string) {
					request.Name = name
					s.add(request)
				}
				// write publishes events for the monitor "early", and returns the sequence of the last.
				write := func(count int) uint64 {
					early, err := s.Monitors.Get(t.Context(), "early")
					testbed.Must(t, err)
					for i := range count {
						event := fmt.Appendf(nil, `{"term":"oak%d","event_id":"%s-%[1]d"}`, i, early.ID)
						if on == schema.OnMatch {
							event = append([]byte(`{"monitor":"early",`), event[1:]...)
						}
						testbed.Must(t, s.Logs[subject].Publish(t.Context(), [][]byte{event}))
					}
					_, last, err := s.Logs[subject].Extent(t.Context())
					testbed.Must(t, err)
					return last.Seq
				}
				if add("early"); followed {
					s.start()
					write(1)
					s.listed("early", "a delivery", func(m schema.Monitor) bool { return m.Webhook.Delivered == 1 })
					s.stop()
				}
				last := write(5)
				add("late") // None of those can have been its own.
				s.dropBefore(strings.ToUpper(subject), last)
				s.start()
				s.expectLost("early", 4)
			})
		}
	}
}

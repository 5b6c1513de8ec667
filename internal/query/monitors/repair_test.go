package monitors_test

import (
	"bytes"
	"fmt"
	"slices"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func (s *service) repair() {
	catalog := testbed.Env(s.t, s.url).Catalog
	_, err := catalog.Repair(s.t.Context(), s.Name(), nil)
	testbed.Must(s.t, err)
	s.Corpus, err = catalog.Open(s.t.Context(), s.Name())
	testbed.Must(s.t, err)
}

func TestAMonitorWatchesOnWhenARepairReusesSequences(t *testing.T) {
	s := newService(t)
	s.start()
	s.feed("oak", "counted")
	_, err := s.Counts.CaughtUp(t.Context())
	testbed.Must(t, err)
	s.stop()
	s.feed("oak", "lost")
	s.add(matching("oaks", "oak"))
	s.deleteStream("DOCS")

	s.repair()
	s.feed("oak", "a")
	s.feed("oak", "b")
	s.start()
	s.expect("oaks", "a", "b")
}

// mark returns a function that removes all later commits with no trace, as a broker does that had not synced them.
func (s *service) mark() (goBack func()) {
	js, err := jetstream.New(s.Conn())
	testbed.Must(s.t, err)
	synced := map[jetstream.Stream]uint64{}
	for _, role := range []string{"SEGMENTS", "TERMS"} {
		stream, err := js.Stream(s.t.Context(), "OBJ_FQ_news_"+s.Settings().Incarnation+"_"+role)
		testbed.Must(s.t, err)
		synced[stream] = stream.CachedInfo().State.LastSeq
	}
	return func() {
		for stream, through := range synced {
			info, err := stream.Info(s.t.Context())
			testbed.Must(s.t, err)
			for seq := info.State.LastSeq; seq > through; seq-- {
				_ = stream.DeleteMsg(s.t.Context(), seq) // The commit may have replaced it already.
			}
		}
		testbed.Must(s.t, s.stream("STATE").Purge(s.t.Context()))
	}
}

func TestAMonitorWatchesOnWhenARepairGoesBackPastItsStart(t *testing.T) {
	s := newService(t)
	s.add(matching("early", "oak"))
	s.start()
	s.feed("oak", "kept")
	s.expect("early", "kept")
	s.stop()
	goBack := s.mark()
	s.start()
	s.feed("oak", "lost")
	s.expect("early", "kept", "lost")
	s.add(matching("late", "oak"))
	s.stop()
	goBack()

	s.repair()
	s.feed("oak", "a", "b")
	s.start()
	s.expect("late", "a", "b")
	s.expect("early", "kept", "lost", "a", "b")
}

// Each job runs alone, so that no other's cursor can tell the repair what was lost.
func TestEventsGoOnAfterARepairGoesBack(t *testing.T) {
	for _, tc := range []struct {
		subject     string
		jobs        []string
		lost, later string
	}{
		{schema.SubjectPredictions, []string{schema.JobPredictions}, `"id":"259"`, `"id":"260"`},
		{schema.SubjectStories, []string{schema.JobStories, schema.JobBreaking}, "fire", "flood"},
		{schema.SubjectAlerts, []string{schema.JobAlerts}, `"term":"fire"`, `"term":"flood"`},
	} {
		for _, reused := range []string{"rows", "rows and sequences"} {
			t.Run(fmt.Sprint(tc.subject, " with the same ", reused), func(t *testing.T) {
				s := newService(t, tc.jobs...)
				await := func(text string) {
					t.Helper()
					testbed.Eventually(t, "an event has "+text, func() bool {
						events, _ := s.Logs[tc.subject].Last(t.Context(), 0) // The stream may not be there yet.
						return slices.ContainsFunc(events, func(event []byte) bool { return bytes.Contains(event, []byte(text)) })
					})
				}
				s.start()
				testbed.Eventually(t, "the corpus is served", func() bool {
					started, _ := s.Logs[schema.SubjectPredictions].Started(t.Context())
					return started
				})
				_, err := s.Counts.Committed(t.Context(), s.publish(hourly(0, 240, "")...))
				testbed.Must(t, err)
				s.stop()
				goBack := s.mark()
				s.start()
				s.publish(hourly(240, 260, "fire guts harbour warehouse")...)
				await(tc.lost)
				testbed.Eventually(t, "a cursor follows the events", func() bool {
					tail, err := s.Logs[tc.subject].Tail(t.Context())
					return err == nil && len(tail.Uncovered) == 0
				})
				s.stop()
				if goBack(); reused != "rows" {
					s.deleteStream("DOCS")
				}

				s.repair()
				s.start()
				s.publish(hourly(260, 280, "flood closes valley road")...)
				await(tc.later)
			})
		}
	}
}

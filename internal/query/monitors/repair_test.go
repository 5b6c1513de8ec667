package monitors_test

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/testing/testbed"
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
	js, err := jetstream.New(s.Conn())
	testbed.Must(t, err)
	testbed.Must(t, js.DeleteStream(t.Context(), s.stream("DOCS").CachedInfo().Config.Name))

	s.repair()
	s.feed("oak", "a")
	s.feed("oak", "b")
	s.start()
	s.expect("oaks", "a", "b")
}

// The last commit goes with no trace, as from a broker that had not synced it.
func TestAMonitorWatchesOnWhenARepairGoesBackPastItsStart(t *testing.T) {
	s := newService(t)
	s.add(matching("early", "oak"))
	s.start()
	s.feed("oak", "kept")
	s.expect("early", "kept")
	s.stop()
	js, err := jetstream.New(s.Conn())
	testbed.Must(t, err)
	synced := map[jetstream.Stream]uint64{}
	for _, role := range []string{"SEGMENTS", "TERMS"} {
		stream, err := js.Stream(t.Context(), "OBJ_FQ_news_"+s.Settings().Incarnation+"_"+role)
		testbed.Must(t, err)
		synced[stream] = stream.CachedInfo().State.LastSeq
	}
	s.start()
	s.feed("oak", "lost")
	s.expect("early", "kept", "lost")
	s.add(matching("late", "oak"))
	s.stop()
	for stream, through := range synced {
		info, err := stream.Info(t.Context())
		testbed.Must(t, err)
		for seq := info.State.LastSeq; seq > through; seq-- {
			_ = stream.DeleteMsg(t.Context(), seq) // The commit may have replaced it already.
		}
	}
	testbed.Must(t, s.stream("STATE").Purge(t.Context()))

	s.repair()
	s.feed("oak", "a", "b")
	s.start()
	s.expect("late", "a", "b")
	s.expect("early", "kept", "lost", "a", "b")
}

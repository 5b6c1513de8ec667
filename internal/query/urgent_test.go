package query

import (
	"testing"
	"testing/synctest"
	"time"

	"github.com/fqstream/fqstream/internal/cores"
)

func TestAJobGivesWayToUrgentWorkButNotForLong(t *testing.T) {
	for urgentFor, want := range map[time.Duration]time.Duration{0: 0, 100 * time.Millisecond: 100 * time.Millisecond, time.Hour: 500 * time.Millisecond} {
		synctest.Test(t, func(t *testing.T) {
			c, ended := new(Corpus), make(chan error)
			go func() { ended <- c.Urgently(t.Context(), func() error { time.Sleep(urgentFor); return nil }) }()
			synctest.Wait()
			began := time.Now()
			for done := range 512 {
				c.GiveWay(t.Context(), done)
			}
			if cores.Count() >= 4 {
				want = 0
			}
			if waited := time.Since(began); waited != want || <-ended != nil {
				t.Fatalf("beside urgent work of %v, a job waited %v, want %v", urgentFor, waited, want)
			}
		})
	}
}

package aggregate

import (
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/stats"
	"github.com/fqstream/fqstream/internal/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestCountingGoesOnBetweenCommitsHoweverSlow(t *testing.T) {
	const ms = time.Millisecond
	tables, err := stats.Resume(stats.Checkpoint{}, schema.Counting{})
	testbed.Must(t, err)
	// Times are from the start of the last commit.
	for name, c := range map[string]struct{ took, lastArrival, next time.Duration }{
		"quick, and then quiet": {20 * ms, 30 * ms, 250 * ms},
		"quick, and then busy":  {20 * ms, 990 * ms, 1000 * ms},
		"slow, and then quiet":  {1200 * ms, 1201 * ms, 1231 * ms},
		"slow, and then busy":   {1200 * ms, 1690 * ms, 1700 * ms},
		"through an outage":     {60_000 * ms, 60_490 * ms, 60_500 * ms},
	} {
		began := time.Now()
		l := &loop{aggregator: &aggregator{tables: tables}, lastCommit: began, commitTook: c.took, lastArrival: began.Add(c.lastArrival)}
		if at, _ := l.commitTime(); at.Sub(began) != c.next {
			t.Errorf("%s: the next commit comes at %s, want %s", name, at.Sub(began), c.next)
		}
	}
}

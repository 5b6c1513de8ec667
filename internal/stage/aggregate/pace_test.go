package aggregate

import (
	"testing"
	"time"
)

func TestWhenTheNextCommitComes(t *testing.T) {
	const ms, few, bulk, full = time.Millisecond, 1 << 10, 1 << 20, 12 << 20
	// Times are from the start of the last commit.
	for name, c := range map[string]struct {
		unsealed          int
		wasFull, behind   bool
		lastArrival, next time.Duration
	}{
		"a few, and then quiet":       {unsealed: few, lastArrival: 30 * ms, next: 250 * ms},
		"a few, and quiet later":      {unsealed: few, lastArrival: 400 * ms, next: 430 * ms},
		"a few, and never quiet":      {unsealed: few, lastArrival: 990 * ms, next: 1000 * ms},
		"many, and caught up":         {unsealed: bulk, lastArrival: 240 * ms, next: 250 * ms},
		"many, and more to come":      {unsealed: bulk, behind: true, next: 1000 * ms},
		"full, and more to come":      {unsealed: full, behind: true, next: 0},
		"the end of a large feed":     {unsealed: bulk, wasFull: true, next: 0},
		"a short end of a large feed": {unsealed: few, wasFull: true, lastArrival: 10 * ms, next: 40 * ms},
		"the middle of a large feed":  {unsealed: bulk, wasFull: true, behind: true, next: 1000 * ms},
	} {
		began := time.Now()
		if at := (pace{began, c.wasFull}).next(c.unsealed, began.Add(c.lastArrival), c.behind); at.Sub(began) != c.next {
			t.Errorf("%s: the next commit comes at %s, want %s", name, at.Sub(began), c.next)
		}
	}
}

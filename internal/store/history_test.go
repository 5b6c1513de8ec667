package store

import (
	"math/rand/v2"
	"testing"
	"time"
)

func TestHistoryDatesEveryCommitWithinAQuarter(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 0))
	var history History
	times := []time.Time{time.UnixMilli(0)}
	for asOf := range uint64(20_000) {
		gap := time.Duration(250+random.IntN(750)) * time.Millisecond
		if random.IntN(1000) == 0 {
			gap = time.Hour
		}
		now := times[asOf].Add(gap)
		times, history = append(times, now), history.with(asOf+1, now)
		for _, scored := range []uint64{0, random.Uint64N(asOf + 1), asOf - min(asOf, random.Uint64N(20)), asOf} {
			if got, want := history.since(scored), now.Sub(times[scored+1]); got < want || got > want+want/4 {
				t.Fatalf("at commit %d, the one after %d is dated %s ago, and was %s ago", asOf+1, scored, got, want)
			}
		}
	}
	if len(history) > 100 {
		t.Errorf("the history has %d runs", len(history))
	}
}

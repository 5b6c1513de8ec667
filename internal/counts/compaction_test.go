package counts

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// merging is a table's segments, as planning sees them.
type merging struct {
	extents []extent
	// rewritten is the bytes of all the merges, and largest those of the largest.
	rewritten, largest int
}

func (m *merging) commit(bytes int) {
	m.extents = append(m.extents, extent{bytes: bytes, rows: 1})
	for from, to := planMerge(m.extents); from < to; from, to = planMerge(m.extents) {
		var merged extent
		for _, e := range m.extents[from:to] {
			merged.bytes, merged.rows = merged.bytes+e.bytes, merged.rows+e.rows
		}
		m.extents = slices.Replace(m.extents, from, to, merged)
		m.rewritten, m.largest = m.rewritten+merged.bytes, max(m.largest, merged.bytes)
	}
}

func TestWhichRunIsMerged(t *testing.T) {
	run := func(count, kilobytes int) []extent {
		return slices.Repeat([]extent{{bytes: kilobytes << 10, rows: 9}}, count)
	}
	thirdRemoved := []extent{{bytes: 9 << 20, rows: 9, dead: 3}}
	for _, c := range []struct {
		name     string
		extents  []extent
		from, to int
	}{
		{"seven alike", run(7, 100), 0, 0},
		{"eight alike", run(8, 100), 0, 8},
		{"one that would just double", slices.Concat(run(1, 700), run(7, 100)), 0, 8},
		{"one that would not double", slices.Concat(run(1, 701), run(7, 100)), 0, 0},
		{"32 times the newest", slices.Concat(run(7, 310), run(1, 70)), 0, 8},
		{"more than 32 times the newest", slices.Concat(run(7, 310), run(1, 69)), 0, 0},
		{"tiny ones after large ones", slices.Concat(run(3, 3500), run(8, 1)), 3, 11},
		{"a third removed", slices.Concat(run(1, 100), thirdRemoved, run(1, 1)), 1, 2},
	} {
		if from, to := planMerge(c.extents); from != c.from || to != c.to {
			t.Errorf("%s: merges [%d, %d), want [%d, %d)", c.name, from, to, c.from, c.to)
		}
	}
}

func TestAFewDocumentsDoNotMoveABulkFeeds(t *testing.T) {
	const documentBytes = 1000
	for _, bulk := range []int{500_000, 1_000_000, 3_500_000, 7_000_000} {
		for commits := range 20 {
			var m merging
			for range commits {
				m.commit(bulk)
			}
			m.largest = 0
			for sent := 1; sent <= 1000; sent++ {
				m.commit(documentBytes)
				if m.largest > 32*max(sent*documentBytes, tinyBytes) {
					t.Fatalf("after %d commits of %d bytes, %d single documents set off a merge of %d", commits, bulk, sent, m.largest)
				}
			}
		}
	}
}

func TestAnyFeedLeavesFewSegmentsAndMovesEachByteFewTimes(t *testing.T) {
	const commits = 3000
	random := rand.New(rand.NewPCG(1, 2))
	for name, size := range map[string]func(commit int) int{
		"single documents": func(int) int { return 1000 },
		"bulk":             func(int) int { return 3_500_000 },
		"bursts":           func(commit int) int { return []int{3_500_000, 1000}[min(commit%8, 1)] },
		"rare bursts":      func(commit int) int { return []int{1_000_000, 1000}[min(commit%50, 1)] },
		"any size":         func(int) int { return 1 << random.IntN(23) },
	} {
		var m merging
		fed := 0
		for commit := range commits {
			bytes := size(commit)
			m.commit(bytes)
			fed += bytes
			if most := 24 + fed/1_000_000; len(m.extents) > most {
				t.Fatalf("%s: %d bytes are in %d segments, want at most %d", name, fed, len(m.extents), most)
			}
		}
		// Nine doublings take a tiny segment to a settled one.
		if most := 9 * (fed + commits*tinyBytes); m.rewritten > most {
			t.Errorf("%s: feeding %d bytes rewrote %d, want at most %d", name, fed, m.rewritten, most)
		}
	}
}

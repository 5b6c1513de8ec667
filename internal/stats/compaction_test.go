package stats

import (
	"slices"
	"testing"
)

// TestTermPartsCostTheSameInAnyVocabulary takes the worst case, in which no two commits change the same term.
func TestTermPartsCostTheSameInAnyVocabulary(t *testing.T) {
	for _, test := range []struct {
		changes []int
		// mostWrites bounds how often a changed row is written. A whole table for each three of changes adds a third.
		mostWrites float64
	}{
		{[]int{150_000}, 1.4},
		{[]int{1000, 1000, 1000, 150_000}, 1.4},
		{[]int{1000}, 5},
	} {
		for _, live := range []int{400_000, 4_000_000, 40_000_000} {
			chain, changed, written := []int{live}, 0, 0
			for commit := 0; changed < 20*live; commit++ {
				rows := test.changes[commit%len(test.changes)]
				changed += rows
				kept := termPartsToKeep(chain, rows, live)
				for _, absorbed := range chain[kept:] {
					rows = min(rows+absorbed, live)
				}
				chain, written = append(chain[:kept], rows), written+rows
				if most := 3*live/100_000 + 2*mergeRun; len(chain) > most {
					t.Fatalf("changes of %v rows to %d terms made %d parts, want at most %d", test.changes, live, len(chain), most)
				}
			}
			if writes := float64(written) / float64(changed); writes > test.mostWrites {
				t.Errorf("changes of %v rows to %d terms were written %.2f times, want at most %v", test.changes, live, writes, test.mostWrites)
			}
		}
	}
}

func TestSegmentFindsRowsAcrossGaps(t *testing.T) {
	const span = 8
	for held := range 1 << span {
		var documents []Document
		for row := range uint64(span) {
			if held>>row&1 == 1 {
				documents = append(documents, Document{Row: 1 + row})
			}
		}
		segment := newSegment(documents, nil)
		for row := range uint64(span + 2) {
			want := slices.Index(segment.rows, row)
			if index, found := segment.indexOf(row); found != (want >= 0) || found && index != want {
				t.Fatalf("row %d in %v is at %d, %v; want %d", row, segment.rows, index, found, want)
			}
		}
	}
}

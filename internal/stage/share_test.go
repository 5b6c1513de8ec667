package stage

import (
	"slices"
	"testing"

	"github.com/fqstream/fqstream/schema"
)

func TestSeatsAreDividedEvenly(t *testing.T) {
	for _, tc := range []struct {
		name    string
		corpora int
		copies  []int // that each process asks for
		seats   int
		fair    []int
	}{
		{"one process", 5, []int{3}, 1, []int{5}},
		{"a remainder", 4, []int{1, 1, 1}, 1, []int{2, 1, 1}},
		{"one corpus", 1, []int{1, 1, 1}, 3, []int{1, 1, 1}},
		{"one to spare", 2, []int{1, 1, 1, 1, 1}, 2, []int{1, 1, 1, 1, 1}},
		{"the most copies count", 3, []int{1, 2, 1}, 2, []int{2, 2, 2}},
		{"more copies than processes", 3, []int{9, 9}, 2, []int{3, 3}},
		{"aggregators never have a second seat", 1, []int{0, 0, 0}, 1, []int{1, 1, 1}},
	} {
		var peers []schema.Worker
		for _, copies := range tc.copies {
			peers = append(peers, schema.Worker{Copies: copies})
		}
		seats, fair := 0, make([]int, len(peers))
		for rank := range peers {
			seats, fair[rank] = divide(tc.corpora, peers, rank)
		}
		if seats != tc.seats || !slices.Equal(fair, tc.fair) {
			t.Errorf("%s: %d seats in shares of %v, want %d in %v", tc.name, seats, fair, tc.seats, tc.fair)
		}
	}
}

package topk

import (
	"cmp"
	"math/rand/v2"
	"slices"
	"testing"
)

func TestListEqualsASort(t *testing.T) {
	rng := rand.New(rand.NewPCG(1, 1))
	for _, limit := range []int{0, 1, 7, 1000} {
		list := New(limit, func(a, b int) int { return b - a })
		var want []Entry
		for item := range 500 {
			score := float64(rng.IntN(12) - 2)
			list.Add(item, score)
			if score > 0 {
				want = append(want, Entry{item, score})
			}
		}
		slices.SortFunc(want, func(a, b Entry) int { return cmp.Or(cmp.Compare(b.Score, a.Score), b.Item-a.Item) })
		if limit > 0 {
			want = want[:min(limit, len(want))]
		}
		if got := list.Best(); !slices.Equal(got, want) {
			t.Errorf("limit %d: got %v, want %v", limit, got, want)
		}
	}
}

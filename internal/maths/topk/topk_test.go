package topk

import (
	"cmp"
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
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

func TestTiesAreInByteOrder(t *testing.T) {
	names := []string{"é", "b", "Z", "low", "high"}
	got := Of([]float64{1, 1, 1, -1, 2}, 0, func(i int) string { return names[i] })
	if want := []int{4, 2, 1, 0, 3}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestTopIsTheStartOfAFullSort(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	for size := range 70 {
		scores, numbers, want := make([]float64, size), random.Perm(size), random.Perm(size)
		for i := range scores {
			scores[i] = float64(random.IntN(7) - 3)
		}
		name := func(i int) string { return fmt.Sprint(numbers[i]) }
		sort.Slice(want, func(a, b int) bool { return name(want[a]) < name(want[b]) })
		sort.SliceStable(want, func(a, b int) bool { return scores[want[a]] > scores[want[b]] })
		for n := 1; n <= size+1; n++ {
			if got := Of(scores, n, name); !slices.Equal(got, want[:min(n, size)]) {
				t.Fatalf("the top %d of %v are %v, and a sort gives %v", n, scores, got, want)
			}
		}
	}
}

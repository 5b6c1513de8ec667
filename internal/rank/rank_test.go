package rank

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"sort"
	"testing"
)

func TestTiesAreInByteOrder(t *testing.T) {
	names := []string{"é", "b", "Z", "low", "high"}
	got := Top([]float64{1, 1, 1, -1, 2}, 0, func(i int) string { return names[i] })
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
			if got := Top(scores, n, name); !slices.Equal(got, want[:min(n, size)]) {
				t.Fatalf("the top %d of %v are %v, and a sort gives %v", n, scores, got, want)
			}
		}
	}
}

package heap

import "testing"

func TestGarbageMayGatherToAShareOfTheHeapWithinBounds(t *testing.T) {
	for megabytes, want := range map[int64]int{0: 1600, 2: 1600, 16: 400, 64: 100, 150: 60, 256: 50, 512: 25, 4096: 15} {
		if got := gcPercent(megabytes << 20); got != want {
			t.Errorf("a heap of %d MiB may grow by %d%%, want %d%%", megabytes, got, want)
		}
	}
}

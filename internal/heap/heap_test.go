package heap_test

import (
	"math"
	"runtime"
	"runtime/debug"
	"testing"

	"github.com/fqstream/fqstream/internal/heap"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestTheSoftLimitFollowsTheHeapAndIsNotTakenForTheUsers(t *testing.T) {
	t.Setenv("GOGC", "")
	t.Setenv("GOMEMLIMIT", "")
	heap.Tune()
	heap.Lasting()
	awaitLimit := func(what string, least, most int64) {
		testbed.Eventually(t, what, func() bool {
			runtime.GC()
			limit := debug.SetMemoryLimit(-1)
			return least <= limit && limit <= most
		})
	}
	awaitLimit("the limit of a small heap", 384<<20, 384<<20)
	held := make([]byte, 800<<20)
	awaitLimit("room for a large heap", 930<<20, 1100<<20)
	runtime.KeepAlive(held)
	awaitLimit("the limit of a small heap again", 384<<20, 384<<20)
	if limit := heap.Limit(); limit != math.MaxInt64 {
		t.Errorf("Limit() = %d, though the user set none", limit)
	}
}

//go:build !race

package heap

import (
	"runtime"
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// preferHugePages asks Linux to back the first 512 MiB of the heap with 2 MiB
// pages. Most distributions give them only on request, Go never asks, and faulting
// in small ones can take a quarter of a short feed's time.
//
// The advice sticks to a range of addresses. So this allocates the range without
// touching it, and frees it for the runtime to use again. It does so in pieces,
// since the runtime clears the whole of one that overlaps memory used before.
func preferHugePages() {
	const pieces, pieceBytes = 128, 4 << 20
	// Under `ulimit -v` or `ulimit -d`, untouched memory counts too, and failing to get it is fatal.
	for _, resource := range []int{unix.RLIMIT_AS, unix.RLIMIT_DATA} {
		var limit unix.Rlimit
		if unix.Getrlimit(resource, &limit) != nil || limit.Cur != unix.RLIM_INFINITY {
			return
		}
	}
	percent := debug.SetGCPercent(-1)
	var held [pieces][]byte
	for i := range held {
		held[i] = make([]byte, pieceBytes)
		_ = unix.Madvise(held[i], unix.MADV_HUGEPAGE) // A kernel without them refuses, and nothing is lost.
	}
	runtime.KeepAlive(held)
	debug.FreeOSMemory()
	debug.SetGCPercent(percent)
}

package heap

import (
	"runtime/debug"

	"golang.org/x/sys/unix"
)

// PreferHugePages asks Linux to back the first gigabyte of the heap with 2 MB
// pages. Most distributions give them only on request, Go never asks, and faulting
// in small ones can take a quarter of a short feed's time.
//
// The advice sticks to a range of addresses. So this allocates the range without
// touching it, and frees it for the runtime to use again.
func PreferHugePages() {
	const rangeBytes = 1 << 30
	_ = unix.Madvise(make([]byte, rangeBytes), unix.MADV_HUGEPAGE) // A kernel without them refuses, and nothing is lost.
	debug.FreeOSMemory()
}

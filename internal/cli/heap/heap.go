// Package heap tunes how a process of ours gets its memory.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
)

const (
	// The heap is mostly tables and messages without pointers, so collecting it sooner costs little.
	gcPercent = 60
	// firstGCPercent scales the runtime's smallest goal, 4 MiB, to 64 MiB. A short command would collect a dozen times on its way there.
	firstGCPercent = 1600
)

// Tune is called once, as a program starts. Setting GOGC overrules its choice of how often to collect.
func Tune() {
	preferHugePages()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstGCPercent)
		// An object with a pointer has an allocation of its own, and so dies in the first collection.
		runtime.AddCleanup(new(*byte), func(percent int) { debug.SetGCPercent(percent) }, gcPercent)
	}
}

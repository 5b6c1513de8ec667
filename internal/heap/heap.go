// Package heap tunes how a process of ours gets its memory.
package heap

import (
	"os"
	"runtime/debug"
)

// Tune is called once, as a program starts. Setting GOGC overrules its choice of how often to collect.
func Tune() {
	// The heap is mostly tables and messages without pointers, so collecting it sooner costs little.
	const gcPercent = 60
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(gcPercent)
	}
	preferHugePages()
}

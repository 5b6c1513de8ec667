// Package heap tunes how a process of ours gets its memory.
package heap

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// The heap is mostly tables and messages without pointers, so collecting it sooner costs little. Garbage may
	// gather up to slackBytes, but within these shares of the live heap, so a large fit does not bring half as much again.
	slackBytes                    = 128 << 20
	leastGCPercent, mostGCPercent = 15, 60
	// firstGCPercent scales the runtime's smallest goal, 4 MiB, to 64 MiB. A short command would collect a dozen times on its way there.
	firstGCPercent = 1600
)

// Tune is called once, as a program starts. Setting GOGC overrules its choice of how often to collect.
func Tune() {
	preferHugePages()
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(firstGCPercent)
		paceAfterCollection(firstGCPercent)
	}
}

// paceAfterCollection sets the collector's pace after each collection, given the one in force.
func paceAfterCollection(percent int) {
	// An object with a pointer has an allocation of its own, and so dies in the next collection.
	runtime.AddCleanup(new(*byte), func(percent int) {
		live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
		metrics.Read(live)
		wanted := int(min(max(100*slackBytes/max(live[0].Value.Uint64(), 1), leastGCPercent), mostGCPercent))
		if wanted != percent {
			debug.SetGCPercent(wanted)
		}
		paceAfterCollection(wanted)
	}, percent)
}

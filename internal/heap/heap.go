// Package heap tunes how a process of ours gets its memory.
package heap

import (
	"math"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync/atomic"
	"time"
)

const (
	// The heap is mostly tables and messages without pointers, so collecting it sooner costs little. Garbage may gather
	// to a usual share of the live heap, within these sizes, so that a large fit does not bring half as much again.
	leastSlack, mostSlack = 64 << 20, 128 << 20
	usualGCPercent        = 60
	// leastGCPercent overrules mostSlack in a large heap.
	leastGCPercent = 15
	// mostGCPercent scales the runtime's smallest goal, 4 MiB, to leastSlack.
	mostGCPercent = 1600
	// leastSoftLimit is room for a small corpus under the heaviest feed.
	leastSoftLimit = 384 << 20
	// shortCommand is how long a process goes without a soft limit unless it is a service. The limit slows a bulk feed by a sixth.
	shortCommand = 30 * time.Second
)

// ownsLimit is set if the runtime's memory limit is [softLimit]'s, and so says nothing of how much there is to use.
var ownsLimit atomic.Bool

// lasts is set once the process is known to be no short command.
var lasts atomic.Bool

// Lasting tells [Tune] that the process is a service, whose memory must not creep.
func Lasting() { lasts.Store(true) }

// Tune is called once, as a program starts. Setting GOGC turns off its pacing of the collector with its soft limit, and GOMEMLIMIT replaces that limit.
func Tune() {
	runtime.MemProfileRate = 0 // The broker links the profiler in, and nothing here reads it.
	preferHugePages()
	if os.Getenv("GOGC") == "" {
		ownsLimit.Store(os.Getenv("GOMEMLIMIT") == "")
		time.AfterFunc(shortCommand, Lasting)
		debug.SetGCPercent(mostGCPercent)
		paceAfterCollection(mostGCPercent, 0)
	}
}

// Limit returns the bytes that the user has told the runtime to stay within, or the largest number if there is no such limit.
func Limit() int64 {
	if ownsLimit.Load() {
		return math.MaxInt64
	}
	return debug.SetMemoryLimit(-1)
}

// paceAfterCollection sets the collector's pace after each collection, given the one in force. lasting
// is about the least that was live after the last few, which leaves out what a burst holds for a moment.
func paceAfterCollection(percent int, lasting int64) {
	// An object with a pointer has an allocation of its own, and so dies in the next collection.
	runtime.AddCleanup(new(*byte), func(percent int) {
		live := read("/gc/heap/live:bytes")
		wanted := gcPercent(live)
		if wanted != percent {
			debug.SetGCPercent(wanted)
		}
		const collectionsToRise = 8
		if lasting = min(live, lasting+(live-lasting)/collectionsToRise); ownsLimit.Load() && lasts.Load() {
			debug.SetMemoryLimit(softLimit(live, lasting, overhead()))
		}
		paceAfterCollection(wanted, lasting)
	}, percent)
}

// gcPercent returns by how much a live heap of this size may grow before the next collection.
func gcPercent(live int64) int {
	slack := min(max(live*usualGCPercent/100, leastSlack), mostSlack)
	return int(min(max(100*slack/max(live, 1), leastGCPercent), mostGCPercent))
}

// softLimit returns how much memory to hold for a live heap of this size. The pace alone does not bound that. Large
// messages leave gaps, which the runtime gives back so slowly that a busy process creeps upward, unless it is at a limit.
func softLimit(live, lasting, overhead int64) int64 {
	const leastRoom = mostSlack * 3 / 4
	return max(leastSoftLimit, overhead+max(live+live/8, lasting+max(leastRoom, lasting/6)))
}

// overhead returns the memory that counts against the limit, but that neither holds objects nor can be given back.
func overhead() int64 {
	return read("/memory/classes/heap/unused:bytes", "/memory/classes/heap/stacks:bytes", "/memory/classes/metadata/other:bytes",
		"/memory/classes/metadata/mspan/inuse:bytes", "/memory/classes/other:bytes")
}

// read returns the sum of some of the runtime's metrics.
func read(names ...string) (sum int64) {
	samples := make([]metrics.Sample, len(names))
	for i, name := range names {
		samples[i].Name = name
	}
	metrics.Read(samples)
	for _, sample := range samples {
		sum += int64(sample.Value.Uint64())
	}
	return sum
}

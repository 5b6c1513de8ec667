// Package cores says how many goroutines should share a computation, and keeps long ones from delaying a service.
package cores

import (
	"cmp"
	"os"
	"runtime"
	"sync/atomic"
)

// spareThreads is a thread for each job that can compute for seconds on end: a fit, the stories, the predictions and the monitors.
const spareThreads = 4

// counted is what [Count] was when the threads were added, or 0.
var counted atomic.Int64

// Count returns how many cores the process may use.
func Count() int { return cmp.Or(int(counted.Load()), runtime.GOMAXPROCS(0)) }

// Oversubscribe lets Go run more threads than there are cores. With every core busy, Go looks for network events
// only every 10 ms and then queues their goroutines last, and a commit waits for dozens of those in turn.
// The system, given the choice, runs a thread that has just woken first. Setting GOMAXPROCS overrules this.
func Oversubscribe() {
	if os.Getenv("GOMAXPROCS") == "" {
		counted.Store(int64(Count()))
		runtime.GOMAXPROCS(Count() + spareThreads)
	}
}

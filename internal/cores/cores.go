// Package cores says how many goroutines should share a computation, and keeps long ones from delaying a service.
package cores

import (
	"cmp"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// spareThreads is a thread for each job that can compute for seconds on end: a fit, the stories, the predictions and the monitors.
	spareThreads = 4
	// The spare threads slow a query down, so they come only once a job has run for longJob. They stay for
	// linger after it, since changing their number pauses the process, and a busy feed soon brings the next job.
	longJob, linger = 20 * time.Millisecond, time.Second
)

var (
	// counted is what [Count] was when spare threads were allowed, or 0.
	counted atomic.Int64

	mu       sync.Mutex
	longJobs int
)

// Count returns how many cores the process may use.
func Count() int { return cmp.Or(int(counted.Load()), runtime.GOMAXPROCS(0)) }

// AllowSpareThreads lets Go run more threads than there are cores during a long [Job]. With every core busy, Go looks for
// network events only every 10 ms and then queues their goroutines last, and a commit waits for dozens of those in turn.
// The system, given the choice, runs a thread that has just woken first. Setting GOMAXPROCS overrules this.
func AllowSpareThreads() {
	if os.Getenv("GOMAXPROCS") == "" {
		counted.Store(int64(Count()))
	}
}

// Job marks the start of work that may be long. Call done once, at its end.
func Job() (done func()) {
	if counted.Load() == 0 {
		return func() {}
	}
	long := time.AfterFunc(longJob, func() { countLongJobs(1) })
	return func() {
		if !long.Stop() {
			time.AfterFunc(linger, func() { countLongJobs(-1) })
		}
	}
}

func countLongJobs(change int) {
	mu.Lock()
	defer mu.Unlock()
	threads := Count()
	if longJobs += change; longJobs > 0 {
		threads += spareThreads
	}
	runtime.GOMAXPROCS(threads)
}

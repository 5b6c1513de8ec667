package cores_test

import (
	"runtime"
	"testing"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestSpareThreadsLastAsLongAsALongJob(t *testing.T) {
	t.Setenv("GOMAXPROCS", "")
	usual := runtime.GOMAXPROCS(0)
	cores.AllowSpareThreads()
	done := cores.Job()
	testbed.Eventually(t, "more threads", func() bool { return runtime.GOMAXPROCS(0) > usual })
	if cores.Count() != usual {
		t.Errorf("Count() = %d with the spare threads, want %d", cores.Count(), usual)
	}
	done()
	testbed.Eventually(t, "the usual threads", func() bool { return runtime.GOMAXPROCS(0) == usual })
}

package linalg

import (
	"bytes"
	"errors"
	"sync"
	"testing"

	"github.com/fqstream/fqstream/internal/guard"
)

func brokenKernel() { panic("broken") }

func TestAPanicInAnyWorkerReachesTheCallerWithItsStack(t *testing.T) {
	var started sync.WaitGroup
	started.Add(3)
	err := guard.Run(func() error {
		NewTeam(t.Context(), 3).Each(3, 1, func(int, int) {
			started.Done()
			started.Wait() // So each goroutine has a range.
			brokenKernel()
		})
		return nil
	})
	if caught, ok := errors.AsType[*guard.Panic](err); !ok || caught.Value != "broken" || !bytes.Contains(caught.Stack, []byte("brokenKernel")) {
		t.Errorf("got %v", err)
	}
}

package aggregate

import (
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
)

// share keeps a process to its fair part of the corpora: their number divided by
// that of the live aggregator processes, rounded up.
type share struct {
	mu        sync.Mutex
	corpora   int
	processes int
	held      map[*store.Corpus]context.CancelCauseFunc
}

func (s *share) fair() int { return (s.corpora + s.processes - 1) / s.processes }

func (s *share) addCorpora(change int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.corpora += change
}

func (s *share) hasRoom() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.held) < s.fair()
}

// hold counts a corpus as this process's until release is called. handOver gives it up.
func (s *share) hold(corpus *store.Corpus, handOver context.CancelCauseFunc) (release func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.held[corpus] = handOver
	return func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		delete(s.held, corpus)
	}
}

// follow counts the aggregator processes, until ctx ends.
func (s *share) follow(ctx context.Context, env stage.Env) {
	for alive := true; alive; alive = stage.Sleep(ctx, store.LeaseRenewal) {
		// On a failure the last count stands; the corpora's own sessions report the cause.
		if processes, err := env.Catalog.CountPresent(ctx, role); err == nil {
			s.rebalance(max(processes, 1))
		}
	}
}

func (s *share) rebalance(processes int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.processes = processes
	for corpus, handOver := range s.held {
		if len(s.held) <= s.fair() {
			return
		}
		handOver(errHandedOver)
		delete(s.held, corpus)
	}
}

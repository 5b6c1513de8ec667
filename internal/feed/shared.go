package feed

import (
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/store"
)

// Shared lets feeders that run at once put their lines in the same messages, so that one sync of the
// broker's confirms them all. Each one's lines keep their order. The zero value is ready to use.
type Shared struct {
	mu   sync.Mutex
	open map[destination]*sharedPublisher
}

// destination is all of a corpus that a publisher depends on.
type destination struct {
	incarnation string
	maxBytes    int64
}

type sharedPublisher struct {
	*Publisher
	feeders int
}

// Feed calls add with a feeder, which add must not close, and waits until its lines are confirmed.
// The end of ctx stops nothing, since the messages are other feeders' too.
func (s *Shared) Feed(ctx context.Context, corpus *store.Corpus, add func(*Feeder) error) (lastSeq uint64, err error) {
	ctx = context.WithoutCancel(ctx)
	to := destination{corpus.Header(0).Incarnation, corpus.Settings().Storage.MaxBytes}
	publisher := s.join(ctx, corpus, to)
	defer s.leave(publisher, to)
	if err := add(newFeeder(ctx, corpus, publisher.Publisher)); err != nil {
		return 0, err
	}
	progress, err := publisher.Flush()
	return progress.LastSeq, err
}

func (s *Shared) join(ctx context.Context, corpus *store.Corpus, to destination) *sharedPublisher {
	s.mu.Lock()
	defer s.mu.Unlock()
	publisher := s.open[to]
	if publisher == nil || publisher.hasFailed() {
		if s.open == nil {
			s.open = map[destination]*sharedPublisher{}
		}
		publisher = &sharedPublisher{Publisher: NewPublisher(ctx, corpus)}
		s.open[to] = publisher
	}
	publisher.feeders++
	return publisher
}

func (s *Shared) leave(publisher *sharedPublisher, to destination) {
	s.mu.Lock()
	publisher.feeders--
	last := publisher.feeders == 0
	if last && s.open[to] == publisher {
		delete(s.open, to)
	}
	s.mu.Unlock()
	if last {
		_, _ = publisher.Close() // Each feeder has had its own result.
	}
}

func (p *sharedPublisher) hasFailed() bool {
	select {
	case <-p.Failed():
		return true
	default:
		return false
	}
}

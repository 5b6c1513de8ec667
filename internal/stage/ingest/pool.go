package ingest

import (
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// counterPool lends out up to a fixed number of counters. It makes one only when
// all are busy, since each has a stem cache and most corpora are quiet.
type counterPool struct {
	corpus *store.Corpus
	lent   chan struct{}

	mu   sync.Mutex
	idle []*batch.Counter
}

// newCounterPool fails if this release does not know the corpus's analyzer.
func newCounterPool(corpus *store.Corpus, size int) (*counterPool, error) {
	first, err := batch.NewCounter(corpus.Settings())
	return &counterPool{corpus: corpus, lent: make(chan struct{}, size), idle: []*batch.Counter{first}}, err
}

func (p *counterPool) take(ctx context.Context) (*batch.Counter, error) {
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case p.lent <- struct{}{}:
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	last := len(p.idle) - 1
	if last < 0 {
		return batch.NewCounter(p.corpus.Settings())
	}
	counter := p.idle[last]
	p.idle = p.idle[:last]
	return counter, nil
}

func (p *counterPool) give(counter *batch.Counter) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.idle = append(p.idle, counter)
	<-p.lent
}

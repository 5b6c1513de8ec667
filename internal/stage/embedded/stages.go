// Package embedded runs the whole pipeline in one process.
package embedded

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/aggregate"
	"github.com/fqstream/fqstream/internal/stage/ingest"
	"github.com/fqstream/fqstream/internal/stage/score"
)

// Stages is the three stages, running.
type Stages struct {
	cancel context.CancelCauseFunc
	done   chan struct{}
	err    error
}

// StartStages starts the three stages, and returns once they answer queries.
func StartStages(env stage.Env) (*Stages, error) {
	ctx, cancel := context.WithCancelCause(context.Background())
	stages, ready := &Stages{cancel: cancel, done: make(chan struct{})}, make(chan struct{})
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return ingest.Run(ctx, env) })
	group.Go(func() error { return aggregate.Run(ctx, env) })
	group.Go(func() error { return score.Run(ctx, env, func() { close(ready) }) })
	go func() {
		stages.err = group.Wait()
		close(stages.done)
	}()
	select {
	case <-ready:
		return stages, nil
	case <-stages.done:
		return nil, stages.err
	}
}

// Done is closed when the stages have stopped, which they do by themselves only if their connection closes.
func (s *Stages) Done() <-chan struct{} { return s.done }

// Stop ends the stages for this cause, which may be nil, and returns any error that they met.
func (s *Stages) Stop(cause error) error {
	s.cancel(cause)
	<-s.done
	return s.err
}

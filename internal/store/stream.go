package store

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stream is a JetStream stream that is looked up on first use.
type stream struct {
	js   jetstream.JetStream
	name string

	mu     sync.Mutex
	cached jetstream.Stream
}

// handle must not be used for Info, which would race with other users of it.
func (s *stream) handle(ctx context.Context) (jetstream.Stream, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.cached == nil {
		handle, err := s.js.Stream(ctx, s.name)
		if err != nil {
			return nil, err
		}
		s.cached = handle
	}
	return s.cached, nil
}

// info returns the stream's state, with the subjects that match the filter if there is one.
func (s *stream) info(ctx context.Context, subjects string) (*jetstream.StreamInfo, error) {
	handle, err := s.js.Stream(ctx, s.name)
	if err != nil {
		return nil, err
	}
	if subjects == "" {
		return handle.CachedInfo(), nil
	}
	return handle.Info(ctx, jetstream.WithSubjectFilter(subjects))
}

func (s *stream) purge(ctx context.Context, option jetstream.StreamPurgeOpt) error {
	handle, err := s.handle(ctx)
	if err != nil {
		return err
	}
	return handle.Purge(ctx, option)
}

// purgeThrough removes the messages up to and including seq, which must not pass the stream's end.
func (s *stream) purgeThrough(ctx context.Context, seq uint64) error {
	if seq == 0 {
		return nil
	}
	return s.purge(ctx, jetstream.WithPurgeSequence(seq+1))
}

func (s *stream) get(ctx context.Context, seq uint64) (*jetstream.RawStreamMsg, error) {
	handle, err := s.handle(ctx)
	if err != nil {
		return nil, err
	}
	return handle.GetMsg(ctx, seq)
}

// publishAll appends messages in order, with a bounded number unconfirmed.
func (s *stream) publishAll(ctx context.Context, messages []*nats.Msg) error {
	const inFlight = 128
	for some := range slices.Chunk(messages, inFlight) {
		futures := make([]jetstream.PubAckFuture, len(some))
		for i, message := range some {
			var err error
			if futures[i], err = s.js.PublishMsgAsync(message, jetstream.WithExpectStream(s.name), jetstream.WithStallWait(apiTimeout)); err != nil {
				return err
			}
		}
		for _, future := range futures {
			select {
			case <-future.Ok():
			case err := <-future.Err():
				return err
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
	}
	return nil
}

// backward passes the stream's messages to visit, newest first, for as long as it returns true.
func (s *stream) backward(ctx context.Context, visit func(*jetstream.RawStreamMsg) bool) error {
	info, err := s.info(ctx, "")
	if err != nil {
		return err
	}
	for seq := info.State.LastSeq; seq >= max(info.State.FirstSeq, 1); seq-- {
		message, err := s.get(ctx, seq)
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return nil // The stream has dropped it, and so all before it.
		}
		if err != nil || !visit(message) {
			return err
		}
	}
	return nil
}

// unsynced spares a stream of many small messages a disk sync for each. The
// broker allows that only without replicas.
func unsynced(config jetstream.StreamConfig) jetstream.StreamConfig {
	if config.Replicas == 1 {
		config.PersistMode = jetstream.AsyncPersistMode
	}
	return config
}

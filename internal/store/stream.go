package store

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync/atomic"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
)

// stream is a JetStream stream that is looked up on first use.
type stream struct {
	js   jetstream.JetStream
	name string
	// direct lets any replica answer reads, if the stream allows it. Otherwise the leader does.
	direct bool

	cached atomic.Pointer[jetstream.Stream]
}

// call sends a request about the stream until it is answered.
func call[T any](ctx context.Context, s *stream, request func(context.Context, jetstream.Stream) (T, error)) (T, error) {
	return resend(ctx, s.js.Conn(), 0, func(ctx context.Context) (none T, err error) {
		if s.cached.Load() == nil {
			handle, err := s.js.Stream(ctx, s.name)
			if err != nil {
				return none, err
			}
			config := &handle.CachedInfo().Config // The library chooses whom to ask by this.
			config.AllowDirect = config.AllowDirect && s.direct
			s.cached.Store(&handle)
		}
		return request(ctx, *s.cached.Load())
	})
}

// info returns the stream's state, with the subjects that match the filter if there is one.
func (s *stream) info(ctx context.Context, subjects string) (*jetstream.StreamInfo, error) {
	return resend(ctx, s.js.Conn(), 0, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		handle, err := s.js.Stream(ctx, s.name)
		if err != nil {
			return nil, err
		}
		info := handle.CachedInfo()
		if subjects != "" {
			info, err = handle.Info(ctx, jetstream.WithSubjectFilter(subjects))
		}
		if err == nil && info.Config.Replicas > 1 && (info.Cluster == nil || info.Cluster.Leader == "") {
			return nil, errUndecided // A replica with no leader answers from what it has, which may be old.
		}
		return info, err
	})
}

// subjects lists the subjects that match the filter and hold a message, in order.
func (s *stream) subjects(ctx context.Context, filter string) ([]string, error) {
	info, err := s.info(ctx, filter)
	if err != nil {
		return nil, err
	}
	return slices.Sorted(maps.Keys(info.State.Subjects)), nil
}

func (s *stream) purge(ctx context.Context, options ...jetstream.StreamPurgeOpt) error {
	_, err := call(ctx, s, func(ctx context.Context, handle jetstream.Stream) (struct{}, error) {
		return struct{}{}, handle.Purge(ctx, options...)
	})
	return err
}

// purgeThrough removes the messages up to and including seq, which must not pass the stream's end.
func (s *stream) purgeThrough(ctx context.Context, seq uint64) error {
	if seq == 0 {
		return nil
	}
	return s.purge(ctx, jetstream.WithPurgeSequence(seq+1))
}

func (s *stream) get(ctx context.Context, seq uint64, options ...jetstream.GetMsgOpt) (*jetstream.RawStreamMsg, error) {
	return call(ctx, s, func(ctx context.Context, handle jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return handle.GetMsg(ctx, seq, options...)
	})
}

func (s *stream) last(ctx context.Context, subject string) (*jetstream.RawStreamMsg, error) {
	return call(ctx, s, func(ctx context.Context, handle jetstream.Stream) (*jetstream.RawStreamMsg, error) {
		return handle.GetLastMsgForSubject(ctx, subject)
	})
}

// publish appends a message once, however often it has to be sent, and returns its sequence.
func (s *stream) publish(ctx context.Context, subject, id string, data []byte) (uint64, error) {
	return resend(ctx, s.js.Conn(), len(data), func(ctx context.Context) (uint64, error) {
		ack, err := s.js.Publish(ctx, subject, data, jetstream.WithMsgID(id), jetstream.WithExpectStream(s.name))
		if hasCode(err, codeDuplicateUnderWay) {
			return 0, errUndecided
		}
		if err != nil {
			return 0, explainLimit(err)
		}
		return ack.Sequence, nil
	})
}

const unconfirmedMessages = 128

// publishAll appends messages in order, with a bounded number unconfirmed. It leaves them unchanged.
func (s *stream) publishAll(ctx context.Context, messages []*nats.Msg) error {
	for some := range slices.Chunk(messages, unconfirmedMessages) {
		if err := s.publishTogether(ctx, some); err != nil {
			return err
		}
	}
	return nil
}

func (s *stream) publishTogether(ctx context.Context, some []*nats.Msg) error {
	ctx, cancel := WithPatience(ctx, s.js.Conn(), apiTimeout, errSilent)
	defer cancel()
	futures := make([]jetstream.PubAckFuture, len(some))
	for i, message := range some {
		own := &nats.Msg{Subject: message.Subject, Header: maps.Clone(message.Header), Data: message.Data}
		var err error
		if futures[i], err = s.js.PublishMsgAsync(own, jetstream.WithExpectStream(s.name), jetstream.WithStallWait(apiTimeout)); err != nil {
			return err
		}
	}
	for _, future := range futures {
		select {
		case <-future.Ok():
		case err := <-future.Err():
			return explainLimit(err)
		case <-ctx.Done():
			return context.Cause(ctx)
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

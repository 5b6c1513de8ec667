package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// explainLimit names the setting behind a limit of the broker or the account.
func explainLimit(err error) error {
	switch {
	case diskFullIn(err) != nil: // It has the code of a limit, and [OrDiskFull] explains it.
	case hasCode(err, codeTooManyStreams):
		return errors.New("the account may have no more streams: raise its max_streams, or drop a corpus")
	case hasCode(err, codeTooManyConsumers):
		return errors.New("the account may have no more consumers: raise its max_consumers")
	case hasCode(err, codeNoMemory):
		return fmt.Errorf("the broker cannot reserve the %d MiB of memory that a corpus needs: raise its max_memory_store, or the account's max_mem", countsBytes>>20)
	case hasCode(err, codeNoStorage):
		return errors.New("the broker cannot reserve that much storage: lower --max-bytes, or raise its max_file_store or the account's max_file")
	case hasCode(err, codeAccountFull):
		return errors.New("the account has used up its storage: raise its max_file or max_mem, or drop a corpus")
	case hasCode(err, codeNoResources):
		return errors.New("the broker has used up its storage: raise its max_file_store or max_memory_store, or drop a corpus")
	case hasCode(err, codeStreamTooLarge):
		return errors.New("a stream would be larger than the account allows: raise its disk_max_stream_bytes or memory_max_stream_bytes, or lower --max-bytes")
	case hasCode(err, codeNoTier):
		return errors.New("the account has no limits for that many replicas: change --replicas, or give the account that tier")
	case says(err, codeInvalidStream, "duplicates window"):
		return fmt.Errorf("the broker remembers message ids too briefly: raise duplicate_window in its JetStream limits to %s or more", rejectedWindow)
	}
	return err
}

// declare makes or changes a stream by apply. If the account requires max_bytes of a stream that
// has no limit, it gets a small one, since a limit is reserved in full, and [stream.grow] raises it.
func declare(ctx context.Context, js jetstream.JetStream, config jetstream.StreamConfig,
	apply func(context.Context, jetstream.StreamConfig) (jetstream.Stream, error),
) error {
	const firstBytes = 4 << 20
	_, err := apply(ctx, config)
	if !hasCode(err, codeMaxBytesRequired) {
		return err
	}
	config.MaxBytes, config.Discard = firstBytes, jetstream.DiscardNew
	if info, err := (&stream{js: js, name: config.Name}).info(ctx, ""); err == nil {
		config.MaxBytes = max(firstBytes, info.Config.MaxBytes, int64(info.State.Bytes)) // A lower limit would delete messages.
	} else if ignoreMissing(err) != nil {
		return err
	}
	_, err = apply(ctx, config)
	return err
}

// withRoom repeats a write of this many bytes for as long as the stream is full and can grow.
func (s *stream) withRoom(ctx context.Context, size int, write func(context.Context) (uint64, error)) (uint64, error) {
	for {
		seq, err := resend(ctx, s.js.Conn(), size, write)
		if isFull(err) {
			if err = s.grow(ctx, int64(size+headerBytes)); err == nil {
				continue
			}
		}
		return seq, explainLimit(err)
	}
}

// grow raises the stream's limit by half, or by as much as the account has left, and by at least need.
//
// The broker has no compare-and-set for a limit, and meets a lower one by deleting messages. So each
// change follows at once on a reading of the limit, and is never sent again.
func (s *stream) grow(ctx context.Context, need int64) error {
	const fresh = 5 * time.Second
	for share := int64(2); ; share *= 2 {
		deadline := time.Now().Add(fresh)
		info, err := s.info(ctx, "")
		if err != nil {
			return err
		}
		more := max(info.Config.MaxBytes/share, need)
		info.Config.MaxBytes += more
		soon, cancel := context.WithDeadline(ctx, deadline)
		_, err = s.js.UpdateStream(soon, info.Config)
		cancel()
		if _, refused := errors.AsType[*jetstream.APIError](err); !refused || more == need {
			return err
		}
	}
}

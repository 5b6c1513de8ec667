package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// replicate makes the catalog at least as available as a corpus with this many replicas.
func (c *Catalog) replicate(ctx context.Context, replicas int) error {
	if err := c.checkAlone(ctx); err != nil {
		return err
	}
	info, err := c.entries.info(ctx, "")
	if ignoreMissing(err) != nil || err == nil && info.Config.Replicas >= replicas {
		return err
	}
	existed := err == nil
	err = declare(ctx, c.js, jetstream.StreamConfig{
		Name: c.entries.name, Subjects: []string{catalogPrefix + "*"}, MaxMsgsPerSubject: 1, Replicas: replicas,
	}, c.js.CreateOrUpdateStream)
	if err == nil && existed {
		err = awaitReplicas(ctx, replicas, []*stream{c.entries})
	}
	if err != nil {
		return err
	}
	return c.provisionLeases(ctx)
}

// awaitReplicas waits until each stream has this many current copies, for as long as they are catching up.
// Until then, the loss of one server could lose what they hold.
func awaitReplicas(ctx context.Context, replicas int, streams []*stream) error {
	const (
		poll, stallLimit = 250 * time.Millisecond, time.Minute
		// A new replica can look current just before it begins to copy, so one look is not enough.
		looks = 3
	)
	var lastLag uint64
	for good, moved := 0, time.Now(); good < looks; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(poll):
		}
		behind, lag, err := firstBehind(ctx, replicas, streams)
		switch {
		case err != nil:
			return err
		case behind == nil:
			good++
		case lag < lastLag:
			good, moved = 0, time.Now()
		case time.Since(moved) > stallLimit:
			return fmt.Errorf("the new replicas of stream %s are not catching up: check that every server is running, and try again", behind.name)
		default:
			good = 0
		}
		lastLag = lag
	}
	return nil
}

// firstBehind returns a stream with too few current copies, if there is one, and how much they lack.
func firstBehind(ctx context.Context, replicas int, streams []*stream) (behind *stream, lag uint64, err error) {
	for _, s := range streams {
		info, err := s.info(ctx, "")
		if err != nil && !errors.Is(err, errSilent) {
			return nil, 0, err
		}
		if err != nil || info.Cluster == nil {
			return s, 0, nil
		}
		current := 1 // The leader.
		for _, peer := range info.Cluster.Replicas {
			if peer.Current && !peer.Offline {
				current++
			} else {
				lag += peer.Lag
			}
		}
		if current < replicas {
			return s, lag, nil
		}
	}
	return nil, 0, nil
}

// Package follow polls news feeds, and publishes the items that are new or have changed.
package follow

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// longestBackoff bounds the wait after failures, unless the usual one is longer.
const longestBackoff = time.Hour

// Follower follows feeds into a corpus.
type Follower struct {
	Corpus *store.Corpus
	// Every is the time between polls.
	Every      time.Duration
	KeepLabels bool
	// Report hears of every poll. Each feed calls it from its own goroutine.
	Report func(Poll)
}

// Poll is what one poll did.
type Poll struct {
	Status schema.SourceStatus
	// Accepted counts the items that were new or had changed, and Seq is the last message that holds one.
	Accepted int
	Seq      uint64
	Refusals []*document.Refusal
	Warnings []string
}

// Follow polls a feed until ctx ends or the corpus is gone. It goes on after any other failure.
func (f Follower) Follow(ctx context.Context, followed Feed) error {
	for failures := 0; ; {
		poll, err := f.poll(ctx, followed, failures)
		if ctx.Err() != nil {
			return context.Cause(ctx)
		}
		if schema.HasCode(err, schema.CodeNotFound) || store.Permanent(err) {
			return err
		}
		failures = poll.Status.Failures
		f.Report(poll)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(time.Until(poll.Status.NextPoll)):
		}
	}
}

// poll saves the bookmark only once the broker has the items. A crash between the two sends them again, under the same ids.
func (f Follower) poll(ctx context.Context, followed Feed, failures int) (poll Poll, err error) {
	sources, address := f.Corpus.Sources(), followed.address.String()
	bookmark, err := store.Retry(ctx, f.Corpus.Conn(), func(ctx context.Context) (store.Bookmark, error) { return sources.Load(ctx, address) })
	loaded := err == nil
	var answer fetched
	if loaded {
		answer, err = followed.fetch(ctx, bookmark.ETag, bookmark.LastModified)
	}
	if err == nil && answer.input != nil {
		err = f.publish(ctx, answer, &bookmark, &poll)
	}
	bookmark.Status = f.statusAfter(followed, bookmark.Status.LastSuccess, failures, answer.retryAfter, err)
	if poll.Status = bookmark.Status; !loaded || ctx.Err() != nil {
		return poll, err
	}
	_, saveErr := store.Retry(ctx, f.Corpus.Conn(), func(ctx context.Context) (struct{}, error) { return struct{}{}, sources.Save(ctx, address, bookmark) })
	if saveErr != nil {
		poll.Warnings = append(poll.Warnings, fmt.Sprintf("%s: its items may be sent again, since the bookmark was not saved: %v", followed, saveErr))
	}
	return poll, err
}

func (f Follower) statusAfter(followed Feed, lastSuccess time.Time, failures int, retryAfter time.Duration, err error) schema.SourceStatus {
	now := time.Now().UTC()
	status := schema.SourceStatus{URL: followed.String(), LastSuccess: now}
	if err != nil {
		status.LastSuccess, status.Failures = lastSuccess, failures+1
		status.Error = document.Excerpt([]byte(strings.TrimPrefix(err.Error(), status.URL+": ")))
	}
	status.NextPoll = now.Add(max(backoff(f.Every, status.Failures), retryAfter))
	return status
}

// backoff doubles the wait with each failure in a row after the first.
func backoff(every time.Duration, failures int) time.Duration {
	wait := every
	for ; failures > 1 && wait < longestBackoff; failures-- {
		wait = min(2*wait, longestBackoff)
	}
	return wait
}

// publish sends the items that the bookmark lacks, and if that succeeds adds them to it.
func (f Follower) publish(ctx context.Context, answer fetched, bookmark *store.Bookmark, poll *Poll) error {
	items, doubts, err := readItems(answer.input, f.Corpus.Settings().Limits)
	if err != nil {
		return err
	}
	feeder := feed.NewFeeder(ctx, f.Corpus)
	feeder.KeepLabels, feeder.Unhurried = f.KeepLabels, true
	sent := contentsByID(bookmark.Seen)
	var taken []item
	for _, next := range items {
		if content, known := sent[next.id]; !known || content != next.content {
			var refusal *document.Refusal
			if refusal, err = feeder.Feed(next.record); err != nil {
				break
			}
			if refusal == nil {
				poll.Accepted++
			} else if poll.Refusals = append(poll.Refusals, refusal); next.time > time.Now().UnixMicro() {
				continue // It is dated too far ahead, so it is tried again when the feed next changes.
			}
		}
		taken = append(taken, next)
	}
	progress, closeErr := feeder.Close()
	if err = cmp.Or(err, closeErr); err != nil {
		return err
	}
	if poll.Seq = progress.LastSeq; poll.Accepted > 0 {
		poll.Warnings = append(answer.input.Layouts()[0].Warnings, doubts.Warnings()...)
	}
	bookmark.Seen, bookmark.ETag, bookmark.LastModified = remember(bookmark.Seen, taken), answer.etag, answer.lastModified
	return nil
}

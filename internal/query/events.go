package query

import (
	"cmp"
	"context"
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Origin is where a service first served a corpus. What came before is no news to its subscribers.
type Origin struct {
	Tally counts.Tally
	// Restored says that the corpus began as a copy of another, which may have told of its past.
	Restored bool
}

// Log is a replayable subject of events of type E. The job that writes it keeps a cursor of type C in
// it, after the events that the cursor covers, so each event is written at least once. A cursor is
// stored as JSON, with a "version". A repair reads its "as_of", and its "row" or "next_row", so as to use neither again.
type Log[C, E any] struct {
	Subject string
	// Version is the newest format of the cursor that this release reads.
	Version int
	// First returns the cursor to begin with.
	First func(schema.Corpus, Origin) C
	// Ours tells our events from what others may have published on the subject.
	Ours func(*E) bool
}

// Start gives the log its first cursor, unless it has one. It is a [Job.Start].
func (l Log[C, E]) Start(ctx context.Context, corpus *store.Corpus, origin Origin) error {
	cursor, err := Encode(l.First(corpus.Settings(), origin))
	if err != nil {
		return err
	}
	return corpus.Logs[l.Subject].Start(ctx, cursor)
}

// Cursor returns the last cursor, or nil if there is none.
func (l Log[C, E]) Cursor(ctx context.Context, c *Corpus) (*C, error) {
	data, err := c.Logs[l.Subject].Cursor(ctx)
	if err != nil || len(data) == 0 {
		return nil, err
	}
	cursor := new(C)
	if err := store.DecodeVersioned(data, l.Version, cursor); err != nil {
		return nil, fmt.Errorf("the cursor of the %s: %w", l.Subject, err)
	}
	return cursor, nil
}

// Append writes encoded events, and then the cursor that covers them. If after is not nil, it
// fails when anyone else has written since that tail was read. Once begun it lasts as long as the corpus
// is served and not just as ctx does, so that a scorer that hands the corpus over leaves no event to be repeated.
func (l Log[C, E]) Append(ctx context.Context, c *Corpus, after *store.Tail, events [][]byte, cursor *C) error {
	data, err := Encode(cursor)
	if err = cmp.Or(err, context.Cause(ctx), c.checkUnaltered(ctx)); err == nil {
		err = c.Logs[l.Subject].Append(c.Alive, after, events, data)
	}
	if err == nil {
		metrics.Results.WithLabelValues(c.Name(), l.Subject).Add(float64(len(events)))
	}
	return err
}

// Decode returns those of some messages that are our events.
func (l Log[C, E]) Decode(messages [][]byte) []E {
	events := make([]E, 0, len(messages))
	for _, data := range messages {
		var event E
		if json.Unmarshal(data, &event) == nil && l.Ours(&event) {
			events = append(events, event)
		}
	}
	return events
}

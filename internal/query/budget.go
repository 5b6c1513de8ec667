package query

import (
	"context"
	"sync/atomic"
	"time"

	"github.com/dustin/go-humanize"
	"golang.org/x/sync/semaphore"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/schema"
)

const (
	// BudgetBytes is the memory for a scorer's large answers, from before they are built until their last page is read.
	BudgetBytes = 384 << 20
	// MostBytes bounds an answer whose size a request can multiply.
	MostBytes = 256 << 20
	// MostItems bounds the lists of an answer that has several.
	MostItems = 1_000_000
	// ItemBytes is about what an item of a list takes while it is ranked and held. Its strings belong to the snapshot.
	ItemBytes = 128
	// TextBytes is about what each byte of a request may come to when it is analyzed.
	TextBytes = 32
)

// Budget lends memory to answers, in the order of their asking.
type Budget struct {
	bytes    int
	patience time.Duration
	free     *semaphore.Weighted
	waiting  atomic.Int64
}

// NewBudget returns a budget for which a query waits at most this long.
func NewBudget(bytes int, patience time.Duration) *Budget {
	return &Budget{bytes: bytes, patience: patience, free: semaphore.NewWeighted(int64(bytes))}
}

// Crowded reports whether a query is waiting for memory.
func (b *Budget) Crowded() bool { return b.waiting.Load() > 0 }

// Share is what one query holds of a budget. It is not for concurrent use.
type Share struct {
	budget *Budget
	bytes  int64

	// estimate is the question's [Question.Bytes], for this request.
	estimate func(*counts.Snapshot) int
}

type shareKey struct{}

// Open returns an empty share, and the context in which to answer its query.
func (b *Budget) Open(ctx context.Context) (context.Context, *Share) {
	share := &Share{budget: b}
	return context.WithValue(ctx, shareKey{}, share), share
}

// shareOf returns nil in a job, whose result is short.
func shareOf(ctx context.Context) *Share {
	share, _ := ctx.Value(shareKey{}).(*Share)
	return share
}

// Grow waits until the share has this many bytes. One that needs more than the budget gets all of it, and so runs alone.
func (s *Share) Grow(ctx context.Context, bytes int) error {
	b := s.budget
	wanted := int64(min(bytes, b.bytes))
	if wanted <= s.bytes {
		return nil
	}
	s.Release() // Two shares that waited while they held some could wait for each other.
	if !b.free.TryAcquire(wanted) {
		b.waiting.Add(1)
		defer b.waiting.Add(-1)
		ctx, cancel := context.WithTimeoutCause(ctx, b.patience, errBusy)
		defer cancel()
		if b.free.Acquire(ctx, wanted) != nil {
			return context.Cause(ctx)
		}
	}
	s.bytes = wanted
	return nil
}

var errBusy = schema.Errorf(schema.CodeTooMany, "this scorer's memory for large answers is taken by other queries: try again, or ask for less")

// Empty reports whether the share holds nothing.
func (s *Share) Empty() bool { return s.bytes == 0 }

// Release gives back all that the share holds.
func (s *Share) Release() {
	s.budget.free.Release(s.bytes)
	s.bytes = 0
}

// Reserve waits for the memory of an answer that is about to be built. A small answer never waits behind large ones.
// A question that answers through [FromSnapshot] gives [Question.Bytes] instead.
func Reserve(ctx context.Context, bytes int) error {
	if share := shareOf(ctx); share != nil && bytes > PageBytes {
		return share.Grow(ctx, bytes)
	}
	return nil
}

// ReserveEvents is [Reserve] for the last top messages of a stream, or all if top is 0.
func ReserveEvents(ctx context.Context, top int) error {
	const eventBytes, mostEvents = 8 << 10, 10_000
	if top == 0 {
		top = mostEvents
	}
	return Reserve(ctx, min(top, mostEvents)*eventBytes)
}

// Listed returns the length of the list that a request asks for, of so many rows.
func Listed(list schema.List, rows uint64) int {
	if top, err := Top(list); err != nil || top > 0 {
		return min(top, int(rows))
	}
	return int(rows)
}

// TooLarge is the failure for an answer that would pass [MostBytes].
func TooLarge(remedy string) error {
	return schema.Errorf(schema.CodeTooLarge, "the answer would pass the limit of %s: %s", humanize.IBytes(MostBytes), remedy)
}

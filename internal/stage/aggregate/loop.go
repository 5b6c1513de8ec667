package aggregate

import (
	"context"
	"slices"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// rescueAfter is how long a confirmed message is waited for once a poll has found that its batch has not come.
const rescueAfter = time.Second

// New segments stay on the heap for this long, or until they take this much. Most are soon
// merged, and a short command may end first, so writing each to the cache at once would be wasted.
const shelveEvery, unshelvedBytes = 30 * time.Second, 96 << 20

// idlePause returns how long to wait before checking the stream for messages whose
// batches never came. They are likeliest just after trouble, and least likely in a long lull.
func idlePause(lastActive time.Time) time.Duration {
	switch idle := time.Since(lastActive); {
	case idle < 10*time.Second:
		return 500 * time.Millisecond
	case idle < time.Minute:
		return store.UntilBeat(store.LeaseRenewal)
	}
	return store.UntilBeat(5 * store.LeaseRenewal)
}

// loop decides when the aggregator rescues and commits.
type loop struct {
	*aggregator
	arrivals <-chan arrival
	free     func(through uint64)
	group    *errgroup.Group

	pace        pace
	lastArrival time.Time
	// storing is signalled when the commit under way has ended, and is nil if there is none.
	storing chan struct{}
	// batchesUsed is the sequence in the counts stream up to which every batch is applied.
	batchesUsed uint64
	compacting  bool
	// shelved is when the heap was last cleared of stored segments.
	shelved time.Time
	// backlog is the stream's end when it was last found to be ahead of the counts.
	backlog uint64

	nextPoll   time.Time
	polledAsOf uint64
	overdue    uint64 // the stream's end when a poll first found it stalled
	rescueUpTo uint64
	polled     chan struct{}
}

// newLoop returns a loop that runs its commits in group.
func newLoop(a *aggregator, group *errgroup.Group, arrivals <-chan arrival, free func(through uint64)) *loop {
	return &loop{
		aggregator: a, arrivals: arrivals, free: free, group: group, lastArrival: time.Now(), shelved: time.Now(),
		nextPoll: time.Now().Add(rescueAfter), polledAsOf: a.sealed, polled: make(chan struct{}, 1),
	}
}

// aggregate keeps a corpus's counts until it fails or ctx ends.
func aggregate(ctx context.Context, corpus *store.Corpus, log zerolog.Logger) error {
	group, ctx := errgroup.WithContext(ctx)
	inbox := &inbox{corpus: corpus, log: log, arrivals: make(chan arrival, 2), used: make(chan uint64, 1)}
	group.Go(guard.Func(func() error { return inbox.receive(ctx) }))
	group.Go(guard.Func(func() error { return inbox.purge(ctx) }))
	group.Go(guard.Func(func() error { return limitRetention(ctx, corpus, log) }))
	group.Go(guard.Func(func() error {
		first, err := awaitWork(ctx, corpus, inbox.arrivals)
		if err != nil {
			return err
		}
		a, err := takeOver(ctx, corpus, log)
		if err != nil {
			return err
		}
		l := newLoop(a, group, inbox.arrivals, inbox.free)
		group.Go(guard.Func(func() error { return collect(ctx, corpus, a.writer, l.polled, log) }))
		if err := l.take(ctx, first); err != nil {
			return err
		}
		return l.run(ctx)
	}))
	return group.Wait()
}

// awaitWork returns when there is something to count, so that a corpus that is
// only being read is neither loaded nor written to.
func awaitWork(ctx context.Context, corpus *store.Corpus, arrivals <-chan arrival) (arrival, error) {
	manifest, err := corpus.Counts.Current(ctx)
	if err != nil {
		return arrival{}, err
	}
	for began := time.Now(); ; {
		_, last, err := corpus.Docs.Extent(ctx)
		// Taking over also tells whoever waits for the last writer's compaction or re-analysis that it was given up.
		if err != nil || last > manifest.Tally.AsOf || manifest.Busy() {
			return arrival{}, err
		}
		select {
		case <-ctx.Done():
			return arrival{}, context.Cause(ctx)
		case next := <-arrivals:
			// Ingest reads again what the last writer counted and did not purge.
			if slices.ContainsFunc(next.batch.Messages, func(m batch.Message) bool { return m.Seq > manifest.Tally.AsOf }) {
				return next, nil
			}
		case <-time.After(idlePause(began)):
		}
	}
}

func (l *loop) run(ctx context.Context) error {
	for {
		var err error
		commitAt := l.pace.next(l.tables.UnsealedBytes(), l.lastArrival, l.tables.AsOf() < l.backlog)
		due := l.storing == nil && (l.tables.AsOf() > l.sealed || l.compacting || l.writer.Unfinished())
		switch now := time.Now(); {
		case len(l.storing) > 0, l.storing != nil && l.tables.UnsealedBytes() >= heldBytes:
			err = l.awaitCommit(ctx)
		case l.storing == nil && now.Sub(l.shelved) >= shelveEvery:
			l.shelved, err = now, l.shelve(ctx, 0)
		case due && !now.Before(commitAt):
			err = l.commitUnlessBehind(ctx)
		case !now.Before(l.nextPoll):
			err = l.poll(ctx)
		case l.tables.AsOf() < l.rescueUpTo && len(l.arrivals) == 0:
			l.lastArrival, err = now, l.rescue(ctx)
		case due && commitAt.Before(l.nextPoll):
			err = l.wait(ctx, commitAt)
		default:
			err = l.wait(ctx, l.nextPoll)
		}
		if err != nil {
			return err
		}
	}
}

func (l *loop) wait(ctx context.Context, until time.Time) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case next := <-l.arrivals:
		return l.take(ctx, next)
	case <-l.storing:
		l.storing = nil
		return nil
	case <-time.After(time.Until(until)):
		return nil
	}
}

func (l *loop) take(ctx context.Context, next arrival) error {
	if next.batch == nil {
		return nil
	}
	err := l.offer(ctx, next.batch)
	if l.lastArrival = time.Now(); len(l.waiting) == 0 {
		l.batchesUsed = next.seq
	}
	return err
}

// commitUnlessBehind puts off an early commit while more is on its way, since each commit rewrites the sums of the common terms.
func (l *loop) commitUnlessBehind(ctx context.Context) error {
	if l.pace.yields(l.tables.UnsealedBytes(), time.Now()) {
		var err error
		if _, l.backlog, err = l.corpus.Docs.Extent(ctx); err != nil || l.tables.AsOf() < l.backlog {
			return err
		}
	}
	if err := l.shelve(ctx, unshelvedBytes); err != nil {
		return err
	}
	l.beginCommit(ctx)
	return nil
}

// beginCommit seals the counts, and stores them while counting goes on.
func (l *loop) beginCommit(ctx context.Context) {
	l.pace = pace{lastCommit: time.Now(), wasFull: l.tables.UnsealedBytes() >= commitBytes}
	checkpoint, used, stored := l.seal(ctx), l.batchesUsed, make(chan struct{}, 1)
	l.storing, l.compacting, l.lastArrival = stored, l.tables.NeedsCompaction(), time.Now()
	l.group.Go(guard.Func(func() error {
		if err := l.store(ctx, checkpoint); err != nil {
			return err
		}
		l.free(used)
		stored <- struct{}{}
		return nil
	}))
}

func (l *loop) awaitCommit(ctx context.Context) error {
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.storing:
		l.storing = nil
		return nil
	}
}

// poll wakes the collector, and starts a rescue if confirmed messages have stood still for two polls.
func (l *loop) poll(ctx context.Context) error {
	l.nextPoll = time.Now().Add(idlePause(l.lastArrival))
	stage.Signal(l.polled)
	asOf := l.tables.AsOf()
	if asOf != l.polledAsOf || len(l.arrivals) > 0 && len(l.waiting) == 0 {
		l.polledAsOf, l.overdue, l.nextPoll = asOf, 0, time.Now().Add(rescueAfter)
		return nil
	}
	if l.overdue > asOf {
		// Batches that wait show that ingest is alive, and will bring what follows them.
		if l.rescueUpTo = l.overdue; len(l.waiting) > 0 {
			l.rescueUpTo = min(l.overdue, l.lastWaiting())
		}
		l.log.Warn().Uint64("from", asOf+1).Msg("no batch came from ingest; reading the stream directly")
		return nil
	}
	_, last, err := l.corpus.Docs.Extent(ctx)
	if l.overdue = last; last > asOf {
		l.nextPoll = time.Now().Add(rescueAfter)
	}
	return err
}

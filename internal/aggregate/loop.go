package aggregate

import (
	"context"
	"time"

	"github.com/rs/zerolog"
	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/worker"
)

const (
	// A commit comes every commitEvery, but never within minCommitGap of the last. It comes sooner if the
	// changes reach commitBytes, or reach bulkBytes with nothing left to count, or the feed has been quiet for quietAfter.
	commitEvery  = time.Second
	minCommitGap = 250 * time.Millisecond
	commitBytes  = 32 << 20
	bulkBytes    = 256 << 10
	quietAfter   = 30 * time.Millisecond
	// minCounting is kept for counting after a slow commit. Without it, commits that take commitEvery would hold one batch each.
	minCounting = 500 * time.Millisecond

	// rescueAfter is how long a confirmed message is waited for once a poll has found that its batch has not come.
	rescueAfter = time.Second
)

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

	lastCommit, lastArrival time.Time
	commitTook              time.Duration
	batchesRead             uint64
	compacting              bool
	// backlog is the stream's end when it was last found to be ahead of the counts.
	backlog uint64

	nextPoll   time.Time
	polledAsOf uint64
	overdue    uint64 // the stream's end when a poll first found it stalled
	rescueUpTo uint64
	polled     chan struct{}
}

// aggregate keeps a corpus's counts until it fails or ctx ends.
func aggregate(ctx context.Context, corpus *store.Corpus, log zerolog.Logger) error {
	group, ctx := errgroup.WithContext(ctx)
	inbox := &inbox{corpus: corpus, log: log, arrivals: make(chan arrival, 2), used: make(chan uint64, 1)}
	group.Go(func() error { return inbox.receive(ctx) })
	group.Go(func() error { return inbox.purge(ctx) })
	group.Go(func() error {
		first, err := awaitWork(ctx, corpus, inbox.arrivals)
		if err != nil {
			return err
		}
		a, err := takeOver(ctx, corpus, log)
		if err != nil {
			return err
		}
		l := &loop{aggregator: a, arrivals: inbox.arrivals, free: inbox.free, nextPoll: time.Now().Add(rescueAfter), polledAsOf: a.committed, lastArrival: time.Now(), polled: make(chan struct{}, 1)}
		group.Go(func() error { return collect(ctx, a.writer, l.polled, log) })
		if err := l.take(ctx, first); err != nil {
			return err
		}
		return l.run(ctx)
	})
	return group.Wait()
}

// awaitWork returns when there is something to count, so that a corpus that is
// only being read is neither loaded nor written to.
func awaitWork(ctx context.Context, corpus *store.Corpus, arrivals <-chan arrival) (arrival, error) {
	manifest, err := corpus.Manifest(ctx)
	if err != nil {
		return arrival{}, err
	}
	for began := time.Now(); ; {
		first, last, err := corpus.Extent(ctx)
		if err == nil && first <= manifest.Tally.AsOf {
			// The last writer stopped before its purge, and a full stream would stay full.
			err = corpus.PurgeCommitted(ctx, manifest)
		}
		if err != nil || last > manifest.Tally.AsOf {
			return arrival{}, err
		}
		select {
		case <-ctx.Done():
			return arrival{}, context.Cause(ctx)
		case next := <-arrivals:
			return next, nil
		case <-time.After(idlePause(began)):
		}
	}
}

func (l *loop) run(ctx context.Context) error {
	for {
		var err error
		commitAt, due := l.commitTime()
		switch now := time.Now(); {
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
	case <-time.After(time.Until(until)):
		return nil
	}
}

func (l *loop) take(ctx context.Context, next arrival) error {
	if next.batch == nil {
		return nil
	}
	err := l.offer(ctx, next.batch)
	l.batchesRead, l.lastArrival = next.seq, time.Now()
	return err
}

// commitTime returns when to commit, if there is anything to.
func (l *loop) commitTime() (at time.Time, due bool) {
	gap := minCommitGap
	switch unsealed := l.tables.UnsealedBytes(); {
	case unsealed < bulkBytes:
		gap = min(max(l.lastArrival.Add(quietAfter).Sub(l.lastCommit), minCommitGap), l.longestGap())
	case unsealed < commitBytes && l.tables.AsOf() < l.backlog:
		gap = l.longestGap()
	}
	return l.lastCommit.Add(gap), l.tables.AsOf() > l.committed || l.compacting
}

func (l *loop) longestGap() time.Duration { return max(commitEvery, l.commitTook+minCounting) }

// commitUnlessBehind puts off an early commit while more is on its way, since each commit rewrites the sums of the common terms.
func (l *loop) commitUnlessBehind(ctx context.Context) error {
	if unsealed := l.tables.UnsealedBytes(); unsealed >= bulkBytes && unsealed < commitBytes && time.Since(l.lastCommit) < l.longestGap() {
		var err error
		if _, l.backlog, err = l.corpus.Extent(ctx); err != nil || l.tables.AsOf() < l.backlog {
			return err
		}
	}
	return l.commitAndFree(ctx)
}

func (l *loop) commitAndFree(ctx context.Context) error {
	l.lastCommit = time.Now()
	if err := l.commit(ctx); err != nil {
		return err
	}
	l.compacting, l.lastArrival, l.commitTook = l.tables.NeedsCompaction(), time.Now(), time.Since(l.lastCommit)
	if len(l.waiting) == 0 { // Otherwise a successor could use those batches.
		l.free(l.batchesRead)
	}
	return nil
}

// poll wakes the collector, and starts a rescue if confirmed messages have stood still for two polls.
func (l *loop) poll(ctx context.Context) error {
	l.nextPoll = time.Now().Add(idlePause(l.lastArrival))
	worker.Signal(l.polled)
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
	_, last, err := l.corpus.Extent(ctx)
	if l.overdue = last; last > asOf {
		l.nextPoll = time.Now().Add(rescueAfter)
	}
	return err
}

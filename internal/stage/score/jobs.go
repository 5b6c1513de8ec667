package score

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// wanted names the settings that the job's result depends on.
func wanted(j query.Job, corpus schema.Corpus) string {
	list := fmt.Sprintf("%d %q", corpus.Jobs[j.Name].Size, corpus.ExcludeTerms)
	if j.Settings == nil {
		return list
	}
	return list + " " + j.Settings(corpus)
}

const (
	// commitPoll makes up for a lost signal.
	commitPoll = 2 * store.LeaseRenewal
	// claimPoll is how often a scorer checks on a job that another holds, or that is not to run for now.
	claimPoll = 500 * time.Millisecond
)

// runJobs follows the manifest, and runs each job when it is behind.
func runJobs(ctx context.Context, env stage.Env, c *query.Corpus) error {
	committed, stop, err := c.Counts.Commits()
	if err != nil {
		return err
	}
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	var runners []*runner
	for _, j := range questions.Jobs {
		if j.Applies != nil && !j.Applies(c.Settings()) {
			continue
		}
		r := &runner{Job: j, env: env, corpus: c, lease: c.Lease(j.Name, env.ID), committed: make(chan uint64, 1)}
		r.lastWanted = wanted(j, c.Settings())
		runners = append(runners, r)
		group.Go(func() error { return r.loop(ctx) })
	}
	group.Go(guard.Func(func() error {
		for {
			manifest, err := c.Counts.Manifest(ctx)
			if err != nil {
				return err
			}
			for _, r := range runners {
				r.tell(manifest.Tally.AsOf)
			}
			select {
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-committed:
			case <-time.After(store.UntilBeat(commitPoll)):
			}
		}
	}))
	return group.Wait()
}

// runner runs one job for one corpus.
type runner struct {
	query.Job
	env       stage.Env
	corpus    *query.Corpus
	lease     *store.Lease
	committed chan uint64

	done uint64 // the as_of that the job is known to have reached
	// lastWanted is what the settings asked for at the last run. A change runs the job again.
	lastWanted string
	// due is when the job has asked to run again, if it has.
	due    time.Time
	panics stage.Backoff
	// refusal is why the last run found its work too large, if it did.
	refusal string
}

// tell replaces any as_of that the runner has not yet taken.
func (r *runner) tell(asOf uint64) {
	select {
	case <-r.committed:
	default:
	}
	r.committed <- asOf
}

func (r *runner) loop(ctx context.Context) error {
	defer r.lease.Release(ctx)
	var asOf uint64
	for pause, behind := time.Duration(0), false; stage.Sleep(ctx, pause); {
		if !behind || len(r.committed) > 0 {
			select {
			case asOf = <-r.committed:
			case <-ctx.Done():
				return context.Cause(ctx)
			}
		}
		err := guard.Run(func() (err error) {
			pause, behind, err = r.step(ctx, asOf)
			return err
		})
		if err != nil && ctx.Err() == nil {
			pause, behind = r.failed(err), true
		}
	}
	return context.Cause(ctx)
}

// failed logs an error and returns how long to rest. One job's failure must not stop the others.
func (r *runner) failed(err error) time.Duration {
	if errors.Is(err, store.ErrReindexed) {
		return claimPoll // The supervisor is about to start the jobs afresh.
	}
	metrics.Restarts.WithLabelValues(r.corpus.Name(), "score").Inc()
	if metrics.NotePanic(r.corpus.Log, r.corpus.Name(), r.Name, err) {
		return r.panics.Next()
	}
	if store.Permanent(err) {
		r.corpus.Log.Error().Err(err).Str("job", r.Name).Msg("the job cannot run")
		return time.Minute
	}
	r.corpus.Log.Warn().Err(err).Str("job", r.Name).Msg("trying again")
	return 4 * claimPoll
}

// step runs the job if it is behind this as_of and free. It returns how long to
// rest, and whether to try again then without waiting for a commit.
func (r *runner) step(ctx context.Context, asOf uint64) (pause time.Duration, behind bool, err error) {
	if r.Standing != nil {
		return r.stand(ctx)
	}
	c := r.corpus
	settings, wants := c.Settings().Jobs[r.Name], wanted(r.Job, c.Settings())
	changed := wants != r.lastWanted && asOf > 0 || !r.due.IsZero() && time.Now().After(r.due)
	switch {
	case r.Off(c.Settings()) || asOf <= r.done && !changed:
		return 0, false, nil
	case r.env.Unattended != nil && r.env.Unattended():
		return claimPoll, true, nil
	}
	if r.done, err = r.Position(ctx, c); err != nil || asOf <= r.done && !changed {
		return 0, false, cmp.Or(err, r.noteDue(ctx))
	}
	if held, err := r.lease.Hold(ctx); !held {
		return claimPoll, true, err
	}
	began := time.Now()
	err = r.lease.Keep(ctx, func(ctx context.Context) error { return r.run(ctx, settings.Size) })
	if errors.Is(err, store.ErrLeaseLost) {
		return claimPoll, true, nil
	}
	if err != nil {
		return 0, true, err
	}
	r.done, r.lastWanted, r.panics = asOf, wants, stage.Backoff{}
	if err = r.noteDue(ctx); r.due.Before(began) { // The run could not do what was due, and nor would another.
		r.due = time.Time{}
	}
	return 0, false, cmp.Or(err, r.rest(ctx, began))
}

// stand is [runner.step] for a standing job. With no work it looks again at the next commit or poll.
func (r *runner) stand(ctx context.Context) (pause time.Duration, behind bool, err error) {
	settings := r.corpus.Settings().Jobs[r.Name]
	if r.Off(r.corpus.Settings()) || r.env.Unattended != nil && r.env.Unattended() {
		return 0, false, nil
	}
	if wanted, err := r.Standing(ctx, r.corpus); !wanted {
		return 0, false, err
	}
	if held, err := r.lease.Hold(ctx); !held {
		return claimPoll, true, err
	}
	err = r.lease.Keep(ctx, func(ctx context.Context) error { return r.run(ctx, settings.Size) })
	if errors.Is(err, store.ErrLeaseLost) {
		return claimPoll, true, nil
	}
	return 0, false, err
}

func (r *runner) noteDue(ctx context.Context) (err error) {
	if r.Due != nil {
		r.due, err = r.Due(ctx, r.corpus)
	}
	return err
}

// run takes work that is too large for done, since only another commit or other settings can change that.
func (r *runner) run(ctx context.Context, size int) error {
	defer cores.Job()()
	err := r.corpus.Guard(ctx, func(ctx context.Context) error { return r.Run(ctx, r.corpus, size) })
	if !schema.HasCode(err, schema.CodeTooLarge) {
		r.refusal = ""
		return err
	}
	if err.Error() != r.refusal {
		r.refusal = err.Error()
		r.corpus.Log.Warn().Err(err).Str("job", r.Name).Msg("the job waits for the corpus to change")
	}
	return nil
}

// rest waits out the job's period, or as long again as the run took if that was
// longer. It keeps the lease, so that the period holds across scorers.
func (r *runner) rest(ctx context.Context, began time.Time) error {
	took := time.Since(began)
	remaining := func() time.Duration {
		period := time.Duration(r.corpus.Settings().Jobs[r.Name].Period)
		if period > 0 && took > period {
			period = 2 * took
		}
		return time.Until(began.Add(period))
	}
	for remaining() > 0 && stage.Sleep(ctx, min(remaining(), store.LeaseRenewal)) {
		if _, err := r.lease.Hold(ctx); err != nil {
			return err
		}
	}
	return nil
}

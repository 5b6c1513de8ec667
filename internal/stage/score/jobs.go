package score

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// job is work that one scorer at a time does as commits arrive.
type job struct {
	name string
	// applies, if it is not nil, says whether a corpus has this job at all.
	applies func(schema.Corpus) bool
	// settings, if it is not nil, names what else than its size a result depends on.
	settings func(schema.Corpus) string
	// run works from the newest snapshot, and publishes a result of this size.
	run func(ctx context.Context, c *corpus, size int) error
	// position returns the as_of that the job has dealt with, whichever scorer
	// ran it. If it is nil, that is the as_of of its last result.
	position func(ctx context.Context, c *corpus) (uint64, error)
}

func (j job) wanted(corpus schema.Corpus) string {
	size := strconv.Itoa(corpus.Jobs[j.name].Size)
	if j.settings == nil {
		return size
	}
	return size + " " + j.settings(corpus)
}

var jobs = slices.Concat([]job{termsJob, phrasesJob}, classifyJobs, latentJobs, trendJobs)

const (
	// commitPoll makes up for a lost signal.
	commitPoll = 2 * store.LeaseRenewal
	// claimPoll is how often a scorer checks on a job that another holds, or that is not to run for now.
	claimPoll = 500 * time.Millisecond
)

// runJobs follows the manifest, and runs each job when it is behind.
func (c *corpus) runJobs(ctx context.Context) error {
	committed, stop, err := c.Counts.Commits()
	if err != nil {
		return err
	}
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	var runners []*runner
	for _, j := range jobs {
		if j.applies != nil && !j.applies(c.Settings()) {
			continue
		}
		r := &runner{job: j, corpus: c, lease: c.Lease(j.name, c.env.ID), committed: make(chan uint64, 1)}
		r.lastWanted = j.wanted(c.Settings())
		runners = append(runners, r)
		group.Go(func() error { return r.loop(ctx) })
	}
	group.Go(func() error {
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
	})
	return group.Wait()
}

// runner runs one job for one corpus.
type runner struct {
	job
	corpus    *corpus
	lease     *store.Lease
	committed chan uint64

	done uint64 // the as_of that the job is known to have reached
	// lastWanted is what the settings asked for at the last run. A change runs the job again.
	lastWanted string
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
		var err error
		if pause, behind, err = r.step(ctx, asOf); err != nil && ctx.Err() == nil {
			pause, behind = r.failed(err), true
		}
	}
	return context.Cause(ctx)
}

// failed logs an error and returns how long to rest. One job's failure must not stop the others.
func (r *runner) failed(err error) time.Duration {
	metrics.Restarts.WithLabelValues(r.corpus.Name(), "score").Inc()
	if store.Permanent(err) {
		r.corpus.log.Error().Err(err).Str("job", r.name).Msg("the job cannot run")
		return time.Minute
	}
	r.corpus.log.Warn().Err(err).Str("job", r.name).Msg("trying again")
	return 4 * claimPoll
}

// step runs the job if it is behind this as_of and free. It returns how long to
// rest, and whether to try again then without waiting for a commit.
func (r *runner) step(ctx context.Context, asOf uint64) (pause time.Duration, behind bool, err error) {
	c := r.corpus
	settings, wanted := c.Settings().Jobs[r.name], r.wanted(c.Settings())
	changed := wanted != r.lastWanted && asOf > 0
	switch {
	case settings.Off || asOf <= r.done && !changed:
		return 0, false, nil
	case c.env.Unattended != nil && c.env.Unattended():
		return claimPoll, true, nil
	}
	if r.done, err = r.reached(ctx); err != nil || asOf <= r.done && !changed {
		return 0, false, err
	}
	if held, err := r.lease.Hold(ctx); !held {
		return claimPoll, true, err
	}
	began := time.Now()
	err = r.lease.Keep(ctx, func(ctx context.Context) error { return r.run(ctx, c, settings.Size) })
	if errors.Is(err, store.ErrLeaseLost) {
		return claimPoll, true, nil
	}
	if err != nil {
		return 0, true, err
	}
	r.done, r.lastWanted = asOf, wanted
	return 0, false, r.rest(ctx, began)
}

func (r *runner) reached(ctx context.Context) (uint64, error) {
	if r.position != nil {
		return r.position(ctx, r.corpus)
	}
	result, err := r.corpus.Results.Last(ctx, r.name)
	return result.AsOf, err
}

// rest waits out the job's period, or as long again as the run took if that was
// longer. It keeps the lease, so that the period holds across scorers.
func (r *runner) rest(ctx context.Context, began time.Time) error {
	took := time.Since(began)
	remaining := func() time.Duration {
		period := time.Duration(r.corpus.Settings().Jobs[r.name].Period)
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

// publish stores and republishes a job's result, cut to fit one message.
func publish[Q api.Request, R any](ctx context.Context, c *corpus, jobName string, command api.Command[Q, R], result *R) error {
	data, _, err := command.Pages(result).Page(0, min(pageBytes, c.MessageBytes()), func(header *schema.Header, _ int) { header.Truncated = true })
	if err != nil {
		return err
	}
	metrics.Results.WithLabelValues(c.Name(), jobName).Inc()
	return c.Results.Publish(ctx, jobName, api.Header(result).AsOf, data)
}

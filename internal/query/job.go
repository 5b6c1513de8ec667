package query

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Job is work that one scorer at a time does for a corpus, as commits arrive.
type Job struct {
	Name string
	// Defaults hold until a corpus's settings say otherwise.
	Defaults schema.Job
	// Needs, if set, names the job whose work this one would otherwise do. While that is off, so is this.
	Needs string
	// Applies, if set, says whether a corpus has this job at all.
	Applies func(schema.Corpus) bool
	// Settings, if set, names the settings that a result depends on, besides its size. A change runs the job again.
	Settings func(schema.Corpus) string
	// Start, if set, is told where a service first served a corpus. It may be called again.
	Start func(context.Context, *store.Corpus, Origin) error
	// Run works from the newest snapshot, and publishes a result of this size.
	Run func(ctx context.Context, c *Corpus, size int) error
	// Position returns the as_of that the job has dealt with, whichever scorer ran it.
	Position func(context.Context, *Corpus) (uint64, error)
	// Standing is set instead of Position for a job that also goes by the clock. It says whether there is
	// work, and Run then lasts for as long as there is.
	Standing func(context.Context, *Corpus) (bool, error)
	// Due, if set, returns when to run again though nothing more is committed, or the zero time if there is no need.
	Due func(context.Context, *Corpus) (time.Time, error)
}

// Off reports whether the job is not to run under these settings.
func (j Job) Off(settings schema.Corpus) bool {
	return settings.Jobs[j.Name].Off || settings.Jobs[j.Needs].Off
}

// Score is a [Job] that publishes a reply of type R on a scores subject.
type Score[R any] struct {
	Defaults schema.Job
	Needs    string
	Applies  func(schema.Corpus) bool
	Settings func(schema.Corpus) string
	Due      func(context.Context, *Corpus) (time.Time, error)
	// Compute returns a result with a list of this size.
	Compute func(ctx context.Context, c *Corpus, size int) (*R, error)
	// Current, if set, reports whether a result still stands, for one that depends on more than the counts.
	Current func(context.Context, *Corpus, *R) (bool, error)
	// View writes a result for `watch`, with at most top items. Every score needs one.
	View func(page *render.Page, result *R, top int)
}

// Every returns a job's settings: a list of this size, at most once in this period.
func Every(period time.Duration, size int) schema.Job {
	return schema.Job{Period: schema.Duration(period), Size: size}
}

// Publish computes the question's score, cuts it to fit one message, and publishes it. If the result
// ceased to be current meanwhile, it may have overwritten a better one, and so it is done again.
func (q Question[Q, R]) Publish(ctx context.Context, c *Corpus, size int) error {
	for {
		result, err := q.Score.Compute(ctx, c, size)
		if err = cmp.Or(err, c.checkUnaltered(ctx)); err != nil {
			return err
		}
		data, _, err := q.Pages(result).Page(0, min(PageBytes, c.MessageBytes()), func(header *schema.Header, _ int) { header.Truncated = true })
		if err != nil {
			return err
		}
		metrics.Results.WithLabelValues(c.Name(), q.Name).Inc()
		if err := c.Results.Publish(ctx, q.Name, Header(result).AsOf, data); err != nil {
			return err
		}
		current := true
		if q.Score.Current != nil {
			if current, err = q.Score.Current(ctx, c, result); err != nil {
				return err
			}
		}
		if current {
			State[justPublished](c).asOf.Store(q.Name, Header(result).AsOf)
			return nil
		}
	}
}

// justPublished holds, by job, the as_of of this scorer's last score, so that a steady feed never has one read back.
// Each is used only once: if no run follows, another scorer may have taken the job.
type justPublished struct{ asOf sync.Map }

// published returns the as_of of the last score, or 0 if it has to be read and turns out not to be current.
func (q Question[Q, R]) published(ctx context.Context, c *Corpus) (uint64, error) {
	if asOf, own := State[justPublished](c).asOf.LoadAndDelete(q.Name); own {
		return asOf.(uint64), nil
	}
	last, err := c.Results.Last(ctx, q.Name)
	if err != nil || q.Score.Current == nil {
		return last.AsOf, err
	}
	result := new(R)
	if json.Unmarshal(last.Data, result) != nil {
		return 0, nil
	}
	if current, err := q.Score.Current(ctx, c, result); !current {
		return 0, err
	}
	return last.AsOf, nil
}

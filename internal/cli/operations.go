package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type statusCommand struct {
	MaxLag *lagLimit `placeholder:"SPAN|N" help:"Exit with 1 if a stage is further behind than this time, such as 30s, or this many messages."`
}

func (statusCommand) Help() string {
	return `It reads the broker itself, so it answers when no worker does.

    fqstream status
    fqstream status --nats nats://127.0.0.1:4222 --max-lag 30s`
}

// lagLimit is a time or a number of messages.
type lagLimit struct {
	text     string
	exceeded func(schema.Lag) bool
}

func (l *lagLimit) UnmarshalText(text []byte) error {
	l.text = string(text)
	if messages, err := strconv.ParseUint(l.text, 10, 64); err == nil {
		l.exceeded = func(lag schema.Lag) bool { return lag.Messages > messages }
		return nil
	}
	var span schema.Duration
	if span.UnmarshalText(text) != nil || span < 0 {
		return fmt.Errorf("%q is neither a time such as 30s nor a number of messages", text)
	}
	l.exceeded = func(lag schema.Lag) bool { return lag.Seconds > time.Duration(span).Seconds() }
	return nil
}

func (l *lagLimit) check(status *schema.Status) error {
	var late []string
	for _, lag := range status.Lag {
		if l == nil || !l.exceeded(lag) {
			continue
		}
		complaint := fmt.Sprintf("%s is %s and %s behind", lag.Stage, render.Counted(lag.Messages, "message"), render.Seconds(lag.Seconds))
		if !slices.ContainsFunc(status.Workers, func(w schema.Worker) bool { return w.Stage == lag.Stage }) {
			complaint += ", and has no worker: start one"
		}
		late = append(late, complaint)
	}
	if len(late) == 0 {
		return nil
	}
	return fmt.Errorf("past --max-lag %s: %s", l.text, strings.Join(late, "; "))
}

func (c *statusCommand) Run(a *app) error {
	var status *schema.Status
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		if status, err = retry(s, corpus.Health.Status); err == nil && s.attachment != nil && s.attachment.Holds() {
			// No service is running: the only workers are this command's own, and they publish no scores.
			status.Workers = nil
			status.Lag = slices.DeleteFunc(status.Lag, func(lag schema.Lag) bool { return lag.Stage == schema.StageScore })
		}
		return err
	})
	if err != nil {
		return err
	}
	show(a, status, a.page.Health)
	return c.MaxLag.check(status)
}

type verifyCommand struct{}

func (*verifyCommand) Run(a *app) error {
	var report *schema.Verification
	err := a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		defer s.status.Spin("recounting")()
		// Damage stops the aggregator, and then what it last committed is what there is to verify.
		_, err = corpus.Counts.CaughtUp(s.ctx)
		if err != nil && !schema.HasCode(err, schema.CodeStalled) && !schema.HasCode(err, schema.CodeDiskFull) && !store.Permanent(err) {
			return err
		}
		report, err = store.Retry(a.ctx, s.conn, corpus.Counts.Verify)
		return err
	})
	if err != nil {
		return err
	}
	if show(a, report, a.page.Verification); !report.OK {
		return errors.New("the corpus is damaged: `fqstream repair` recovers what it can, and acknowledges what is lost")
	}
	return nil
}

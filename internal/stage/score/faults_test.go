package score

import (
	"bytes"
	"context"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// runnerOf returns the runner of a job that is always behind, and its log.
func runnerOf(t *testing.T, run func() error) (*runner, *bytes.Buffer) {
	env, log := testbed.Env(t, testbed.Broker(t)), new(bytes.Buffer)
	c := &query.Corpus{Corpus: testbed.Corpus(t, env, testbed.Settings(t, "news")), Log: zerolog.New(log)}
	job := query.Job{
		Name: "trial", Run: func(context.Context, *query.Corpus, int) error { return run() },
		Position: func(context.Context, *query.Corpus) (uint64, error) { return 0, nil },
	}
	return &runner{Job: job, corpus: c, lease: c.Lease(job.Name, env.ID)}, log
}

func brokenJob() error { panic("broken") }

func TestAJobThatPanicsIsLoggedAndBacksOff(t *testing.T) {
	r, log := runnerOf(t, brokenJob)
	for _, want := range []time.Duration{time.Second, 2 * time.Second, 4 * time.Second} {
		_, _, err := r.step(t.Context(), 1)
		if pause := r.failed(err); pause != want {
			t.Errorf("after %v the pause is %s, want %s", err, pause, want)
		}
	}
	if !strings.Contains(log.String(), "brokenJob") {
		t.Errorf("the log has no stack: %s", log)
	}
}

func TestAJobThatIsTooLargeWaitsForACommit(t *testing.T) {
	runs := 0
	r, log := runnerOf(t, func() error {
		runs++
		return schema.Errorf(schema.CodeTooLarge, "too wide")
	})
	for _, asOf := range []uint64{1, 1, 1, 2} {
		if _, behind, err := r.step(t.Context(), asOf); behind || err != nil {
			t.Fatalf("the job is to be tried again, with the error %v", err)
		}
	}
	if runs != 2 || strings.Count(log.String(), "too wide") != 1 {
		t.Errorf("it ran %d times, and logged %s", runs, log)
	}
}

func TestAnUnreadListGivesWayToAQueryThatWaits(t *testing.T) {
	budget := query.NewBudget(1000, time.Hour)
	held := newCursors("scorer", budget)
	ctx, share := budget.Open(t.Context())
	pages := terms.Analyze.Pages(&schema.Analysis{Terms: strings.Fields(strings.Repeat("word ", 1000))})
	if _, kept, err := held.begin(ctx, pages, share, 400); !kept {
		t.Fatalf("the list is not kept: %v", err)
	}
	var list *heldList
	for _, list = range held.held {
	}
	if held.expire(list, time.Now().Add(crowdedLife)); held.use(list.id) == nil {
		t.Fatal("the list went though nobody wanted its memory")
	}
	done := make(chan error, 1)
	go func() {
		ctx, next := budget.Open(t.Context())
		done <- next.Grow(ctx, 1000)
	}()
	testbed.Eventually(t, "a query waits", budget.Crowded)
	held.expire(list, time.Now().Add(crowdedLife))
	if testbed.Must(t, <-done); held.use(list.id) != nil {
		t.Error("the list is still held")
	}
}

package query_test

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestLargeAnswersWaitTheirTurnAndSmallOnesDoNot(t *testing.T) {
	budget := query.NewBudget(10*query.PageBytes, time.Hour)
	ctx, export := budget.Open(t.Context())
	testbed.Must(t, query.Reserve(ctx, 1000*query.PageBytes)) // It gets all that there is.
	reserve := func(bytes int) error {
		ctx, _ := budget.Open(t.Context())
		return query.Reserve(ctx, bytes)
	}
	done := make(chan error, 1)
	go func() { done <- reserve(2 * query.PageBytes) }()
	testbed.Eventually(t, "the second large answer waits", budget.Crowded)
	testbed.Must(t, reserve(query.PageBytes))
	export.Release()
	testbed.Must(t, <-done)
}

func TestAQueryThatWaitsTooLongIsPutOff(t *testing.T) {
	budget := query.NewBudget(10, 0)
	ctx, first := budget.Open(t.Context())
	testbed.Must(t, first.Grow(ctx, 6))
	ctx, second := budget.Open(t.Context())
	if err := second.Grow(ctx, 5); !schema.HasCode(err, schema.CodeTooMany) {
		t.Errorf("got %v", err)
	}
	testbed.Must(t, second.Grow(ctx, 4))
}

func TestHeavyWorkWaitsOnlyForItsOwnCorpus(t *testing.T) {
	env := testbed.Env(t, testbed.Broker(t))
	news := &query.Corpus{Corpus: testbed.Corpus(t, env, testbed.Settings(t, "news"))}
	mail := &query.Corpus{Corpus: testbed.Corpus(t, env, testbed.Settings(t, "mail"))}
	nothing := func(int) error { return nil }
	testbed.Must(t, news.Heavy(t.Context(), query.Awaited, func(int) error {
		brief, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if err := news.Heavy(brief, query.Awaited, nothing); !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("a second fit of the same corpus gives %v", err)
		}
		return mail.Heavy(t.Context(), query.Awaited, nothing)
	}))
}

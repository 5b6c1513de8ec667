package stage_test

import (
	"context"
	"sync/atomic"
	"testing"

	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestASessionThatPanicsIsCountedAndBegunAgain(t *testing.T) {
	t.Parallel()
	env := testbed.Env(t, testbed.Broker(t))
	testbed.Corpus(t, env, testbed.Settings(t, "news"))
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	var sessions atomic.Int64
	testbed.Must(t, stage.Run(ctx, env, "fragile", func(context.Context, *store.Corpus) stage.Session {
		return func(context.Context) error {
			if sessions.Add(1) == 1 {
				panic("broken")
			}
			stop()
			return nil
		}
	}))
	if !metrics.Panics.DeleteLabelValues("news", "fragile") {
		t.Error("the panic was not counted")
	}
}

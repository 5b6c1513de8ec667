package stage_test

import (
	"context"
	"errors"
	"fmt"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// session is one call of a stage's work, which lasts until the test ends it or the supervisor does.
type session struct {
	ctx    context.Context
	corpus *store.Corpus
	end    chan error
}

// supervise runs a stage that passes each of its sessions to the test.
func supervise(t *testing.T, env stage.Env) (sessions <-chan session, stopped <-chan error) {
	begun, done := make(chan session), make(chan error, 1)
	go func() {
		done <- stage.Run(t.Context(), env, schema.StageIngest, func(_ context.Context, corpus *store.Corpus) stage.Session {
			return func(ctx context.Context) error {
				s := session{ctx, corpus, make(chan error)}
				for offer := begun; ; offer = nil {
					select {
					case offer <- s:
					case err := <-s.end:
						return err
					case <-ctx.Done():
						return ctx.Err()
					}
				}
			}
		})
	}()
	return begun, done
}

func TestSessionsFollowTheCatalog(t *testing.T) {
	t.Parallel()
	env := testbed.Env(t, testbed.Broker(t))
	sessions, _ := supervise(t, env)
	testbed.Corpus(t, env, testbed.Settings(t, "news"))
	first := <-sessions

	_, err := env.Catalog.Update(t.Context(), "news", func(settings *schema.Corpus) error {
		settings.Model.MinDF = 7
		return nil
	})
	testbed.Must(t, err)
	testbed.Eventually(t, "the session has the new settings", func() bool { return first.corpus.Settings().Model.MinDF == 7 })
	if first.ctx.Err() != nil {
		t.Error("a change of settings ended the session")
	}

	testbed.Must(t, env.Catalog.Drop(t.Context(), "news"))
	<-first.ctx.Done()
	again := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	if got, want := (<-sessions).corpus.Settings().Incarnation, again.Settings().Incarnation; got != want {
		t.Errorf("the next session has the incarnation %s, want %s", got, want)
	}
}

func TestAFailedSessionBeginsAgainAndHarmsNoOther(t *testing.T) {
	t.Parallel()
	env, broken := testbed.Env(t, testbed.Broker(t)), make(chan error, 2)
	env.Broken = func(_ string, err error) { broken <- err }
	testbed.Corpus(t, env, testbed.Settings(t, "a"))
	testbed.Corpus(t, env, testbed.Settings(t, "b"))
	sessions, _ := supervise(t, env)
	failing, other := <-sessions, <-sessions
	for _, cause := range []error{errors.New("a passing fault"), fmt.Errorf("an object is %w", columnar.ErrDamaged)} {
		failing.end <- cause
		if failing = <-sessions; failing.corpus == other.corpus || other.ctx.Err() != nil {
			t.Fatalf("%v disturbed the other corpus", cause)
		}
	}
	if err := <-broken; !errors.Is(err, columnar.ErrDamaged) || len(broken) > 0 {
		t.Errorf("%v was reported as lasting, with %d more; want only the damage", err, len(broken))
	}
}

func TestAReconnectionRestartsSessionsAndAClosedConnectionEndsTheStage(t *testing.T) {
	t.Parallel()
	env := testbed.Env(t, testbed.Broker(t))
	testbed.Corpus(t, env, testbed.Settings(t, "news"))
	sessions, stopped := supervise(t, env)
	first := <-sessions
	testbed.Must(t, env.Catalog.Conn().ForceReconnect())
	second := <-sessions
	if first.ctx.Err() == nil {
		t.Error("two sessions of one corpus ran at once")
	}
	env.Catalog.Conn().Close()
	if err := <-stopped; !errors.Is(err, nats.ErrConnectionClosed) || second.ctx.Err() == nil {
		t.Errorf("the stage ended with %v, and its session with %v", err, second.ctx.Err())
	}
}

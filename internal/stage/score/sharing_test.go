package score

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"weak"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/aggregate"
	"github.com/fqstream/fqstream/internal/stage/ingest"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// fleet is a broker with some corpora, to which a test adds scorers. Corpus i begins with i+1 documents.
type fleet struct {
	t       *testing.T
	url     string
	env     stage.Env
	corpora []*store.Corpus
}

func newFleet(t *testing.T, corpora int) *fleet {
	t.Parallel()
	f := &fleet{t: t, url: testbed.Broker(t)}
	f.env = testbed.Env(t, f.url)
	for i := range corpora {
		f.corpora = append(f.corpora, testbed.Corpus(t, f.env, testbed.Settings(t, fmt.Sprint("c", i))))
		for range i + 1 {
			f.publish(f.corpora[i], "word")
		}
	}
	f.start(func(ctx context.Context) error { return ingest.Run(ctx, f.env) })
	f.start(func(ctx context.Context) error { return aggregate.Run(ctx, f.env) })
	return f
}

func (f *fleet) publish(corpus *store.Corpus, text string) uint64 {
	seq, err := corpus.Docs.Publish(f.t.Context(), store.NewID(), fmt.Appendf(nil, `{"text": %q}`, text))
	testbed.Must(f.t, err)
	return seq
}

func (f *fleet) start(run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(f.t.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = run(ctx) }) // It fails only when a test closes its connection.
	stop = func() {
		cancel()
		running.Wait()
	}
	f.t.Cleanup(stop)
	return stop
}

type member struct {
	*scorer
	stop func()
}

func (f *fleet) addScorer(copies int) member {
	env, ready := testbed.Env(f.t, f.url), make(chan struct{})
	env.Copies = copies
	s := newScorer(env)
	stop := f.start(func(ctx context.Context) error { return s.run(ctx, func() { close(ready) }) })
	<-ready
	return member{s, stop}
}

// reader returns what the scorer reads a corpus with, or nil if it does not hold it.
func (m member) reader(name string) *store.Reader {
	m.mu.Lock()
	defer m.mu.Unlock()
	if c := m.corpora[name]; c != nil {
		if held := c.use(); held != nil {
			defer held.users.Done()
			return held.Reader
		}
	}
	return nil
}

// settle waits until the scorers hold so many corpora each, and those are the ones for which the status has them active.
func (f *fleet) settle(scorers []member, want ...int) {
	f.t.Helper()
	testbed.Eventually(f.t, fmt.Sprint("the scorers hold ", want), func() bool {
		time.Sleep(100 * time.Millisecond) // A status takes many requests.
		got := make([]int, len(scorers))
		for _, corpus := range f.corpora {
			status, err := corpus.Health.Status(f.t.Context())
			testbed.Must(f.t, err)
			for i, m := range scorers {
				active := slices.ContainsFunc(status.Workers, func(w schema.Worker) bool { return w.ID == m.env.ID && !w.Standby })
				if active != (m.reader(corpus.Name()) != nil) {
					return false
				}
				if active {
					got[i]++
				}
			}
		}
		return slices.Equal(got, want)
	})
}

type anyReply struct {
	schema.Terms
	schema.Failure
}

// ask sends one request to a chosen scorer, and does not try again.
func (f *fleet) ask(m member, corpus, body string) (reply anyReply) {
	f.t.Helper()
	message, err := f.env.Catalog.Conn().Request(passedSubject(m.env.ID, corpus, "terms"), []byte(body), time.Minute)
	testbed.Must(f.t, err)
	testbed.Must(f.t, json.Unmarshal(message.Data, &reply))
	return reply
}

func (f *fleet) expectAnswers(scorers ...member) {
	f.t.Helper()
	for _, m := range scorers {
		for i, corpus := range f.corpora {
			if reply := f.ask(m, corpus.Name(), ""); reply.Error != nil || reply.Header != corpus.Header(uint64(i+1)) {
				f.t.Fatalf("%s is answered with %+v, %v", corpus.Name(), reply.Header, reply.Error)
			}
		}
	}
}

func TestScorersShareTheCorporaOutAndEachAnswersForAll(t *testing.T) {
	f := newFleet(t, 4)
	first := f.addScorer(1)
	f.expectAnswers(first)
	f.settle([]member{first}, 4)
	var readers []weak.Pointer[store.Reader]
	for _, corpus := range f.corpora {
		readers = append(readers, weak.Make(first.reader(corpus.Name())))
	}

	all := []member{first, f.addScorer(1), f.addScorer(1)}
	f.expectAnswers(all...)
	f.settle(all, 2, 1, 1)
	testbed.Eventually(t, "the two corpora that were given up are collected", func() bool {
		runtime.GC() // The scorer's own collection may have come before a job's last step.
		readers = slices.DeleteFunc(readers, func(reader weak.Pointer[store.Reader]) bool { return reader.Value() == nil })
		return len(readers) == 2
	})

	f.expectAnswers(all...)
	for _, m := range all {
		if failure := f.ask(m, "c9", "").Error; failure == nil || failure.Code != schema.CodeNotFound {
			t.Errorf("a misspelt corpus gives %v", failure)
		}
		if failure := f.ask(m, "c0", `{"tpo": 1}`).Error; failure == nil || failure.Code != schema.CodeBadRequest {
			t.Errorf("a misspelt key gives %v", failure)
		}
	}
	const longList = 8000 // Its ranking takes several messages.
	var text strings.Builder
	for i := range longList {
		fmt.Fprintf(&text, "%0100d ", i)
	}
	f.publish(f.corpora[0], text.String())
	for i, m := range all {
		page := f.ask(m, "c0", `{"top": 0}`)
		listed, pages := len(page.Terms.Terms), 1
		for ; page.Cursor != ""; pages++ {
			page = f.ask(all[(i+pages)%len(all)], "c0", fmt.Sprintf(`{"cursor": %q}`, page.Cursor))
			listed += len(page.Terms.Terms)
		}
		if pages < 2 || listed != longList+1 {
			t.Errorf("%d pages list %d terms, and end with the error %v", pages, listed, page.Error)
		}
	}
	if holders := slices.DeleteFunc(all, func(m member) bool { return m.reader("c0") == nil }); len(holders) != 1 {
		t.Errorf("after those queries %d scorers hold the corpus", len(holders))
	}
}

func TestSeveralScorersHoldACorpusIfTheyAreSpareOrAskedTo(t *testing.T) {
	for _, tc := range []struct{ corpora, copies, each int }{{1, 1, 1}, {3, 2, 2}} {
		t.Run(fmt.Sprint(tc.corpora, " corpora"), func(t *testing.T) {
			f := newFleet(t, tc.corpora)
			all := []member{f.addScorer(1), f.addScorer(tc.copies), f.addScorer(1)}
			f.settle(all, tc.each, tc.each, tc.each)
			f.expectAnswers(all...)
		})
	}
}

func TestTheCorporaOfAScorerThatGoesAreAnsweredAtOnceAndThenScored(t *testing.T) {
	for name, end := range map[string]func(member){
		"stopped": func(m member) { m.stop() },
		"killed":  func(m member) { m.env.Catalog.Conn().Close() },
	} {
		t.Run(name, func(t *testing.T) {
			f := newFleet(t, 3)
			all := []member{f.addScorer(1), f.addScorer(1), f.addScorer(1)}
			f.settle(all, 1, 1, 1)
			end(all[0])
			testbed.Eventually(t, "the broker has noticed", func() bool {
				_, err := f.env.Catalog.Conn().Request(passedSubject(all[0].env.ID, "c0", "terms"), nil, time.Second)
				return errors.Is(err, nats.ErrNoResponders)
			})
			f.expectAnswers(all[1:]...)
			for _, corpus := range f.corpora {
				seq := f.publish(corpus, "later")
				testbed.Eventually(t, "the new document is scored", func() bool {
					result, err := corpus.Results.Last(t.Context(), schema.JobTerms)
					return err == nil && result.AsOf == seq
				})
			}
			f.settle(all[1:], 2, 1)
		})
	}
}

func TestAQueryDoesNotWaitForAHolderThatHasGoneSilent(t *testing.T) {
	f := newFleet(t, 1)
	conn, corpus := f.env.Catalog.Conn(), &corpus{Corpus: f.corpora[0]}
	_, err := corpus.Seat(schema.StageScore, 0, "silent").Hold(t.Context())
	testbed.Must(t, err)
	// It answers one call, takes the query, and says no more.
	var once sync.Once
	_, err = conn.Subscribe(corpus.holdersSubject(), func(call *nats.Msg) { once.Do(func() { _ = call.Respond([]byte("silent")) }) })
	testbed.Must(t, err)
	passed, err := conn.SubscribeSync(passedSubject("silent", "*", "*"))
	testbed.Must(t, errors.Join(err, conn.Flush()))
	f.addScorer(1)

	ctx, cancel := context.WithTimeout(t.Context(), 40*time.Second) // The client itself would ask again after 45 s.
	defer cancel()
	stats, err := remote.Ask(ctx, conn, "c0", terms.Stats, schema.Query{})
	if taken, _, _ := passed.Pending(); err != nil || stats.Documents != 1 || taken != 1 {
		t.Errorf("got %+v, %v, after %d queries were passed on", stats, err, taken)
	}
}

func TestNoCorpusIsLeftForAScorerOfTheFirstRelease(t *testing.T) {
	f := newFleet(t, 4)
	presence, err := f.env.Catalog.Presence(schema.Worker{Stage: schema.StageScore, ID: "released"})
	testbed.Must(t, err)
	_, err = presence.Hold(t.Context())
	testbed.Must(t, err)
	f.start(func(ctx context.Context) error {
		return presence.Keep(ctx, func(ctx context.Context) error { <-ctx.Done(); return nil })
	})
	all := []member{f.addScorer(1), f.addScorer(1)}
	f.settle(all, 2, 2)
	status, err := f.corpora[0].Health.Status(t.Context())
	testbed.Must(t, err)
	active := slices.ContainsFunc(status.Workers, func(w schema.Worker) bool { return w.ID == "released" && !w.Standby })
	if counted := all[0].share.IsPresent("released"); counted || !active {
		t.Errorf("it counts for a share: %t, and is listed as active: %t", counted, active)
	}
}

func TestAHandOverInTheMiddleOfAnAppendLeavesNoEventUncovered(t *testing.T) {
	f := newFleet(t, 1)
	c := &query.Corpus{Corpus: f.corpora[0], Alive: t.Context()}
	seat, handOver := context.WithCancel(t.Context())
	defer handOver()
	_, err := c.Conn().Subscribe(schema.Subject("c0", schema.SubjectPredictions), func(*nats.Msg) { handOver() })
	testbed.Must(t, err)
	log := query.Log[int, int]{Subject: schema.SubjectPredictions}
	events := slices.Repeat([][]byte{[]byte("1")}, 1000)
	testbed.Must(t, log.Append(seat, c, nil, events, new(7)))
	if err := log.Append(seat, c, nil, events, new(8)); err == nil {
		t.Error("an append began after the hand-over")
	}
	tail, err := c.Logs[log.Subject].Tail(t.Context())
	testbed.Must(t, err)
	if cursor, err := c.Logs[log.Subject].Cursor(t.Context()); string(cursor) != "7" || len(tail.Uncovered) > 0 {
		t.Errorf("the cursor is %s, %v, with %d events after it", cursor, err, len(tail.Uncovered))
	}
}

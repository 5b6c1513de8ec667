//go:build slow && linux

package faults

import (
	"cmp"
	"context"
	"flag"
	"maps"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

var (
	faultCount = flag.Int("faults", len(faults), "how many faults to inject; each round has every kind once")
	seed       = flag.Uint64("seed", 1, "chooses the edits, and the order, victims and lengths of the faults")
	only       = flag.String("only", "", "inject only the faults whose name has this text")
	logDir     = flag.String("logs", "", "an existing folder in which to keep the processes' logs")
)

const (
	resumeLimit = 15 * time.Second
	streamBytes = 96 << 10
)

// trial is a cluster under traffic.
type trial struct {
	*cluster
	t          *testing.T
	random     *rand.Rand
	corpus     *store.Corpus
	producer   *producer
	subscriber *subscriber
	receiver   *testbed.Receiver
	// answered is the as_of of the last query.
	answered uint64
	// switches holds the as_of of each reindex. The first makes the corpus fold case, the next undoes that, and so on.
	switches []uint64
}

func must[T any](r *trial, attempt func(context.Context) (T, error)) T {
	r.t.Helper()
	result, err := store.Retry(r.t.Context(), r.corpus.Conn(), attempt)
	testbed.Must(r.t, err)
	return result
}

func TestSlowNothingIsLostThroughFaults(t *testing.T) {
	t.Logf("seed %d", *seed)
	order := slices.DeleteFunc(slices.Clone(faults), func(f fault) bool { return !strings.Contains(f.name, *only) })
	if len(order) == 0 {
		t.Fatalf("no fault has %q in its name", *only)
	}
	r := startTrial(t)
	resumed := map[string][]time.Duration{}
	for number := range *faultCount {
		if number%len(order) == 0 {
			r.random.Shuffle(len(order), func(i, j int) { order[i], order[j] = order[j], order[i] })
		}
		f := order[number%len(order)]
		r.linger(time.Second)
		began := time.Now()
		f.inject(r)
		lasted := time.Since(began)
		confirmed, took := r.awaitScores()
		t.Logf("%s fault %d, %s: lasted %.1f s, confirmations resumed in %.1f s and scores in %.1f s, at load %s",
			began.Format("15:04:05.0"), number+1, f.name, lasted.Seconds(), confirmed.Seconds(), took.Seconds(), loadAverage())
		if resumed[f.name] = append(resumed[f.name], took); took > resumeLimit {
			t.Errorf("fault %d: scores should resume within %s", number+1, resumeLimit)
		}
		r.checkCounts()
		r.checkAnswers()
		r.checkMatches()
	}
	log, repeats := r.producer.confirmed()
	t.Logf("%d messages confirmed, %d of them repeats; %d scores heard", len(log), repeats, r.subscriber.heard.Load())
	for _, name := range slices.Sorted(maps.Keys(resumed)) {
		times := slices.Sorted(slices.Values(resumed[name]))
		t.Logf("| %s | %d | %.1f s | %.1f s |", name, len(times), times[len(times)/2].Seconds(), slices.Max(times).Seconds())
	}
}

// loadAverage helps to tell a stall from a busy machine.
func loadAverage() string {
	averages, _ := os.ReadFile("/proc/loadavg") // It is only shown.
	lastMinute, _, _ := strings.Cut(string(averages), " ")
	return lastMinute
}

func startTrial(t *testing.T) *trial {
	r := &trial{t: t, random: rand.New(rand.NewPCG(*seed, 0)), receiver: testbed.NewReceiver(t)}
	r.cluster = startCluster(t, cmp.Or(*logDir, t.TempDir()), r.receiver.Host)
	t.Cleanup(r.dumpIfFailed)
	env, settings := testbed.Env(t, r.url), testbed.Settings(t, "faults")
	settings.Storage = schema.Storage{Replicas: len(r.nodes), MaxBytes: streamBytes}
	testbed.Eventually(t, "the cluster has formed", func() bool {
		var err error
		if r.corpus, _, err = env.Catalog.Create(t.Context(), settings); err != nil {
			t.Log(err)
			time.Sleep(time.Second)
		}
		return err == nil
	})
	r.addMonitor()
	r.subscriber = subscribe(t, testbed.Env(t, r.url).Catalog.Conn(), settings.Name)
	r.producer = &producer{corpus: testbed.Corpus(t, testbed.Env(t, r.url), settings), random: rand.New(rand.NewPCG(*seed, 1))}
	var producing sync.WaitGroup
	producing.Go(func() { r.producer.run(t.Context(), t) })
	t.Cleanup(producing.Wait)
	r.awaitScores()
	return r
}

// dumpIfFailed puts the workers' stacks in their logs, since a stall need not log anything.
func (r *trial) dumpIfFailed() {
	for _, w := range r.workers {
		if r.t.Failed() && w.command != nil && w.command.Process.Signal(syscall.SIGQUIT) == nil {
			_ = w.command.Process.Signal(syscall.SIGCONT) // It has ended unless it was paused.
			<-w.exited
			w.command = nil
		}
	}
}

// awaitScores returns how long it takes until a message first sent after now is confirmed, which
// is up to the brokers, and until the subscriber has a score that includes it.
func (r *trial) awaitScores() (confirmed, scored time.Duration) {
	const patience = 3 * time.Minute // Far past the limit, so that the report has the true time.
	began := time.Now()
	log, _ := r.producer.confirmed()
	for inFlight := uint64(len(log)) + 1; r.subscriber.latest.Load().AsOf <= inFlight; time.Sleep(20 * time.Millisecond) {
		if log, _ = r.producer.confirmed(); uint64(len(log)) <= inFlight {
			confirmed = time.Since(began)
		}
		if time.Since(began) > patience {
			r.t.Fatalf("scores have stayed at %d for %s", r.subscriber.latest.Load().AsOf, patience)
		}
	}
	return confirmed, time.Since(began)
}

// checkCounts compares the last score, a query and the stored tables with recounts of what was confirmed.
func (r *trial) checkCounts() {
	score := r.subscriber.latest.Load()
	testbed.Must(r.t, scoreDiffers(score, r.recount(score.AsOf)))

	log, _ := r.producer.confirmed()
	totals := ask(r, terms.Stats, schema.Query{})
	if least := max(r.answered, score.AsOf, uint64(len(log))); totals.AsOf < least {
		r.t.Fatalf("a query was answered as of %d, after %d was known", totals.AsOf, least)
	}
	r.answered = totals.AsOf

	var texts *store.Texts
	snapshot := must(r, func(ctx context.Context) (*counts.Snapshot, error) {
		reader := store.NewReader(r.corpus)
		snapshot, err := reader.Snapshot(ctx, store.NeedCategories)
		if err == nil {
			texts = reader.Texts(snapshot)
			err = texts.FetchAll(ctx)
		}
		return snapshot, err
	})
	if snapshot.Tally.AsOf < totals.AsOf {
		r.t.Fatalf("the manifest is as of %d, after an answer as of %d", snapshot.Tally.AsOf, totals.AsOf)
	}
	want := r.recount(snapshot.Tally.AsOf)
	if err := cmp.Or(want.Differs(snapshot), want.TextsDiffer(r.t.Context(), snapshot, texts)); err != nil {
		r.t.Fatalf("as of %d: %.2000s", snapshot.Tally.AsOf, err)
	}
}

func (r *trial) recount(asOf uint64) testbed.Tally {
	var log [][]testbed.Edit
	testbed.Eventually(r.t, "the producer has its confirmation", func() bool {
		log, _ = r.producer.confirmed()
		return uint64(len(log)) >= asOf
	})
	log = slices.Clone(log[:asOf])
	for i, at := range r.switches {
		if at <= asOf {
			log[at-1] = append(slices.Clip(log[at-1]), testbed.Edit{Fold: new(i%2 == 0)})
		}
	}
	return testbed.Recount(log)
}

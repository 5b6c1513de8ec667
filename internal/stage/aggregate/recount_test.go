package aggregate

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

var seeds = flag.Int("seeds", 16, "how many seeded histories the central test runs")

// The promise: whatever befalls batches and aggregators, every committed manifest
// holds exactly the counts and texts of one plain pass over the stream up to its as_of.
// A reindex is one more event in that pass, at the as_of of its switch.
func TestCountsEqualARecount(t *testing.T) {
	env := testbed.Env(t, testbed.Broker(t))
	env.Catalog = env.Catalog.WithCache(cache.New(cache.Options{Dir: t.TempDir()})) // Even the smallest segment is mapped.
	reindexes := 0
	for seed := range uint64(*seeds) {
		t.Run(fmt.Sprint("seed=", seed), func(t *testing.T) {
			w := &world{t: t, catalog: env.Catalog, random: rand.New(rand.NewPCG(seed, 0))}
			settings := testbed.Settings(t, fmt.Sprint("c", seed))
			settings.Counting = schema.Counting{Clock: schema.ClockDocument, Dedupe: seed&1 != 0, Phrases: seed&2 != 0, KeepText: seed%5 != 0}
			if w.windowed = seed&4 != 0; w.windowed {
				settings.Counting.FirstWindow = w.randomWindow()
			}
			w.corpus = testbed.Corpus(t, env, settings)
			w.run()
			reindexes += w.reindexes
		})
	}
	t.Logf("%d reindexes came to their switch", reindexes)
}

var errCrash = errors.New("crashed on purpose")

func (a *aggregator) commit(ctx context.Context) error { return a.store(ctx, a.seal(ctx)) }

// world plays producers, ingest workers and a faulty network around real aggregators and a real broker.
type world struct {
	t        *testing.T
	random   *rand.Rand
	catalog  *store.Catalog
	corpus   *store.Corpus
	windowed bool

	messages [][]testbed.Edit
	unsent   []batch.Raw // confirmed, and not yet in any batch
	batches  [][]byte    // every batch made, so that any can come again
	inFlight []int

	counter *batch.Counter
	active  *aggregator
	deposed []*aggregator
	reader  *store.Reader // follows every commit, as a scorer does
	phrases phrases.Table
	// kept is an earlier snapshot's terms, which were then equal to keptSums.
	kept     *counts.Terms
	keptSums map[string]counts.Sums
	asOf     uint64

	// lease is held for the last reindex that was asked for.
	lease     *store.Lease
	reindexes int
}

func (w *world) run() {
	var err error
	w.counter, err = batch.NewCounter(w.corpus.Settings())
	testbed.Must(w.t, err)
	w.reader = store.NewReader(w.corpus)
	w.restart()
	steps := []func(){
		w.publish, w.publish, w.publish, w.publish, w.count, w.count, w.count,
		w.deliver, w.deliver, w.deliver, w.deliver, w.redeliver, w.rescue, w.commit, w.commit, w.commit, w.wakeDeposed,
		w.shelve, w.askToReindex,
	}
	for range 400 {
		steps[w.random.IntN(len(steps))]()
	}
	w.finishReindex()
	w.commitAll()
	testbed.Must(w.t, w.active.writer.Collect(w.t.Context(), 0))
	if w.verify(store.NewReader(w.corpus)); w.asOf != uint64(len(w.messages)) {
		w.t.Fatalf("as_of is %d after %d messages", w.asOf, len(w.messages))
	}
}

func (w *world) restart() {
	var err error
	w.followStore()
	w.active, err = takeOver(w.t.Context(), w.corpus, zerolog.Nop())
	testbed.Must(w.t, err)
	w.active.writer.RebuildDocuments = 3 + w.random.IntN(12)
}

// shelve has the aggregator read its segments from the cache.
func (w *world) shelve() { testbed.Must(w.t, w.active.shelve(w.t.Context(), 0)) }

// randomWindow has either bound, both or neither.
func (w *world) randomWindow() schema.Window {
	return schema.Window{Span: schema.Duration(w.random.IntN(4)) * schema.Duration(6*time.Second), Documents: 4 * w.random.Uint64N(4)}
}

// randomEdit gives times that mostly rise, and texts that often repeat in another order.
func (w *world) randomEdit() testbed.Edit {
	edit := testbed.RandomEdit(w.random, 25)
	if len(w.messages) < 10 || w.random.IntN(6) > 0 {
		edit.Time = int64(1000 + len(w.messages) - w.random.IntN(12))
	}
	if edit.Text != nil && w.random.IntN(4) == 0 {
		edit.Text = &[]string{"w1 w2 w2", "w2 w1 w2", "w1 w1 w2", "w2 w1", "W2 w1", "w2 W1", ""}[w.random.IntN(7)]
	}
	return edit
}

func (w *world) publish() {
	edits := make([]testbed.Edit, w.random.IntN(6))
	for i := range edits {
		edits[i] = w.randomEdit()
	}
	var (
		seq uint64
		err error
	)
	if id := fmt.Sprint(len(w.messages)); w.windowed && w.random.IntN(15) == 0 {
		window := w.randomWindow()
		edits = []testbed.Edit{{Window: &window}}
		seq, err = w.corpus.Docs.PublishControl(w.t.Context(), id, head.Control{Version: 1, WindowSpan: &window.Span, WindowDocuments: &window.Documents})
	} else if w.random.IntN(50) == 0 {
		edits = nil
		seq, err = w.corpus.Counts.AskToCompact(w.t.Context())
	} else {
		seq, err = w.corpus.Docs.Publish(w.t.Context(), id, testbed.Lines(edits))
	}
	testbed.Must(w.t, err)
	w.confirmed(seq, edits)
}

func (w *world) confirmed(seq uint64, edits []testbed.Edit) {
	w.messages = append(w.messages, edits)
	raw, _, err := w.corpus.Docs.Message(w.t.Context(), seq)
	testbed.Must(w.t, err)
	w.unsent = append(w.unsent, raw)
}

// count groups some messages into a batch, as one of several workers would. Some stay to be counted twice.
func (w *world) count() {
	var taken []batch.Raw
	w.unsent = slices.DeleteFunc(w.unsent, func(raw batch.Raw) bool {
		if w.random.IntN(3) == 0 {
			return false
		}
		taken = append(taken, raw)
		return w.random.IntN(8) > 0
	})
	if len(taken) == 0 {
		return
	}
	made := w.counter.Count(taken...)
	if w.random.IntN(10) == 0 {
		made = w.counter.MarkerFor(taken[0].Seq)
	}
	encoded, err := made.Encode()
	testbed.Must(w.t, err)
	w.inFlight, w.batches = append(w.inFlight, len(w.batches)), append(w.batches, encoded)
}

// deliver takes any batch off the network, and sometimes loses it.
func (w *world) deliver() {
	if len(w.inFlight) == 0 {
		return
	}
	at := w.random.IntN(len(w.inFlight))
	if w.random.IntN(10) > 0 {
		testbed.Must(w.t, w.offer(w.active, w.inFlight[at]))
	}
	w.inFlight = slices.Delete(w.inFlight, at, at+1)
}

func (w *world) redeliver() {
	for i := 0; i < 3 && len(w.batches) > 0; i++ {
		testbed.Must(w.t, w.offer(w.active, w.random.IntN(len(w.batches))))
	}
}

func (w *world) offer(to *aggregator, index int) error {
	decoded, err := batch.Decode(w.batches[index])
	testbed.Must(w.t, err)
	return to.offer(w.t.Context(), decoded)
}

func (w *world) rescue() {
	for i := 0; i < 3 && w.active.tables.AsOf() < uint64(len(w.messages)); i++ {
		testbed.Must(w.t, w.active.rescue(w.t.Context()))
	}
}

// commit may crash the aggregator, or let a successor take over and commit, before any of its steps.
func (w *world) commit() {
	ctx, committing := w.t.Context(), w.active
	fate, countdown, wasDeposedAt := w.random.IntN(8), w.random.IntN(7), ""
	committing.writer.BeforeStep = func(step string) error {
		if countdown--; countdown != -1 || fate > 1 {
			return nil
		}
		if fate == 0 {
			return errCrash
		}
		wasDeposedAt = step
		if w.restart(); w.random.IntN(2) == 0 {
			w.rescue()
			testbed.Must(w.t, w.active.commit(ctx)) // It is too new to have a reindex to end.
			testbed.Must(w.t, w.active.writer.Collect(ctx, 0))
			w.verify(w.reader)
		}
		return nil
	}
	checkpoint := committing.seal(ctx)
	if w.random.IntN(2) == 0 { // Counting goes on while a commit is stored.
		w.deliver()
		w.rescue()
	}
	err := committing.store(ctx, checkpoint)
	if err == nil {
		err = committing.writer.Collect(ctx, 0)
	}
	committing.writer.BeforeStep = nil
	if w.followStore(); errors.Is(err, store.ErrReindexed) {
		err = nil
		w.restart()
	}

	switch wasDeposedAt {
	case "":
		if errors.Is(err, errCrash) {
			w.restart()
		} else {
			testbed.Must(w.t, err)
		}
	case "purge", "catalog", "collect":
		testbed.Must(w.t, err)
		w.deposed = append(w.deposed, committing)
	default:
		if !errors.Is(err, store.ErrDeposed) {
			w.t.Fatalf("an aggregator that was deposed before its %s step ended its commit with: %v", wasDeposedAt, err)
		}
	}
	// A scorer may skip any number of commits.
	if w.random.IntN(4) > 0 {
		w.verify(w.reader)
	}
}

// wakeDeposed lets an aggregator that was paused past its lease go on as if nothing had happened.
func (w *world) wakeDeposed() {
	if len(w.deposed) == 0 {
		return
	}
	stale := w.deposed[0]
	w.deposed = w.deposed[1:]
	var err error
	if stale.tables.AsOf() < uint64(len(w.messages)) {
		err = stale.rescue(w.t.Context())
	}
	if err == nil {
		err = stale.commit(w.t.Context())
	}
	if w.followStore(); !errors.Is(err, store.ErrDeposed) && !errors.Is(err, store.ErrReindexed) {
		w.t.Fatalf("a deposed aggregator went on, with the result: %v", err)
	}
	w.verify(w.reader)
}

func (w *world) verify(reader *store.Reader) {
	w.t.Helper()
	snapshot, err := reader.Snapshot(w.t.Context(), store.NeedCategories)
	testbed.Must(w.t, err)
	if snapshot.Tally.AsOf < w.asOf {
		w.t.Fatalf("as_of went back from %d to %d", w.asOf, snapshot.Tally.AsOf)
	}
	w.asOf = snapshot.Tally.AsOf
	counting := w.corpus.Settings().Counting
	want := testbed.RecountAs(counting, w.messages[:w.asOf])
	if err := want.Differs(snapshot); err != nil {
		w.t.Fatalf("as of %d: %v", w.asOf, err)
	}
	if counting.Phrases {
		w.verifyPhrases(snapshot, want.Pairs())
	}
	w.verifyTexts(snapshot, want)
	w.verifyFilters(snapshot, want)
	w.verifyKept(snapshot.Terms)
}

func (w *world) verifyTexts(snapshot *counts.Snapshot, want testbed.Tally) {
	w.t.Helper()
	stored, live := 0, 0
	for _, entry := range snapshot.Texts {
		stored += entry.Rows - entry.Removed
	}
	if w.corpus.Settings().Counting.KeepText {
		testbed.Must(w.t, want.TextsDiffer(w.t.Context(), snapshot, w.reader.Texts(snapshot)))
		live = len(want.Documents)
	}
	if stored != live {
		w.t.Fatalf("as of %d the manifest has %d live texts, and should have %d", w.asOf, stored, live)
	}
}

// verifyKept checks that later commits have left an earlier snapshot's terms alone, though they share its pages and its index.
func (w *world) verifyKept(newest *counts.Terms) {
	w.t.Helper()
	for term, want := range w.keptSums {
		if id, found := w.kept.ID(term); !found || w.kept.Sums(id) != want {
			w.t.Fatalf("as of %d an earlier snapshot has lost the sums of %q", w.asOf, term)
		}
	}
	now := map[string]counts.Sums{}
	for id, sums := range newest.All() {
		term := newest.Name(id).Term
		if found, _ := newest.ID(term); found != id {
			w.t.Fatalf("as of %d the term %q is found at %d, and is at %d", w.asOf, term, found, id)
		}
		now[term] = *sums
	}
	if w.random.IntN(4) == 0 {
		w.kept, w.keptSums = newest, now
	}
}

func (w *world) verifyPhrases(snapshot *counts.Snapshot, want map[string]uint64) {
	w.t.Helper()
	phrases, err := w.phrases.Phrases(snapshot, nil, schema.PhrasesQuery{List: schema.List{Top: new(0)}})
	testbed.Must(w.t, err)
	got := map[string]uint64{}
	for _, phrase := range phrases.Terms {
		if got[phrase.Term] = phrase.Frequency; !strings.EqualFold(phrase.Display, phrase.Term) {
			w.t.Errorf("%q is shown as %q", phrase.Term, phrase.Display)
		}
	}
	if !maps.Equal(got, want) {
		w.t.Fatalf("as of %d the pairs are\n%v\nand should be\n%v", w.asOf, got, want)
	}
}

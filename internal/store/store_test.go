package store_test

import (
	"bytes"
	"errors"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

func newCorpus(t *testing.T) (*store.Corpus, jetstream.ObjectStore) {
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "test"))
	js, err := jetstream.New(corpus.Conn())
	testbed.Must(t, err)
	objects, err := js.ObjectStore(t.Context(), corpus.BucketName())
	testbed.Must(t, err)
	return corpus, objects
}

// writing is an aggregator without its loop.
type writing struct {
	*store.Writer
	t      *testing.T
	corpus *store.Corpus
	tables *head.Tables
}

func claim(t *testing.T, corpus *store.Corpus) writing {
	writer, checkpoint, err := corpus.Counts.Claim(t.Context())
	testbed.Must(t, err)
	tables, err := head.Resume(checkpoint, corpus.Settings().Counting)
	testbed.Must(t, err)
	return writing{writer, t, corpus, tables}
}

// count publishes a message, and returns the checkpoint that includes it.
func (w writing) count(lines string) counts.Checkpoint {
	seq, err := w.corpus.Docs.Publish(w.t.Context(), store.NewID(), []byte(lines))
	counter, counterErr := batch.NewCounter(w.corpus.Settings())
	testbed.Must(w.t, errors.Join(err, counterErr))
	counted := counter.Count(batch.Raw{Seq: seq, Data: []byte(lines)})
	w.tables.Apply(&counted.Messages[0], head.NewDictionary(counted))
	return w.tables.Seal()
}

func (w writing) commit(lines string) { testbed.Must(w.t, w.Commit(w.t.Context(), w.count(lines))) }

func TestARepeatedSwapSucceedsOnce(t *testing.T) {
	corpus, _ := newCorpus(t)
	first, err := corpus.TrySwap(t.Context(), "ours", 0, "value")
	testbed.Must(t, err)
	if again, err := corpus.TrySwap(t.Context(), "ours", 0, "value"); again != first || err != nil {
		t.Errorf("a second copy of the swap gave revision %d and %v, after %d", again, err, first)
	}
	if _, err := corpus.TrySwap(t.Context(), "theirs", 0, "value"); !errors.Is(err, store.ErrConflict) {
		t.Errorf("another writer's swap gave %v", err)
	}
}

func TestObjectsAreThoseOfTheClientLibrary(t *testing.T) {
	corpus, library := newCorpus(t)
	data := make([]byte, 1300<<10)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data[1024<<10:]) // The first two chunks are equal, and both must be kept.
	testbed.Must(t, corpus.PutObject(t.Context(), "ours", data))
	if got, err := library.GetBytes(t.Context(), "ours"); err != nil || !bytes.Equal(got, data) {
		t.Errorf("the library read %d bytes of %d: %v", len(got), len(data), err)
	}
	_, err := library.PutBytes(t.Context(), "theirs", data)
	testbed.Must(t, err)
	if got, err := corpus.GetObject(t.Context(), "theirs"); err != nil || !bytes.Equal(got, data) {
		t.Errorf("the store read %d bytes of %d: %v", len(got), len(data), err)
	}
}

func TestCommitsGoOnWhileGarbageIsCollected(t *testing.T) {
	corpus, _ := newCorpus(t)
	w := claim(t, corpus)
	w.commit(`{"id":"a","text":"oak"}`)
	w.commit(`{"id":"a","text":"elm"}`)
	held, release := make(chan struct{}), make(chan struct{})
	hold := sync.OnceFunc(func() {
		close(held)
		<-release
	})
	w.BeforeStep = func(step string) error {
		if step == "collect" {
			hold()
		}
		return nil
	}
	collected := make(chan error)
	go func() { collected <- w.Collect(t.Context(), 0) }()
	<-held
	w.commit(`{"id":"a","text":"ash"}`)
	close(release)
	testbed.Must(t, errors.Join(<-collected, w.Collect(t.Context(), 0)))
	expectNoGarbage(t, corpus)
}

func TestReplacedObjectsOfBothKindsAreCollected(t *testing.T) {
	const commits = 40
	for _, collector := range []string{"the writer", "its successor"} {
		t.Run(collector, func(t *testing.T) {
			corpus, _ := newCorpus(t)
			w := claim(t, corpus)
			for range commits {
				w.commit(`{"text":"oak"}`)
			}
			if collector == "its successor" {
				w = claim(t, corpus)
			}
			testbed.Must(t, w.Collect(t.Context(), 0))
			if manifest := expectNoGarbage(t, corpus); len(manifest.Segments) >= commits || len(manifest.TermParts) >= commits {
				t.Errorf("some kind was never replaced: %v", manifest.Objects())
			}
		})
	}
}

func expectNoGarbage(t *testing.T, corpus *store.Corpus) store.Manifest {
	t.Helper()
	manifest, err := corpus.Counts.Manifest(t.Context())
	testbed.Must(t, err)
	segments, termParts, err := corpus.ObjectNames(t.Context())
	testbed.Must(t, err)
	sorted := func(names []string) []string { return slices.Sorted(slices.Values(names)) }
	withoutTerms := manifest
	withoutTerms.TermParts = nil
	if !slices.Equal(sorted(segments), sorted(withoutTerms.Objects())) || !slices.Equal(sorted(termParts), sorted(manifest.TermParts)) {
		t.Errorf("the buckets hold %v and %v, and the manifest names %v", segments, termParts, manifest.Objects())
	}
	return manifest
}

func TestDamagedObjectsAreNamedAndNeverServed(t *testing.T) {
	corpus, library := newCorpus(t)
	w := claim(t, corpus)
	for _, word := range []string{"oak", "elm", "ash"} {
		w.commit(`{"id":"` + word + `","text":"` + word + `"}`)
	}
	if report, err := corpus.Counts.Verify(t.Context()); err != nil || !report.OK || report.Documents != 3 {
		t.Fatalf("before the damage, verify gave %+v, %v", report, err)
	}
	manifest, err := corpus.Counts.Manifest(t.Context())
	testbed.Must(t, err)
	flipped, missing := manifest.Segments[0], manifest.Segments[2]
	data, err := library.GetBytes(t.Context(), flipped)
	testbed.Must(t, err)
	data[len(data)/2] ^= 1
	_, err = library.PutBytes(t.Context(), flipped, data)
	testbed.Must(t, errors.Join(err, library.Delete(t.Context(), missing)))

	report, err := corpus.Counts.Verify(t.Context())
	if err != nil || report.OK || len(report.Problems) != 2 || !strings.Contains(report.Problems[0], flipped) || !strings.Contains(report.Problems[1], missing) {
		t.Errorf("verify gave %+v, %v, and should name %s and %s", report, err, flipped, missing)
	}
	if _, err := corpus.Counts.Object(t.Context(), flipped); !errors.Is(err, columnar.ErrDamaged) {
		t.Errorf("a backup would get the flipped segment with %v", err)
	}
	_, err = store.NewReader(corpus).Snapshot(t.Context(), store.NeedDocuments)
	if !errors.Is(err, columnar.ErrDamaged) || !strings.Contains(err.Error(), flipped) && !strings.Contains(err.Error(), missing) {
		t.Errorf("a reader got %v", err)
	}
}

func TestVerifyFindsCountsThatThePostingsContradict(t *testing.T) {
	corpus, _ := newCorpus(t)
	w := claim(t, corpus)
	before := w.count(`{"id":"a","text":"oak oak elm"}`)
	before.TermParts = slices.Clone(before.TermParts)
	after := w.count(`{"id":"b","text":"oak"}`)
	after.TermParts = before.TermParts // The sums miss the second document.
	after.Tally.Tokens++
	after.Texts.Added = append(before.Texts.Added, after.Texts.Added...)
	testbed.Must(t, w.Commit(t.Context(), after))
	report, err := corpus.Counts.Verify(t.Context())
	testbed.Must(t, err)
	if len(report.Problems) != 2 || report.OK ||
		!strings.HasPrefix(report.Problems[0], `term "oak" has frequency 2, 1 documents`) || !strings.Contains(report.Problems[0], "give 3, 2 and") ||
		report.Problems[1] != "the manifest has 5 tokens, and the recount 4" {
		t.Errorf("verify gave %+v", report)
	}
}

func TestStatusMeasuresEachStage(t *testing.T) {
	corpus, _ := newCorpus(t)
	w := claim(t, corpus)
	w.commit(`{"text":"oak"}`)
	testbed.Must(t, corpus.Results.Publish(t.Context(), schema.JobTerms, 1, []byte(`{"as_of":1}`)))
	w.commit(`{"text":"elm"}`)
	for range 3 {
		w.count(`{"text":"ash"}`)
	}
	_, err := corpus.Models.Store(t.Context(), "lsi", "", counts.Tally{AsOf: 2}, []byte("fit"))
	testbed.Must(t, err)
	var status *schema.Status
	testbed.Eventually(t, "every stage has been waited for", func() bool {
		status, err = corpus.Health.Status(t.Context())
		testbed.Must(t, err)
		return !slices.ContainsFunc(status.Lag, func(lag schema.Lag) bool { return lag.Seconds == 0 })
	})
	behind := map[string]uint64{}
	for _, lag := range status.Lag {
		behind[lag.Stage] = lag.Messages
	}
	if !maps.Equal(behind, map[string]uint64{"ingest": 3, "aggregate": 3, "score": 1}) || status.AsOf != 2 || status.Confirmed != 5 ||
		len(status.Workers) != 0 || len(status.Models) != 1 || status.Models[0].ModelAsOf != 2 || status.Storage.WaitingBytes == 0 {
		t.Errorf("the status is %+v", status)
	}
}

func TestTheScoreLagOutlivesCompaction(t *testing.T) {
	corpus, _ := newCorpus(t)
	w := claim(t, corpus)
	w.commit(`{"id":"a","text":"oak"}`)
	waited := func() float64 {
		backlog, err := corpus.Health.Backlog(t.Context())
		testbed.Must(t, err)
		return backlog.Lag[len(backlog.Lag)-1].Seconds
	}
	const before = 0.3
	testbed.Eventually(t, "the commit has waited for a scorer", func() bool { return waited() > before+0.05 })
	w.commit(`{"id":"a","text":"elm"}`)
	testbed.Must(t, w.Collect(t.Context(), 0))
	if after := waited(); after < before {
		t.Errorf("the wait fell to %.3f s when its segment was replaced", after)
	}
}

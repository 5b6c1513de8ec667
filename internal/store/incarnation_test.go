package store_test

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// bareCorpus is a corpus named news, on a broker of its own with no workers.
type bareCorpus struct {
	*store.Corpus
	catalog *store.Catalog
	js      jetstream.JetStream
}

func newBareCorpus(t *testing.T) bareCorpus {
	t.Helper()
	t.Parallel()
	env := testbed.Env(t, testbed.Broker(t))
	js, err := jetstream.New(env.Catalog.Conn())
	testbed.Must(t, err)
	return bareCorpus{testbed.Corpus(t, env, testbed.Settings(t, "news")), env.Catalog, js}
}

// overwrite stores a value as another program would.
func (c bareCorpus) overwrite(t *testing.T, subject, value string) {
	t.Helper()
	_, err := c.js.Publish(t.Context(), subject, []byte(value))
	testbed.Must(t, err)
}

// atOnce runs work on several goroutines, and fails the test on any error.
func atOnce(t *testing.T, count int, work func(i int) error) {
	t.Helper()
	errs := make([]error, count)
	var group sync.WaitGroup
	for i := range count {
		group.Go(func() { errs[i] = work(i) })
	}
	group.Wait()
	testbed.Must(t, errors.Join(errs...))
}

func TestRacingCreatorsMakeOneCorpus(t *testing.T) {
	c, settings := newBareCorpus(t), testbed.Settings(t, "raced")
	incarnations, made := make([]string, 6), make([]bool, 6)
	atOnce(t, len(made), func(i int) error {
		corpus, created, err := c.catalog.Create(t.Context(), settings)
		if err == nil {
			incarnations[i], made[i] = corpus.Settings().Incarnation, created
		}
		return err
	})
	if len(slices.Compact(incarnations)) != 1 || strings.Count(fmt.Sprint(made), "true") != 1 {
		t.Errorf("the incarnations are %q, and these made one: %v", incarnations, made)
	}
	if names, err := c.catalog.Names(t.Context()); err != nil || !slices.Equal(names, []string{"news", "raced"}) {
		t.Errorf("the names are %q, %v", names, err)
	}
}

func TestRacingUpdatesAreAllKept(t *testing.T) {
	c := newBareCorpus(t)
	jobs := slices.Collect(maps.Keys(questions.DefaultJobs))
	atOnce(t, len(jobs), func(i int) error {
		_, err := c.catalog.Update(t.Context(), "news", func(settings *schema.Corpus) error {
			settings.Jobs[jobs[i]] = schema.Job{Off: true}
			return nil
		})
		return err
	})
	after, err := c.catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	for _, name := range jobs {
		if !after.Settings().Jobs[name].Off {
			t.Errorf("the update of the %s job was lost", name)
		}
	}
}

func TestAWrongNameIsExplained(t *testing.T) {
	c := newBareCorpus(t)
	if _, err := c.catalog.Open(t.Context(), "nwes"); !schema.HasCode(err, schema.CodeNotFound) || !strings.Contains(err.Error(), "news") {
		t.Errorf("a misspelt name gives %v", err)
	}
	for _, name := range []string{"", "*", ">", "a.b", "a b", "../a", strings.Repeat("a", 65)} {
		if err := c.catalog.Drop(t.Context(), name); !schema.HasCode(err, schema.CodeBadRequest) {
			t.Errorf("dropping %q gives %v", name, err)
		}
	}
}

func TestDropLeavesNoStream(t *testing.T) {
	c := newBareCorpus(t)
	testbed.Must(t, c.catalog.Drop(t.Context(), "news"))
	streams := c.js.StreamNames(t.Context())
	for name := range streams.Name() {
		if strings.Contains(name, "news") {
			t.Errorf("stream %s is left", name)
		}
	}
	testbed.Must(t, streams.Err())
	if err := c.catalog.Drop(t.Context(), "news"); !schema.HasCode(err, schema.CodeNotFound) {
		t.Errorf("a second drop gives %v", err)
	}
}

func TestAWorkerOfADroppedCorpusCannotTouchItsSuccessor(t *testing.T) {
	stale, ctx := newBareCorpus(t), t.Context()
	writer, _, err := stale.Counts.Claim(ctx)
	testbed.Must(t, err)
	testbed.Must(t, stale.catalog.Drop(ctx, "news"))
	successor, _, err := stale.catalog.Create(ctx, testbed.Settings(t, "news"))
	testbed.Must(t, err)
	_, _, err = successor.Counts.Claim(ctx) // Its manifest now has the revision that the stale writer expects.
	testbed.Must(t, err)
	_, err = successor.Docs.Publish(ctx, "1", []byte(`{"text": "kept"}`))
	testbed.Must(t, err)

	if _, err := stale.Docs.Publish(ctx, "2", []byte(`{"text": "stale"}`)); !schema.HasCode(err, schema.CodeNotFound) {
		t.Errorf("a stale publish gives %v", err)
	}
	for what, err := range map[string]error{
		"commit": writer.Commit(ctx, counts.Checkpoint{Tally: counts.Tally{AsOf: 1}}),
		"purge":  stale.Docs.PurgeCommitted(ctx, store.Manifest{Tally: counts.Tally{AsOf: 1}}),
		"result": stale.Results.Publish(ctx, schema.JobTerms, 1, []byte(`{"as_of": 1}`)),
	} {
		if err == nil {
			t.Errorf("a stale %s succeeded", what)
		}
	}
	manifest, manifestErr := successor.Counts.Manifest(ctx)
	first, last, extentErr := successor.Docs.Extent(ctx)
	if err := errors.Join(manifestErr, extentErr); err != nil || manifest.Tally.AsOf != 0 || first != 1 || last != 1 {
		t.Errorf("the successor is as of %d and holds messages %d to %d, %v", manifest.Tally.AsOf, first, last, err)
	}
}

func TestRefusedSettingsDoNotKeepTheName(t *testing.T) {
	c, settings := newBareCorpus(t), testbed.Settings(t, "huge")
	settings.Storage.MaxBytes = 1 << 60
	if _, _, err := c.catalog.Create(t.Context(), settings); err == nil || !strings.Contains(err.Error(), "--max-bytes") {
		t.Fatalf("a corpus larger than the broker gives %v", err)
	}
	if _, created, err := c.catalog.Create(t.Context(), testbed.Settings(t, "huge")); err != nil || !created {
		t.Errorf("a second try gives %t, %v", created, err)
	}
}

func TestALowerLimitDeletesNoConfirmedMessage(t *testing.T) {
	c := newBareCorpus(t)
	_, err := c.Docs.Publish(t.Context(), "1", make([]byte, 5000))
	testbed.Must(t, err)
	_, err = c.catalog.Update(t.Context(), "news", func(settings *schema.Corpus) error {
		settings.Storage.MaxBytes = 1000
		return nil
	})
	if _, found, _ := c.Docs.Message(t.Context(), 1); err == nil || !found {
		t.Errorf("the update gave %v, and the message is there: %t", err, found)
	}
}

func TestLaterFormatsAreRefused(t *testing.T) {
	c := newBareCorpus(t)
	for manifest, want := range map[string]error{
		`{"version": 1, "a_later_key": true}`:         nil,
		`{"version": 99, "tally": "another shape"}`:   columnar.ErrTooNew,
		`{"version": 1, "features": ["not-our-own"]}`: columnar.ErrTooNew,
		`{"version": 1, "tally": `:                    columnar.ErrDamaged,
	} {
		c.overwrite(t, "fq.news.manifest", manifest)
		if _, _, err := c.Counts.Claim(t.Context()); !errors.Is(err, want) {
			t.Errorf("the manifest %s gives %v, want %v", manifest, err, want)
		}
	}
	c.overwrite(t, "fq._corpora.later", `{"version": 99}`)
	if _, _, err := c.catalog.Create(t.Context(), testbed.Settings(t, "later")); !errors.Is(err, columnar.ErrTooNew) {
		t.Errorf("later settings give %v", err)
	}
}

package backup

import (
	"bytes"
	"context"
	"errors"
	"io"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/aggregate"
	"github.com/fqstream/fqstream/internal/stage/ingest"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// fixture is a corpus that is being counted, and the log of what it was fed.
type fixture struct {
	t       *testing.T
	url     string
	catalog *store.Catalog
	js      jetstream.JetStream
	corpus  *store.Corpus
	random  *rand.Rand
	log     [][]testbed.Edit
}

func newFixture(t *testing.T) *fixture {
	t.Parallel()
	url := testbed.Broker(t)
	env := testbed.Env(t, url)
	js, err := jetstream.New(env.Catalog.Conn())
	testbed.Must(t, err)
	f := &fixture{t: t, url: url, catalog: env.Catalog, js: js, corpus: testbed.Corpus(t, env, testbed.Settings(t, "source")), random: rand.New(rand.NewPCG(1, 2))}
	var stages sync.WaitGroup
	for _, run := range []func(context.Context, stage.Env) error{ingest.Run, aggregate.Run} {
		stages.Go(func() { _ = run(t.Context(), env) }) // A stage that fails shows as counts that never come.
	}
	t.Cleanup(stages.Wait)
	f.feed(f.corpus)
	return f
}

// feed sends edits that replace most of the documents, and waits until they are counted.
func (f *fixture) feed(corpus *store.Corpus) store.Manifest {
	var message []testbed.Edit
	for range 60 {
		message = append(message, testbed.RandomEdit(f.random, 20))
	}
	seq, err := corpus.Docs.Publish(f.t.Context(), store.NewID(), testbed.Lines(message))
	if f.log = append(f.log, message); err != nil || seq != uint64(len(f.log)) {
		f.t.Fatalf("message %d got sequence %d: %v", len(f.log), seq, err)
	}
	manifest, err := corpus.Counts.Committed(f.t.Context(), seq)
	testbed.Must(f.t, err)
	return manifest
}

func (f *fixture) backup() []byte {
	var file bytes.Buffer
	_, err := Write(f.t.Context(), f.corpus, &file)
	testbed.Must(f.t, err)
	return file.Bytes()
}

func (f *fixture) restore(name string, in io.Reader) (*store.Corpus, error) {
	file, err := Open(in)
	if err != nil {
		return nil, err
	}
	file.Settings.Name = name
	return file.Restore(f.t.Context(), f.catalog)
}

func (f *fixture) expectCounts(corpus *store.Corpus) {
	f.t.Helper()
	snapshot, err := store.NewReader(corpus).Snapshot(f.t.Context(), store.NeedCategories)
	testbed.Must(f.t, err)
	testbed.Must(f.t, testbed.Recount(f.log).Differs(snapshot))
}

func (f *fixture) expectNoTraceOf(name string) {
	f.t.Helper()
	names, err := f.catalog.Names(f.t.Context())
	if testbed.Must(f.t, err); slices.Contains(names, name) {
		f.t.Errorf("the catalog lists %s", name)
	}
	for stream := range f.js.StreamNames(f.t.Context()).Name() {
		if strings.Contains(stream, "_"+name+"_") {
			f.t.Errorf("stream %s is left", stream)
		}
	}
}

func TestARestoredCorpusGoesOnFromItsBackup(t *testing.T) {
	f := newFixture(t)
	f.feed(f.corpus)
	file := f.backup()
	restored, err := f.restore("copy", bytes.NewReader(file))
	testbed.Must(t, err)
	f.expectCounts(restored)
	if restored.Settings().Incarnation == f.corpus.Settings().Incarnation {
		t.Error("the copy has the incarnation of its source")
	}
	f.feed(restored)
	if _, err := f.restore("copy", bytes.NewReader(file)); err == nil || !strings.Contains(err.Error(), "exists") {
		t.Errorf("restoring over a corpus gave %v", err)
	}
	f.expectCounts(restored)
}

type writerFunc func([]byte) (int, error)

func (w writerFunc) Write(data []byte) (int, error) { return w(data) }

func TestABackupOutlastsCompaction(t *testing.T) {
	f := newFixture(t)
	old := f.feed(f.corpus)
	objects, err := f.js.ObjectStore(t.Context(), "FQ_source_"+f.corpus.Settings().Incarnation+"_SEGMENTS")
	testbed.Must(t, err)
	// The backup has chosen its commit by its first write. The corpus then moves on, and the grace period ends.
	overtake := sync.OnceFunc(func() {
		now, last := f.feed(f.corpus), old.Segments[len(old.Segments)-1]
		if slices.Contains(now.Objects(), last) {
			t.Fatalf("the edits did not retire %s", last)
		}
		testbed.Must(t, objects.Delete(t.Context(), last))
	})
	var file bytes.Buffer
	_, err = Write(t.Context(), f.corpus, writerFunc(func(data []byte) (int, error) {
		overtake()
		return file.Write(data)
	}))
	testbed.Must(t, err)
	restored, err := f.restore("copy", &file)
	testbed.Must(t, err)
	f.expectCounts(restored)
}

func readAll(data []byte) error {
	file, err := Open(bytes.NewReader(data))
	if err == nil {
		_, err = file.contents(func(string, []byte) error { return nil })
	}
	return err
}

func TestEveryDamageIsRefused(t *testing.T) {
	f := newFixture(t)
	file := f.backup()
	testbed.Must(t, readAll(file))
	refused := func(data []byte) bool {
		err := readAll(data)
		return errors.Is(err, columnar.ErrDamaged) || errors.Is(err, ErrNotBackup)
	}
	for at := range file {
		flipped := bytes.Clone(file)
		if flipped[at] ^= 1 << (at % 8); !refused(flipped) || !refused(file[:at]) {
			t.Fatalf("a flip or a cut at byte %d of %d was not refused as damage", at, len(file))
		}
	}
	if _, err := f.restore("copy", bytes.NewReader(append(file, '\n'))); !errors.Is(err, columnar.ErrDamaged) {
		t.Errorf("a byte after the end gave %v", err)
	}
	f.expectNoTraceOf("copy")
}

func TestALaterFormatIsRefused(t *testing.T) {
	var file bytes.Buffer
	frames := &frameWriter{out: &file}
	_, _ = io.WriteString(frames, magic)
	testbed.Must(t, frames.frame(frame{kind: kindHeader, body: []byte(`{"version":2}`)}))
	if _, err := Open(&file); !errors.Is(err, columnar.ErrTooNew) {
		t.Errorf("it gave %v", err)
	}
}

func TestARestoreUnderWayIsNeitherServedNorDisturbed(t *testing.T) {
	f := newFixture(t)
	file := f.backup()
	reader, writer := io.Pipe()
	done := make(chan error, 1)
	go func() {
		_, err := f.restore("copy", reader)
		done <- err
	}()
	_, err := writer.Write(file[:len(file)-1])
	testbed.Must(t, err)
	if _, err := f.catalog.Open(t.Context(), "copy"); !schema.HasCode(err, schema.CodeNotFound) {
		t.Errorf("opening it gave %v", err)
	}
	if _, _, err := f.catalog.Create(t.Context(), testbed.Settings(t, "copy")); err == nil || !strings.Contains(err.Error(), "being restored") {
		t.Errorf("creating it gave %v", err)
	}
	_, err = writer.Write(file[len(file)-1:])
	testbed.Must(t, errors.Join(err, writer.Close(), <-done))
	restored, err := f.catalog.Open(t.Context(), "copy")
	testbed.Must(t, err)
	f.expectCounts(restored)
}

func TestAKilledRestoreBlocksNothing(t *testing.T) {
	f := newFixture(t)
	data := f.backup()
	doomed := testbed.Env(t, f.url).Catalog
	reader, writer := io.Pipe()
	go func() {
		_, _ = writer.Write(data[:len(data)-1]) // A pipe's write fails only if it is closed.
		doomed.Conn().Close()                   // So it can clean nothing up.
		writer.CloseWithError(errors.New("killed"))
	}()
	file, err := Open(reader)
	testbed.Must(t, err)
	file.Settings.Name = "copy"
	if _, err := file.Restore(t.Context(), doomed); err == nil {
		t.Fatal("the restore survived")
	}
	var restored *store.Corpus
	testbed.Eventually(t, "the dead restore's lease has lapsed", func() bool {
		if restored, err = f.restore("copy", bytes.NewReader(data)); err != nil && !strings.Contains(err.Error(), "being restored") {
			t.Fatal(err)
		}
		return err == nil
	})
	f.expectCounts(restored)
	testbed.Must(t, f.catalog.Drop(t.Context(), "copy"))
	f.expectNoTraceOf("copy")
}

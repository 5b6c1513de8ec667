package store_test

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// holders returns the streams, by the ends of their names, that have these bytes in some file.
func (f *folder) holders(wanted []byte) (streams []string) {
	testbed.Must(f.t, filepath.WalkDir(f.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		data, err := os.ReadFile(path)
		if stream := filepath.Dir(filepath.Dir(path)); bytes.Contains(data, wanted) {
			streams = append(streams, stream[strings.LastIndex(stream, "_")+1:])
		}
		return err
	}))
	return slices.Compact(streams)
}

func TestCompactTakesRemovedTextOutOfTheBrokersFiles(t *testing.T) {
	f := &folder{t: t, dir: t.TempDir()}
	f.open()
	f.serve()
	corpus := testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
	send := func(lines string) store.Manifest {
		seq, err := corpus.Docs.Publish(t.Context(), store.NewID(), []byte(lines))
		testbed.Must(t, err)
		manifest, err := corpus.Counts.Committed(t.Context(), seq)
		testbed.Must(t, err)
		return manifest
	}
	// One removal in ten is too few for a rewrite to come by itself.
	secret := "the code is " + rand.Text()
	lines := fmt.Sprintf(`{"id":"secret","text":%q}`, secret)
	for i := range 9 {
		lines += fmt.Sprintf("\n"+`{"id":%d,"text":"kept %[1]d"}`, i)
	}
	compressed, err := corpus.Counts.Object(t.Context(), send(lines).Texts[0].Name)
	testbed.Must(t, err)
	if send(`{"id":"secret","delete":true}`).RemovedSince == 0 {
		t.Error("the manifest does not date the removal")
	}
	f.close()
	if preview, text := f.holders([]byte(secret)), f.holders(compressed); !slices.Contains(preview, "SEGMENTS") || len(text) == 0 {
		t.Fatalf("before compacting, the preview is in %v and the text in %v", preview, text)
	}

	f.open()
	f.serve()
	corpus = testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
	_, err = corpus.Docs.Publish(t.Context(), store.NewID(), fmt.Appendf(nil, `{"id":"again","text":%q}`+"\n"+`{"id":"again","delete":true}`, secret))
	testbed.Must(t, err)
	manifest, err := corpus.Counts.Compact(t.Context())
	if testbed.Must(t, err); manifest.RemovedSince != 0 || len(manifest.Texts) != 1 || manifest.Texts[0].Rows != 9 {
		t.Errorf("after compacting, the manifest is %+v", manifest)
	}
	kept, err := remote.Ask(t.Context(), corpus.Conn(), "news", documents.Get, schema.GetQuery{ID: "8"})
	if testbed.Must(t, err); *kept.Text != "kept 8" {
		t.Errorf("a live document has become %q", *kept.Text)
	}
	f.close()
	if left := slices.Concat(f.holders([]byte(secret)), f.holders(compressed)); len(left) > 0 {
		t.Errorf("the removed text is still in %v", left)
	}
}

func TestTextsAreMergedAndFreedAsCommitsGoOn(t *testing.T) {
	corpus, _ := newCorpus(t)
	w := claim(t, corpus)
	for i := range 40 {
		w.commit(fmt.Sprintf(`{"id":%d,"text":"version %d"}`, i%20, i))
	}
	manifest, err := corpus.Counts.Manifest(t.Context())
	testbed.Must(t, err)
	rows := 0
	for _, entry := range manifest.Texts {
		rows += entry.Rows
	}
	if len(manifest.Texts) > 10 || rows >= 30 {
		t.Errorf("20 live texts are in %d objects of %d rows", len(manifest.Texts), rows)
	}
	live := 0
	for _, name := range manifest.Segments {
		live += manifest.Described[name].Rows - manifest.Described[name].Removals
	}
	if live != 20 {
		t.Errorf("the segments are described as %+v", manifest.Described)
	}
}

// expectLostText checks that verify tells of a lost text until a repair has, and that the counts stay.
func expectLostText(t *testing.T, catalog *store.Catalog, corpus *store.Corpus) {
	t.Helper()
	report, err := corpus.Counts.Verify(t.Context())
	if testbed.Must(t, err); report.OK || !slices.Contains(report.Problems, "the text of 1 of its documents is lost") {
		t.Errorf("verify gave %+v", report)
	}
	for _, want := range []uint64{1, 0} {
		repair, err := catalog.Repair(t.Context(), corpus.Name(), nil)
		if testbed.Must(t, err); repair.LostTexts != want || repair.Documents != 2 {
			t.Errorf("repair gave %+v, and should tell of %d lost texts", repair, want)
		}
	}
	if report, err = corpus.Counts.Verify(t.Context()); err != nil || !report.OK {
		t.Errorf("after the repair, verify gave %+v and %v", report, err)
	}
}

func TestALostTextObjectIsReportedAndCostsNoCounts(t *testing.T) {
	f := &folder{t: t, dir: t.TempDir()}
	f.open()
	defer f.close()
	corpus := testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
	w := claim(t, corpus)
	w.commit(`{"id":"a","text":"oak"}`)
	w.commit(`{"id":"b","text":"elm"}`)
	manifest, err := corpus.Counts.Manifest(t.Context())
	testbed.Must(t, errors.Join(err, corpus.RemoveObject(t.Context(), manifest.Texts[0].Name)))
	if _, _, err := corpus.Counts.Claim(t.Context()); !errors.Is(err, columnar.ErrDamaged) {
		t.Errorf("an aggregator took over with the result %v", err)
	}
	expectLostText(t, f.env.Catalog, corpus)

	f.serve()
	lost, lostErr := remote.Ask(t.Context(), corpus.Conn(), "news", documents.Get, schema.GetQuery{ID: "a"})
	kept, err := remote.Ask(t.Context(), corpus.Conn(), "news", documents.Get, schema.GetQuery{ID: "b"})
	if testbed.Must(t, errors.Join(lostErr, err)); lost.Text != nil || !strings.Contains(lost.Reason, "lost") || *kept.Text != "elm" {
		t.Errorf("the documents are %+v and %+v", lost, kept)
	}
}

func TestAMessageThatVanishesBeforeItsTextIsStoredIsReported(t *testing.T) {
	env := testbed.Env(t, testbed.Broker(t))
	corpus := testbed.Corpus(t, env, testbed.Settings(t, "news"))
	w := claim(t, corpus)
	w.commit(`{"id":"a","text":"oak"}`)
	checkpoint := w.count(`{"id":"b","text":"elm"}`)
	testbed.Must(t, corpus.Docs.PurgeCommitted(t.Context(), store.Manifest{Tally: checkpoint.Tally}))
	testbed.Must(t, w.Commit(t.Context(), checkpoint))
	expectLostText(t, env.Catalog, corpus)
}

func TestTextSurvivesTheFirstReleasesChangeOfSettings(t *testing.T) {
	env := testbed.Env(t, testbed.Broker(t))
	for name, keeps := range map[string]bool{"texts": true, "counts": false} {
		settings := testbed.Settings(t, name)
		settings.Counting.KeepText = keeps
		if version := testbed.Corpus(t, env, settings).Settings().Analyzer.Version; version <= 1 {
			t.Errorf("the first release's workers would serve analyzer version %d", version)
		}
		testbed.Must(t, env.Catalog.DropKeepText(t.Context(), name))
		corpus, err := env.Catalog.Open(t.Context(), name)
		testbed.Must(t, err)
		if got := corpus.Settings(); got.Counting.KeepText != keeps || len(got.Jobs) != len(settings.Jobs) {
			t.Errorf("%s: keep_text is %v, and the jobs are %v", name, got.Counting.KeepText, got.Jobs)
		}
	}
}

func TestACompactionThatFailsIsGivenUp(t *testing.T) {
	ctx := t.Context()
	corpus := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news"))
	asked, err := corpus.Counts.AskToCompact(ctx)
	testbed.Must(t, err)
	writer, checkpoint, err := corpus.Counts.Claim(ctx)
	testbed.Must(t, err)
	tables, err := head.Resume(checkpoint, corpus.Settings().Counting)
	testbed.Must(t, errors.Join(err, tables.ApplyControl(asked, []byte(`{"version":1,"compact":true}`))))
	noRoom := errors.New("no room")
	writer.BeforeStep = func(step string) error {
		if step == "pad" {
			return noRoom
		}
		return nil
	}
	testbed.Must(t, writer.Commit(ctx, tables.Seal()))
	if err := writer.Commit(ctx, tables.Seal()); !errors.Is(err, noRoom) {
		t.Fatalf("the commit that begins the work gave %v", err)
	}
	_, _, claimErr := corpus.Counts.Claim(ctx)
	manifest, err := corpus.Counts.Manifest(ctx)
	if err != nil || claimErr != nil || manifest.Tally.AsOf != asked || manifest.Compacting != 0 {
		t.Errorf("the successor has %+v, %v and %v", manifest, err, claimErr)
	}
}

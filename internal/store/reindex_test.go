package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/backup"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// reindexing is a reindex of six documents, to fold their case, whose writer does two in each commit and commits only when told.
type reindexing struct {
	writing
	catalog *store.Catalog
	stop    context.CancelFunc
	ended   chan error
}

func beginReindex(t *testing.T, settings schema.Corpus, lines ...string) *reindexing {
	t.Parallel()
	env := testbed.Env(t, testbed.Broker(t))
	r := &reindexing{writing: claim(t, testbed.Corpus(t, env, settings)), catalog: env.Catalog, ended: make(chan error, 1)}
	for i := len(lines); i < 6; i++ {
		lines = append(lines, fmt.Sprintf(`{"id":%d,"text":"Oak oak"}`, i))
	}
	r.commit(strings.Join(lines, "\n"))
	r.RebuildDocuments = 2
	ctx, stop := context.WithCancel(t.Context())
	r.stop = stop
	go func() {
		_, err := r.corpus.Reindex(ctx, testbed.Folding(true), nil)
		r.ended <- err
	}()
	testbed.Eventually(t, "the request is confirmed", r.takeControls)
	r.step()
	return r
}

// takeControls applies the control records that wait, and reports whether there were any.
func (r *reindexing) takeControls() (took bool) {
	for ; ; took = true {
		raw, found, err := r.corpus.Docs.Message(r.t.Context(), r.tables.AsOf()+1)
		if testbed.Must(r.t, err); !found {
			return took
		}
		testbed.Must(r.t, r.tables.ApplyControl(raw.Seq, raw.Data))
	}
}

func (r *reindexing) step() store.Manifest {
	r.takeControls()
	testbed.Must(r.t, r.Commit(r.t.Context(), r.tables.Seal()))
	manifest, err := r.corpus.Counts.Manifest(r.t.Context())
	testbed.Must(r.t, err)
	return manifest
}

func (r *reindexing) finish() {
	for !r.Reindexed() {
		r.step()
	}
	testbed.Must(r.t, <-r.ended)
}

// expect opens a corpus, and checks that it is sound, that its counts and settings are of one analyzer, and that it stores nothing else.
func (r *reindexing) expect(name string, folded bool) {
	r.t.Helper()
	ctx := r.t.Context()
	corpus, err := r.catalog.Open(ctx, name)
	testbed.Must(r.t, err)
	snapshot, err := store.NewReader(corpus).Snapshot(ctx, store.NeedTerms)
	testbed.Must(r.t, err)
	if _, capital := snapshot.Terms.ID("Oak"); capital == folded || (corpus.Settings().Analyzer.Tokenizer == schema.TokenizerUnicode) != folded {
		r.t.Errorf("corpus %s has the analyzer %+v, and it is %t that it has a term with a capital", name, corpus.Settings().Analyzer, capital)
	}
	report, verifyErr := corpus.Counts.Verify(ctx)
	segments, termParts, err := corpus.ObjectNames(ctx)
	if testbed.Must(r.t, errors.Join(verifyErr, err)); !report.OK || report.Objects != len(segments)+len(termParts) {
		r.t.Errorf("corpus %s stores %v and %v, and verify gives %+v", name, segments, termParts, report)
	}
}

// copyTo restores a backup that is made with the handle from before the reindex.
func (r *reindexing) copyTo(name string) {
	var data bytes.Buffer
	_, err := backup.Write(r.t.Context(), r.corpus, &data)
	testbed.Must(r.t, err)
	file, err := backup.Open(&data)
	testbed.Must(r.t, err)
	file.Settings.Name = name
	_, err = file.Restore(r.t.Context(), r.catalog)
	testbed.Must(r.t, err)
}

func TestBackupVerifyAndRepairWorkThroughAReindex(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	if under := r.step().Reindexing; under.Documents != 2 || len(under.Segments) != 1 {
		t.Fatalf("after one slice, the reindex is %+v", under)
	}
	r.copyTo("during")
	r.expect("during", false)
	report, verifyErr := r.corpus.Counts.Verify(t.Context())
	repair, err := r.catalog.Repair(t.Context(), "news", nil)
	if testbed.Must(t, errors.Join(verifyErr, err)); !report.OK || len(repair.Actions) > 0 {
		t.Errorf("during a reindex, verify gave %+v and repair %+v", report, repair)
	}
	r.finish()
	r.expect("news", true)
	r.copyTo("after")
	r.expect("after", true)
}

func TestACompactionTakesRemovedDocumentsOutOfAReindexToo(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	r.RebuildDocuments = 5 // With one of five removed, nothing but a compaction rewrites a segment.
	r.step()
	r.RebuildDocuments = 1
	r.commit(`{"id":0,"delete":true}` + strings.Repeat("\n"+`{"text":"elm"}`, 5))
	asked, err := r.corpus.Counts.AskToCompact(t.Context())
	testbed.Must(t, err)
	for r.step().Compacted < asked {
		if r.Reindexed() {
			t.Fatal("the reindex ended before the compaction")
		}
	}
	r.finish()
	r.expect("news", true)
	corpus, err := r.catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	snapshot, err := store.NewReader(corpus).Snapshot(t.Context(), store.NeedDocuments)
	testbed.Must(t, err)
	rows := 0
	for _, segment := range snapshot.Documents.Segments() {
		rows += segment.Len()
	}
	if rows != 10 {
		t.Errorf("the new counts hold %d rows for 10 documents", rows)
	}
}

func TestASecondReindexIsRefused(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	if _, err := r.corpus.Reindex(t.Context(), schema.Reindex{}, nil); !errors.Is(err, store.ErrReindexing) {
		t.Errorf("the second gave %v", err)
	}
	r.finish()
	r.expect("news", true)
}

func TestAStoppedReindexIsGivenUpAndSwept(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	r.step()
	r.stop()
	if err := <-r.ended; !errors.Is(err, context.Canceled) || r.step().Reindexing != nil || r.Unfinished() {
		t.Fatalf("it ended with %v, and its writer goes on", err)
	}
	testbed.Must(t, r.Collect(t.Context(), 0))
	r.expect("news", false)
}

func TestASuccessorSweepsAReindexAndIsAskedAgain(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	r.step()
	r.writing = claim(t, r.corpus)
	testbed.Must(t, r.Collect(t.Context(), 0))
	r.expect("news", false)
	r.finish()
	r.expect("news", true)
}

func TestADeadReindexBlocksOnlyUntilItsLeaseExpires(t *testing.T) {
	t.Parallel()
	f := &folder{t: t, dir: t.TempDir()}
	f.open()
	f.serve()
	defer f.close()
	corpus := testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
	_, err := corpus.Lease("reindex", "killed").Hold(t.Context())
	testbed.Must(t, err)
	_, err = corpus.Reindex(t.Context(), schema.Reindex{}, nil)
	testbed.Must(t, err)
}

func TestTheCatalogFollowsASwitchWhoseWriterDied(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	crash := errors.New("crashed on purpose")
	r.BeforeStep = func(step string) error {
		if r.Reindexed() {
			return crash
		}
		return nil
	}
	for !r.Reindexed() {
		r.takeControls()
		if err := r.Commit(t.Context(), r.tables.Seal()); r.Reindexed() != errors.Is(err, crash) {
			t.Fatal(err)
		}
	}
	testbed.Must(t, <-r.ended)
	corpus, err := r.catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	testbed.Must(t, claim(t, corpus).Collect(t.Context(), 0))
	r.expect("news", true)
}

func TestADocumentThatTheNewAnalyzerRefusesEndsTheReindexAlone(t *testing.T) {
	settings := testbed.Settings(t, "news")
	settings.Limits.Tokens = 3
	r := beginReindex(t, settings, `{"id":"long","text":"one-two-three-four"}`)
	r.step()
	if err := <-r.ended; err == nil || !strings.Contains(err.Error(), `refuses document "long", since the text has more than the limit of 3 words`) {
		t.Errorf("it ended with %v", err)
	}
	r.commit(`{"id":"long","delete":true}`)
	testbed.Must(t, r.Collect(t.Context(), 0))
	r.expect("news", false)
}

func TestAReindexNamesADocumentWhoseTextIsLost(t *testing.T) {
	r := beginReindex(t, testbed.Settings(t, "news"))
	checkpoint := r.count(`{"id":"lost","text":"elm"}`)
	testbed.Must(t, r.corpus.Docs.PurgeCommitted(t.Context(), store.Manifest{Tally: checkpoint.Tally}))
	testbed.Must(t, r.Commit(t.Context(), checkpoint))
	for r.Unfinished() {
		r.step()
	}
	if err := <-r.ended; err == nil || !strings.Contains(err.Error(), `the text of document "lost" is lost: feed it again or delete it`) {
		t.Errorf("it ended with %v", err)
	}
}

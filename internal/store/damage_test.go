package store_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/stage"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// folder is a small store with the corpora "news" and "other", and what was confirmed for "news".
type folder struct {
	t           *testing.T
	dir         string
	log         [][]testbed.Edit
	incarnation string
	// salvaged says that the count of rejected lines was lost with the manifest.
	salvaged bool

	// These are set while it is open.
	broker *broker.Embedded
	env    stage.Env
	stages *embedded.Stages
}

// newFolder commits several messages, changes a setting, and leaves this many more messages uncounted.
func newFolder(t *testing.T, uncounted int) *folder {
	f := &folder{t: t, dir: t.TempDir()}
	f.open()
	f.serve()
	defer f.close()
	testbed.Corpus(t, f.env, testbed.Settings(t, "other"))
	corpus := testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
	f.incarnation = corpus.Settings().Incarnation
	for range 4 {
		testbed.Must(t, f.send(corpus))
		_, err := corpus.Counts.CaughtUp(t.Context())
		testbed.Must(t, err)
	}
	_, err := f.env.Catalog.Update(t.Context(), "news", func(settings *schema.Corpus) error {
		settings.Model.MinDF = 7
		return nil
	})
	testbed.Must(t, errors.Join(err, f.stages.Stop(stage.ErrBrokerStopping)))
	for range uncounted {
		testbed.Must(t, f.send(corpus))
	}
	return f
}

func (f *folder) send(corpus *store.Corpus) error {
	random, edits := rand.New(rand.NewPCG(1, uint64(len(f.log)))), make([]testbed.Edit, 10)
	for i := range edits {
		edits[i] = testbed.RandomEdit(random, 200)
	}
	id := store.NewID()
	_, err := store.Retry(f.t.Context(), corpus.Conn(), func(ctx context.Context) (uint64, error) { return corpus.Docs.Publish(ctx, id, testbed.Lines(edits)) })
	if err == nil {
		f.log = append(f.log, edits)
	}
	return err
}

func (f *folder) copy(t *testing.T) *folder {
	copied := &folder{t: t, dir: t.TempDir(), log: slices.Clone(f.log), incarnation: f.incarnation}
	testbed.Must(t, os.CopyFS(copied.dir, os.DirFS(f.dir)))
	return copied
}

func (f *folder) open() {
	var err error
	f.broker, err = broker.Start(broker.Options{Dir: f.dir, Listen: "127.0.0.1:0", Log: zerolog.Nop()})
	testbed.Must(f.t, err)
	f.env = testbed.Env(f.t, "nats://"+f.broker.Address)
	f.env.Unattended = func() bool { return true }
}

func (f *folder) serve() {
	var err error
	f.stages, err = embedded.StartStages(f.env)
	testbed.Must(f.t, err)
}

func (f *folder) close() {
	if f.stages != nil {
		_ = f.stages.Stop(stage.ErrBrokerStopping)
	}
	f.env.Catalog.Conn().Close()
	f.broker.Close()
	f.stages = nil
}

func (f *folder) files(pattern string) []string {
	paths, err := filepath.Glob(filepath.Join(f.dir, "jetstream", "*", "streams", pattern))
	if err != nil || len(paths) == 0 {
		f.t.Fatalf("no file is like %s: %v", pattern, err)
	}
	return paths
}

func (f *folder) empty(stream string) {
	for _, path := range f.files(stream + "/msgs/*.blk") {
		testbed.Must(f.t, os.Truncate(path, 0))
	}
}

// stream returns a stream of "news" itself, as the broker has it.
func (f *folder) stream(prefix, role string) (jetstream.Stream, error) {
	js, err := jetstream.New(f.env.Catalog.Conn())
	testbed.Must(f.t, err)
	return js.Stream(f.t.Context(), prefix+"FQ_news_"+f.incarnation+"_"+role)
}

// storedMessages returns the sequences of what the segments and the term parts are made of.
func (f *folder) storedMessages() (held []string) {
	for _, role := range []string{"SEGMENTS", "TERMS"} {
		if stream, err := f.stream("OBJ_", role); err == nil {
			for seq := range stream.CachedInfo().State.LastSeq {
				if _, err := stream.GetMsg(f.t.Context(), seq+1); err == nil {
					held = append(held, fmt.Sprint(role, seq+1))
				}
			}
		}
	}
	return held
}

// fault returns the damage that using the corpus meets, or "" once its answer has been checked against these messages.
func (f *folder) fault(log [][]testbed.Edit) string {
	ctx := f.t.Context()
	corpus, created, err := f.env.Catalog.Create(ctx, testbed.Settings(f.t, "news"))
	if created {
		f.t.Fatal("a new corpus took the damaged one's place")
	}
	if err == nil {
		_, err = remote.Ask(ctx, corpus.Conn(), "news", terms.Stats, schema.Query{})
	}
	var report *schema.Verification
	if err == nil {
		report, err = corpus.Counts.Verify(ctx)
	}
	if err != nil && !strings.Contains(err.Error(), "damaged") {
		f.t.Fatalf("the damage is not named: %v", err)
	} else if err != nil {
		return err.Error()
	} else if !report.OK {
		return report.Problems[0]
	}
	snapshot, err := store.NewReader(corpus).Snapshot(ctx, store.NeedCategories)
	testbed.Must(f.t, err)
	want := testbed.Recount(log)
	if snapshot.Tally.Gaps = 0; f.salvaged {
		snapshot.Tally.Rejected, snapshot.Tally.UnknownRelabels = want.Rejected, want.UnknownRelabels
	}
	if err := want.Differs(snapshot); err != nil || corpus.Settings().Model.MinDF != 7 {
		f.t.Fatalf("a wrong answer passed for sound, with min-df %d: %.500v", corpus.Settings().Model.MinDF, err)
	}
	if manifest, _ := corpus.Counts.Manifest(ctx); manifest.KnownTextLoss == 0 { // Otherwise a repair has owned up to lost text.
		testbed.Must(f.t, want.TextsDiffer(ctx, snapshot, store.NewReader(corpus).Texts(snapshot)))
	}
	return ""
}

// repair expects the corpus to be whole again but for the last messages, and to go on counting.
func (f *folder) repair(lost int, assumed *schema.Corpus) {
	f.t.Helper()
	report, err := f.env.Catalog.Repair(f.t.Context(), "news", assumed)
	if err != nil || report.LostMessages != uint64(lost) {
		f.t.Fatalf("repair gave %+v and %v, want %d lost messages", report, err, lost)
	}
	f.log = f.log[:len(f.log)-lost]
	corpus, err := f.env.Catalog.Open(f.t.Context(), "news")
	testbed.Must(f.t, errors.Join(err, f.send(corpus)))
	if fault := f.fault(f.log); fault != "" {
		f.t.Fatalf("after %+v: %s", report, fault)
	}
	if f.crash(); f.fault(f.log) != "" {
		f.t.Fatalf("%+v did not outlast a crash: %s", report, f.fault(f.log))
	}
}

// crash opens the store as after a kill: with no indexes, so that the broker reads every file through.
func (f *folder) crash() {
	f.close()
	for _, path := range f.files("*/msgs/index.db") {
		testbed.Must(f.t, os.Remove(path))
	}
	f.open()
	f.serve()
}

func (f *folder) expectOtherServed() {
	_, err := remote.Ask(f.t.Context(), f.env.Catalog.Conn(), "other", terms.Stats, schema.Query{})
	testbed.Must(f.t, err)
}

func TestLostMetadataIsNamedRefusesDocumentsAndIsRepaired(t *testing.T) {
	t.Parallel()
	sound := newFolder(t, 1)
	for _, stream := range []string{"FQ_news_*_STATE", "FQ_CORPORA"} {
		f := sound.copy(t)
		f.empty(stream)
		f.open()
		f.serve()
		if fault := f.fault(f.log); !strings.Contains(fault, "fqstream repair") {
			t.Fatalf("%s: got %q", stream, fault)
		}
		testbed.Eventually(t, "it is in quarantine", func() bool {
			docs, err := f.stream("", "DOCS")
			return err == nil && docs.CachedInfo().Config.MaxMsgSize == 1
		})
		reply, err := f.env.Catalog.Conn().Request("fq.news.docs", []byte(`{"text":"oak"}`), nats.DefaultDrainTimeout)
		if err != nil || !strings.Contains(string(reply.Data), `"error"`) {
			t.Errorf("%s: a document got %+v and %v", stream, reply, err)
		}
		if names, err := f.env.Catalog.Names(t.Context()); !slices.Equal(names, []string{"news", "other"}) {
			t.Errorf("%s: the corpora are %v, %v", stream, names, err)
		}
		if stream != "FQ_CORPORA" {
			f.expectOtherServed()
		}
		f.repair(0, nil)
		f.close()
	}
}

// purge removes messages as a hand with the `nats` tool would.
func (f *folder) purge(prefix, role string, options ...jetstream.StreamPurgeOpt) {
	stream, err := f.stream(prefix, role)
	testbed.Must(f.t, errors.Join(err, stream.Purge(f.t.Context(), options...)))
}

func (f *folder) termsSubject(rest string) jetstream.StreamPurgeOpt {
	return jetstream.WithPurgeSubject("$O.FQ_news_" + f.incarnation + "_TERMS." + rest)
}

func TestACorpusWithNoSparesIsRebuiltFromItsObjects(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 0)
	f.empty("FQ_news_*_STATE")
	f.empty("FQ_CORPORA")
	f.open()
	defer f.close()
	f.purge("OBJ_", "TERMS", f.termsSubject("C.spare.*"))
	f.serve()
	if _, err := f.env.Catalog.Repair(t.Context(), "news", nil); !errors.Is(err, store.ErrNoSettings) {
		t.Fatalf("with no settings, repair gave %v", err)
	}
	assumed := testbed.Settings(t, "news")
	assumed.Model.MinDF = 7
	f.salvaged = true
	f.repair(0, &assumed)
}

func TestRepairGoesBackToTheNewestWholeCommit(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 0)
	f.open()
	defer f.close()
	segments, err := f.stream("OBJ_", "SEGMENTS")
	testbed.Must(t, errors.Join(err, segments.DeleteMsg(t.Context(), segments.CachedInfo().State.LastSeq)))
	f.serve()
	if fault := f.fault(f.log); !strings.Contains(fault, ".segment is missing") {
		t.Fatalf("got %q", fault)
	}
	f.repair(1, nil)
}

func TestWaitingOnADamagedCorpusEndsAndNoWholeCommitIsNoRepair(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 1)
	f.open()
	defer f.close()
	f.purge("OBJ_", "SEGMENTS")
	before := f.storedMessages()
	f.serve()
	corpus, err := f.env.Catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	_, waitErr := corpus.Counts.CaughtUp(t.Context())
	_, repairErr := f.env.Catalog.Repair(t.Context(), "news", nil)
	for what, err := range map[string]error{"waiting": waitErr, "feeding": f.send(corpus), "repair": repairErr} {
		if !errors.Is(err, columnar.ErrDamaged) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	if after := f.storedMessages(); !slices.Equal(after, before) {
		t.Errorf("the objects were %v, and are %v", before, after)
	}
}

func TestVerifyFailsOnGapsUntilTheyAreAcknowledged(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 2)
	f.open()
	defer f.close()
	f.purge("", "DOCS")
	f.serve()
	if fault := f.fault(f.log); !strings.HasPrefix(fault, "2 of the confirmed messages") {
		t.Fatalf("got %q", fault)
	}
	f.repair(2, nil)
}

func TestACorpusThatLostItsEntryCanBeDropped(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 0)
	f.empty("FQ_CORPORA")
	f.open()
	defer f.close()
	testbed.Must(t, f.env.Catalog.Drop(t.Context(), "news"))
	if _, err := f.stream("OBJ_", "SEGMENTS"); !errors.Is(err, jetstream.ErrStreamNotFound) {
		t.Errorf("its segments gave %v", err)
	}
	testbed.Corpus(t, f.env, testbed.Settings(t, "news"))
}

func TestAWrongChecksumIsMendedForGoodAndCostsNothingElse(t *testing.T) {
	t.Parallel()
	sound := newFolder(t, 0)
	for _, tc := range []struct {
		stream, after string
		find          func(data, text []byte) int
	}{
		{"FQ_CORPORA", `"min_df":7`, bytes.LastIndex},
		{"FQ_news_*_STATE", `"term_parts"`, bytes.LastIndex},
		{"OBJ_FQ_news_*_TERMS", `"term_parts"`, bytes.LastIndex},
		{"OBJ_FQ_news_*_TERMS", `"term_parts"`, bytes.Index}, // Later term parts share its file.
	} {
		f := sound.copy(t)
		path := f.files(tc.stream + "/msgs/*.blk")[0]
		data, err := os.ReadFile(path)
		testbed.Must(t, err)
		data[tc.find(data, []byte(tc.after))+1] ^= 1
		testbed.Must(t, os.WriteFile(path, data, 0o600))
		f.open()
		f.serve()
		if f.fault(f.log) == "" {
			t.Errorf("%s passed for sound", tc.stream)
		}
		f.repair(0, nil)
		f.expectOtherServed()
		f.close()
	}
}

func TestACatalogThatWentBackToADroppedCorpusIsRepairedToItsSuccessor(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 0)
	f.open()
	defer f.close()
	f.serve()
	corpus, err := f.env.Catalog.Open(t.Context(), "news")
	testbed.Must(t, err)
	dropped := corpus.Settings()
	dropped.Incarnation = store.NewID()
	entry, err := json.Marshal(struct {
		schema.Corpus
		Phase string `json:"phase"`
	}{dropped, "ready"})
	testbed.Must(t, err)
	_, err = corpus.Conn().Request("fq._corpora.news", entry, time.Minute)
	testbed.Must(t, err)
	f.repair(0, nil)
}

func TestObjectsAloneAreNeverRepairedToAnEmptyCorpus(t *testing.T) {
	t.Parallel()
	f := newFolder(t, 0)
	for _, stream := range []string{"FQ_news_*_STATE", "FQ_news_*_DOCS"} {
		testbed.Must(t, os.RemoveAll(f.files(stream)[0]))
	}
	f.open()
	defer f.close()
	f.purge("OBJ_", "TERMS", f.termsSubject("C.spare.manifest"))
	f.serve()
	report, err := f.env.Catalog.Repair(t.Context(), "news", nil)
	if f.salvaged = true; err != nil || !report.MayHaveLostMore || f.fault(f.log) != "" {
		t.Fatalf("got %+v and %v", report, err)
	}
}

package filter_test

import (
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// expectIndexChooses runs the filters together through an index, and each alone as a search would.
func expectIndexChooses(t *testing.T, corpus filter.Corpus, wheres []string) {
	t.Helper()
	preparer, filters := filter.NewPreparer(corpus.Settings), make([]*filter.Standing, len(wheres))
	for i, where := range wheres {
		var err error
		filters[i], _, err = preparer.Prepare(where)
		testbed.Must(t, err)
	}
	refs := slices.Collect(corpus.Snapshot.Documents.All())
	matches, err := filter.NewIndex(filters).Match(t.Context(), corpus, refs)
	testbed.Must(t, err)
	got := make([]string, len(wheres))
	for _, match := range matches {
		for at := range match.Documents.All() {
			got[match.Filter] += refs[at].ID()
		}
	}
	for i, where := range wheres {
		if want, _, err := choose(t, corpus, schema.Filter{Where: where}); got[i] != want || err != nil {
			t.Errorf("%s matches %q, and a search chooses %q (%v)", where, got[i], want, err)
		}
	}
}

func TestAnIndexMatchesWhatASearchChooses(t *testing.T) {
	clauses := []string{
		`storms`, `HARBOUR`, `ferry`, `unseen`, `*`, `harb*`, `HARBO*`, `ferries*`, `term:ferri`, `term:grud*`, `card-works`, `example.org`,
		`"not working"`, `"or not to be"`, `"not"`, `"storm harbour"`, `(the storm)`,
		`label:weather`, `label:Travel`, `label:*`, `label:wea*`, `tag:"US Airways"`, `tag:*`, `id:c`, `predicted:billing`,
		`meta.author:ann`, `meta.author:ann*`, `meta.n:1`, `meta.n:1e0`, `meta.n:9007199254740993`, `meta.user.name:Zoë`, `meta.ok:true`, `meta.n:*`,
	}
	wheres := slices.Clone(clauses)
	for _, a := range clauses {
		for _, b := range clauses {
			wheres = append(wheres, a+" "+b, a+" OR "+b, a+" NOT "+b, a+" OR NOT "+b)
		}
	}
	expectIndexChooses(t, handCorpus(t, true), wheres)
}

func TestAnIndexFindsWordsInsideOtherTerms(t *testing.T) {
	settings := store.DefaultSettings("asian", handCorpus(t, false).Settings.Analyzer)
	snapshot := testbed.Counts(t, settings, []byte(`{"id":"a","text":"東京の地震"}
{"id":"b","text":"京都 서울에서"}
{"id":"c","text":"서울 Café"}`))
	expectIndexChooses(t, filter.Corpus{Settings: settings, Snapshot: snapshot}, []string{"京", "東京", "地震 OR 都", "서울", "서울에서", "CAFÉ*", "cafe"})
}

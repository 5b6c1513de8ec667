package filter_test

import (
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

func TestAStandingFilterIgnoresTheAccentsThatTermsKeep(t *testing.T) {
	analyzer, err := analysis.Settings(analysis.Options{Language: "none"})
	testbed.Must(t, err)
	settings := store.DefaultSettings("accents", analyzer)
	corpus := filter.Corpus{Settings: settings, Snapshot: testbed.Counts(t, settings, []byte(`{"id":"a","text":"Hà Nội"}
{"id":"b","text":"Ha Noi"}
{"id":"c","text":"Huế"}`))}
	refs := slices.Collect(corpus.Snapshot.Documents.All())
	for where, want := range map[string]string{"noi": "ab", "Nội": "ab", "hue*": "c", "nộ*": "ab", "term:hà": "a", "term:ha": "b"} {
		standing, _, err := filter.NewPreparer(settings).Prepare(where)
		testbed.Must(t, err)
		matches, err := filter.NewIndex([]*filter.Standing{standing}).Match(t.Context(), corpus, refs)
		testbed.Must(t, err)
		got := ""
		for _, match := range matches {
			for at := range match.Documents.All() {
				got += refs[at].ID()
			}
		}
		if got != want {
			t.Errorf("%s matches %q, want %q", where, got, want)
		}
	}
}

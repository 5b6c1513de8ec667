package aggregate

import (
	"math/rand/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// verifyFilters checks that a filter's snapshot equals a recount of just the documents that pass it.
func (w *world) verifyFilters(snapshot *counts.Snapshot, all testbed.Tally) {
	w.t.Helper()
	corpus := filter.Corpus{
		Settings: w.corpus.Settings(), Snapshot: snapshot,
		TextParts: func() filter.FindTextPart { return w.reader.Texts(snapshot).PartOf },
	}
	random := rand.New(rand.NewPCG(w.asOf, snapshot.Tally.Tokens))
	for range 3 {
		keys, want := all.RandomChoice(random)
		f, err := filter.New(keys)
		testbed.Must(w.t, err)
		choice, err := f.Choose(w.t.Context(), corpus)
		testbed.Must(w.t, err)
		only, err := snapshot.Only(choice.Documents).Categorized()
		testbed.Must(w.t, err)
		if err := want.Differs(only); err != nil {
			w.t.Fatalf("as of %d, under the filter %+v: %v", w.asOf, keys, err)
		}
	}
}

package stories

import (
	"errors"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// version1 is a journal as docs/formats.md gives it: rows 1 and 3 join stories 1 and 3, story 3 breaks, and row 300 merges it into 1.
var version1 = []byte{1, 1, 1, 1, 3, 3, 3, 3, 3, 2, 0xac, 0x02, 3, 1}

func TestAVersion1JournalIsReadAndAnEarlierLedgerStaysAsItWas(t *testing.T) {
	snapshot, _ := testbed.CountLines(t, `{"text":"ash"}`+"\n"+`{"text":"elm"}`+"\n"+`{"text":"oak"}`+"\n"+`{"text":"yew"}`+"\n"+`{"text":""}`+"\n"+`{"text":"fir"}`)
	before, err := newLedger().with(store.Journal{Rows: 5}, version1[:9])
	testbed.Must(t, err)
	after, err := before.with(store.Journal{Rows: 301}, version1[9:])
	testbed.Must(t, err)
	for ledger, want := range map[*Ledger][]uint64{before: {1, 1, 3, 3, 0, 0}, after: {1, 1, 1, 1, 0, 6}} {
		var got []uint64
		for ref := range snapshot.Documents.All() {
			got = append(got, ledger.Of(ref))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the stories are %v, want %v", got, want)
		}
	}
	if news := after.since(4); !slices.Equal(news, []record{{merged, 300, 3, 1}}) {
		t.Errorf("the news is %v", news)
	}
	for _, damaged := range [][]byte{version1[:11], {9, 1, 1}} {
		if _, err := newLedger().with(store.Journal{}, damaged); !errors.Is(err, store.ErrModelUnusable) {
			t.Errorf("%v gives %v", damaged, err)
		}
	}
}

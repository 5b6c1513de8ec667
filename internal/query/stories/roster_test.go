package stories

import (
	"math/rand/v2"
	"reflect"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// randomRecords has the documents that were written between two rows join earlier stories, and merges some of those.
func randomRecords(random *rand.Rand, ledger *Ledger, documents *counts.Documents, end uint64) (data []byte) {
	var ids []uint64
	for ref := range documents.All() {
		if id := ledger.Of(ref); id != 0 {
			ids = append(ids, id)
		}
	}
	for _, ref := range arrivals(documents, ledger.journal.Rows) {
		switch {
		case ref.Written() >= end:
		case len(ids) > 0 && random.IntN(2) == 0:
			data = record{kind: joined, at: ref.Written(), story: ids[random.IntN(len(ids))]}.appendTo(data)
		default:
			ids = append(ids, ref.Written()+1)
		}
	}
	if len(ids) > 0 {
		if from, into := ids[random.IntN(len(ids))], ids[random.IntN(len(ids))]; from != into && random.IntN(2) == 0 {
			data = record{merged, end - 1, from, into}.appendTo(data)
		}
	}
	return data
}

func TestTheRosterRanksAsAScanDoes(t *testing.T) {
	random, commit := rand.New(rand.NewPCG(1, 2)), testbed.Commits(t, testbed.Settings(t, "news"))
	var (
		kept    roster
		whole   []byte
		answers int
	)
	ledger := newLedger()
	for round := range 600 {
		edits := make([]testbed.Edit, 1+random.IntN(8))
		for i := range edits {
			edits[i] = testbed.RandomEdit(random, 120)
		}
		snapshot := commit(testbed.Lines(edits))
		end := snapshot.Tally.NextRow - random.Uint64N(1+(snapshot.Tally.NextRow-ledger.journal.Rows)/2)
		data := randomRecords(random, ledger, snapshot.Documents, end)
		if whole = append(whole, data...); round%100 == 99 {
			whole = shrink(whole, snapshot.Documents)
			ledger, data = newLedger(), whole
		}
		var err error
		ledger, err = ledger.with(store.Journal{Rows: end}, data)
		if testbed.Must(t, err); random.IntN(3) == 0 {
			continue
		}
		top := 1 + random.IntN(10)
		if _, known := kept.rankShared(ledger, snapshot, top); known {
			answers++
		}
		if got, want := kept.rank(ledger, snapshot, top), rank(ledger, snapshot.Documents, top); !reflect.DeepEqual(got, want) {
			t.Fatalf("round %d: the top %d of %d are %v, want %v of %d, or their members differ", round, top, got.total, got.ids, want.ids, want.total)
		}
	}
	if answers < 200 {
		t.Errorf("the roster gave only %d answers without a scan", answers)
	}
}

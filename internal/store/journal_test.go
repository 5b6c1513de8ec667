package store_test

import (
	"bytes"
	"errors"
	"math/rand/v2"
	"testing"

	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestAJournalReadsBackWhatWasAddedLessWhatWasShrunk(t *testing.T) {
	t.Parallel()
	ctx, random := t.Context(), rand.New(rand.NewPCG(1, 2))
	models := testbed.Corpus(t, testbed.Env(t, testbed.Broker(t)), testbed.Settings(t, "news")).Models
	journal, err := models.Journal(ctx, "notes", "v1")
	testbed.Must(t, err)
	var want []byte
	shrink := func(whole []byte) []byte {
		want = bytes.ReplaceAll(want, []byte{0}, nil)
		return bytes.ReplaceAll(whole, []byte{0}, nil)
	}
	editions, mostParts := map[string]bool{}, 0
	for step := range 150 {
		data, last := bytes.Repeat([]byte{byte(step % 5)}, random.IntN(1500)), journal
		want = append(want, data...)
		_, err := models.Extend(ctx, "notes", last, store.Addition{Data: data, Shrink: shrink})
		testbed.Must(t, err)
		if _, err := models.Extend(ctx, "notes", last, store.Addition{Data: data, Shrink: bytes.Clone}); !errors.Is(err, store.ErrJournalOvertaken) {
			t.Fatalf("step %d: a second writer got %v", step, err)
		}
		journal, err = models.Journal(ctx, "notes", "v1")
		testbed.Must(t, err)
		from := random.IntN(len(want) + 1)
		if got, err := models.ReadJournal(ctx, journal, from); err != nil || !bytes.Equal(got, want[from:]) {
			t.Fatalf("step %d: from %d it has %d bytes, want %d: %v", step, from, len(got), len(want)-from, err)
		}
		editions[journal.Edition], mostParts = true, max(mostParts, len(journal.Parts))
	}
	if len(editions) < 3 || len(editions) > 12 || mostParts < 2 || mostParts > 6 {
		t.Errorf("it was rewritten %d times, and had up to %d parts", len(editions), mostParts)
	}
	if other, err := models.Journal(ctx, "notes", "v2"); err != nil || len(other.Parts)+len(other.Tail) > 0 {
		t.Errorf("another format reads as %+v, %v", other, err)
	}
}

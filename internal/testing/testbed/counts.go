package testbed

import (
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// Counts returns the snapshot of a corpus that has had one message, with no broker.
func Counts(t testing.TB, settings schema.Corpus, lines []byte) *counts.Snapshot {
	t.Helper()
	counter, err := batch.NewCounter(settings)
	Must(t, err)
	tables, err := head.Resume(counts.Checkpoint{}, settings.Counting)
	Must(t, err)
	counted := counter.Count(batch.Raw{Seq: 1, Arrival: time.Now(), Data: lines})
	tables.Apply(&counted.Messages[0], head.NewDictionary(counted))
	sealed, none := tables.Seal(), new(counts.Documents)
	terms, err := new(counts.Terms).With(sealed.TermParts, sealed.Tally.TermSlots)
	Must(t, err)
	documents := none.With(sealed.Segments)
	categories := counts.Categories{}.With(documents.All(), none.All(), sealed.Tally.TermSlots)
	return &counts.Snapshot{Tally: sealed.Tally, Terms: terms, Documents: documents, Categories: categories}
}

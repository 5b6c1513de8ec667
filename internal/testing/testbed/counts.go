package testbed

import (
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/stats"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// Counts returns the snapshot of a corpus that has had one message, with no broker.
func Counts(t testing.TB, settings schema.Corpus, lines []byte) *stats.Snapshot {
	t.Helper()
	counter, err := batch.NewCounter(settings)
	Must(t, err)
	tables, err := stats.Resume(stats.Checkpoint{}, settings.Counting)
	Must(t, err)
	counted := counter.Count(batch.Raw{Seq: 1, Arrival: time.Now(), Data: lines})
	tables.Apply(&counted.Messages[0], stats.NewDictionary(counted))
	sealed, none := tables.Seal(), new(stats.Documents)
	terms, err := new(stats.Terms).With(sealed.TermParts, sealed.Tally.TermSlots)
	Must(t, err)
	documents := none.With(sealed.Segments)
	categories := stats.Categories{}.With(documents.All(), none.All(), sealed.Tally.TermSlots)
	return &stats.Snapshot{Tally: sealed.Tally, Terms: terms, Documents: documents, Categories: categories}
}

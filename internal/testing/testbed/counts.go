package testbed

import (
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/text/analysis"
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

// Query reads a request from its JSON.
func Query[Q any](t *testing.T, text string) (query Q) {
	t.Helper()
	Must(t, json.Unmarshal([]byte(text), &query, json.RejectUnknownMembers(true)))
	return query
}

// CountLines returns the snapshot of some documents, split on white space, and its analyzer.
func CountLines(t *testing.T, lines string) (*counts.Snapshot, *analysis.Analyzer) {
	t.Helper()
	settings := Settings(t, "hand")
	analyzer, err := batch.NewAnalyzer(settings)
	Must(t, err)
	return Counts(t, settings, []byte(lines)), analyzer
}

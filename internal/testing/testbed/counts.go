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
	return Commits(t, settings)(lines)
}

// Commits returns a function that commits one more message to a corpus with no broker. As in a scorer,
// each snapshot shares with the last what has not changed.
func Commits(t testing.TB, settings schema.Corpus) func(lines []byte) *counts.Snapshot {
	t.Helper()
	counter, err := batch.NewCounter(settings)
	Must(t, err)
	tables, err := head.Resume(counts.Checkpoint{}, settings.Counting)
	Must(t, err)
	last := &counts.Snapshot{Documents: new(counts.Documents), Categories: counts.Categories{}}
	return func(lines []byte) *counts.Snapshot {
		t.Helper()
		counted := counter.Count(batch.Raw{Seq: last.Tally.AsOf + 1, Arrival: time.Now(), Data: lines})
		tables.Apply(&counted.Messages[0], head.NewDictionary(counted))
		sealed := tables.Seal()
		terms, err := new(counts.Terms).With(sealed.TermParts, sealed.Tally.TermSlots)
		Must(t, err)
		documents := last.Documents.With(sealed.Segments)
		categories := last.Categories.With(documents.AddedSince(last.Documents), documents.RemovedSince(last.Documents), sealed.Tally.TermSlots)
		last = &counts.Snapshot{Tally: sealed.Tally, Terms: terms, Documents: documents, Categories: categories}
		return last
	}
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

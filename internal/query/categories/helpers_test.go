package categories

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// corpus counts one message a commit, and keeps the snapshot as a scorer does.
type corpus struct {
	t        testing.TB
	settings schema.Corpus
	counter  *batch.Counter
	tables   *head.Tables
	snapshot *counts.Snapshot
	// texts holds the newest text of each id. If it is nil, the corpus keeps none.
	texts map[string]string
}

func newCorpus(t testing.TB) *corpus {
	c := &corpus{t: t, settings: testbed.Settings(t, "test"), snapshot: &counts.Snapshot{Terms: new(counts.Terms), Documents: new(counts.Documents)}, texts: map[string]string{}}
	var err error
	c.counter, err = batch.NewCounter(c.settings)
	testbed.Must(t, err)
	c.tables, err = head.Resume(counts.Checkpoint{}, c.settings.Counting)
	testbed.Must(t, err)
	return c
}

func (c *corpus) commit(edits ...testbed.Edit) *counts.Snapshot {
	for _, edit := range edits {
		if edit.Text != nil && c.texts != nil {
			c.texts[edit.ID] = *edit.Text
		}
	}
	counted := c.counter.Count(batch.Raw{Seq: c.tables.AsOf() + 1, Arrival: time.Now(), Data: testbed.Lines(edits)})
	c.tables.Apply(&counted.Messages[0], head.NewDictionary(counted))
	sealed, then := c.tables.Seal(), c.snapshot
	terms, err := new(counts.Terms).With(sealed.TermParts, sealed.Tally.TermSlots)
	testbed.Must(c.t, err)
	now := then.Documents.With(sealed.Segments)
	categories := then.Categories.With(now.AddedSince(then.Documents), now.RemovedSince(then.Documents), sealed.Tally.TermSlots)
	c.snapshot = &counts.Snapshot{Tally: sealed.Tally, Terms: terms, Documents: now, Categories: categories}
	return c.snapshot
}

func (c *corpus) source() Source { return c.sourceOf(c.snapshot) }

func (c *corpus) sourceOf(snapshot *counts.Snapshot) Source {
	source := Source{Snapshot: snapshot, Words: &Analyzers{New: func() (*analysis.Analyzer, error) {
		return analysis.NewWithStopWords(c.settings.Analyzer, c.settings.Limits.TermBytes)
	}}}
	if c.texts != nil {
		source.Texts = func() FindText {
			return func(ref counts.Ref) (counts.Text, error) { return counts.Text{Body: []byte(c.texts[ref.ID()])}, nil }
		}
	}
	return source
}

func (c *corpus) fit(previous *Model) *Model {
	model, err := Fit(c.t.Context(), c.source(), previous, 1)
	testbed.Must(c.t, err)
	return model
}

func (c *corpus) ask(model *Model, q schema.ClassifyQuery) (*schema.Classifications, error) {
	analyzer, err := batch.NewAnalyzer(c.settings)
	testbed.Must(c.t, err)
	return New(c.source(), model, nil).Classify(q, analyzer, c.settings.Limits)
}

func (c *corpus) classify(model *Model, method, text string) *schema.Classifications {
	c.t.Helper()
	reply, err := c.ask(model, schema.ClassifyQuery{Method: method, Text: &text, Explain: true})
	testbed.Must(c.t, err)
	return reply
}

func doc(id, text string, labels ...string) testbed.Edit {
	return testbed.Edit{ID: id, Text: &text, Labels: labels}
}

func relabel(id string, labels ...string) testbed.Edit { return testbed.Edit{ID: id, Relabel: &labels} }

// reports returns documents whose words tell their category, one of these many.
func reports(prefix string, count, categories int) []testbed.Edit {
	random, edits := rand.New(rand.NewPCG(1, uint64(count))), make([]testbed.Edit, count)
	for i := range edits {
		var text strings.Builder
		for range 8 {
			fmt.Fprintf(&text, "c%d-%d common%d ", i%categories, random.IntN(6), random.IntN(50))
		}
		edits[i] = doc(fmt.Sprint(prefix, i), text.String(), fmt.Sprint("c", i%categories))
	}
	return edits
}

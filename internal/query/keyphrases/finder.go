package keyphrases

import (
	"cmp"
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/keyphrase"
	"github.com/fqstream/fqstream/schema"
)

// extractors keeps a corpus's idle extractors, since one that knows the common words is several times as fast.
type extractors struct{ sync.Pool }

// Finder ranks phrases by the counts of one snapshot. It is for one goroutine.
type Finder struct {
	corpus    *query.Corpus
	snapshot  *counts.Snapshot
	top       int
	hidden    map[string]bool
	extractor *keyphrase.Extractor
	pool      *extractors
}

// NewFinder returns a finder of at most top phrases for each text, or all if that is 0. It hides
// the phrases that hold one of these words, or of the corpus's own excluded terms.
func NewFinder(c *query.Corpus, snapshot *counts.Snapshot, top int, exclude []string) (f *Finder, err error) {
	f = &Finder{corpus: c, snapshot: snapshot, top: top, hidden: map[string]bool{}, pool: query.State[extractors](c)}
	if f.extractor, _ = f.pool.Get().(*keyphrase.Extractor); f.extractor == nil {
		if f.extractor, err = keyphrase.New(c.Settings()); err != nil {
			return nil, err
		}
	}
	// A text may have a word that the corpus lacks, so these go by name and not by id.
	for _, word := range c.Hidden(exclude) {
		for _, term := range append(f.extractor.Terms(word), word) {
			f.hidden[term] = true
		}
	}
	return f, nil
}

// Release lets another finder reuse this one's memory. Do not defer it: a panic may have left that broken.
func (f *Finder) Release() { f.pool.Put(f.extractor) }

// Best returns a document's phrases, best first.
func (f *Finder) Best(title, body []byte) []schema.Keyphrase {
	return f.extractor.Best(title, body, f.top, f.idf)
}

func (f *Finder) idf(term string) float64 {
	if f.hidden[term] {
		return 0
	}
	var holders uint32
	if id, held := f.snapshot.Terms.ID(term); held {
		holders = f.snapshot.Terms.Sums(id).Documents
	}
	return keyphrase.IDF(uint64(holders), f.snapshot.Tally.Documents)
}

// Add gives predictions of a snapshot's documents their keyphrases, unless the corpus has
// turned that off or keeps no text. It is quickest if they are in the order of arrival.
func Add(ctx context.Context, c *query.Corpus, snapshot *counts.Snapshot, predictions []schema.Prediction) error {
	settings := c.Settings()
	job := settings.Jobs[schema.JobKeyphrases]
	if job.Off || !settings.Counting.KeepText || len(predictions) == 0 {
		return nil
	}
	finder, err := NewFinder(c, snapshot, job.Size, nil)
	if err != nil {
		return err
	}
	add := func(texts *store.Texts) error {
		for ; len(predictions) > 0; predictions = predictions[1:] {
			if ref, live := snapshot.Documents.WithID(predictions[0].ID); live {
				text, _, err := texts.Find(ctx, ref)
				if err = cmp.Or(err, context.Cause(ctx)); err != nil {
					return err
				}
				predictions[0].Keyphrases = finder.Best(text.Title, text.Body)
			}
		}
		return nil
	}
	if err = add(c.Reader.Texts(snapshot)); err != nil {
		// The snapshot's objects may have been merged away. The newest have the texts of all its documents that remain.
		err = c.Reader.WithTexts(ctx, func(newest *counts.Snapshot) error { return add(c.Reader.Texts(newest)) })
	}
	finder.Release()
	return err
}

package score

import (
	"context"
	"sync"

	"github.com/fqstream/fqstream/internal/answer"
	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var phraseRoutes = []route{handle(api.Phrases, answerPhrases)}

var phrasesJob = job{
	name:    schema.JobPhrases,
	applies: func(settings schema.Corpus) bool { return settings.Counting.Phrases },
	run: func(ctx context.Context, c *corpus, size int) error {
		phrases, err := answerPhrases(ctx, c, schema.PhrasesQuery{List: schema.List{Top: &size}})
		if err != nil {
			return err
		}
		return publish(ctx, c, schema.JobPhrases, api.Phrases, phrases)
	},
}

type phraseState struct {
	// mu is held from before a snapshot is taken, so that the table sees them in order.
	mu    sync.Mutex
	table answer.PhraseTable
}

func answerPhrases(ctx context.Context, c *corpus, q schema.PhrasesQuery) (*schema.Phrases, error) {
	if !c.Settings().Counting.Phrases {
		manifest, err := c.Counts.Manifest(ctx)
		return &schema.Phrases{
			Header: c.Header(manifest.Tally.AsOf), Terms: []schema.Phrase{},
			Reason: "this corpus keeps no word order: feed the documents to a new one, made with --phrases",
		}, err
	}
	analyzer, err := c.analyzer()
	if err != nil {
		return nil, err
	}
	need := store.NeedDocuments
	if q.Category != nil {
		need = store.NeedCategories
	}
	c.phrases.mu.Lock()
	defer c.phrases.mu.Unlock()
	return fromSnapshot(ctx, c, need, func(s *counts.Snapshot) (*schema.Phrases, error) { return c.phrases.table.Phrases(s, analyzer, q) })
}

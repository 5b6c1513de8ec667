// Package phrases ranks the pairs of terms that stand side by side.
package phrases

import (
	"context"
	"sync"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Phrases is the question of which words go together.
var Phrases = query.Question[schema.PhrasesQuery, schema.Phrases]{
	Name: schema.JobPhrases, Summary: "Collocations", Example: `{"top":5}`, Answer: answerPhrases,
	List: query.Flat(func(r *schema.Phrases) *[]schema.Phrase { return &r.Terms }),
	Score: &query.Score[schema.Phrases]{
		Defaults: query.Every(2*time.Second, 100),
		Applies:  func(settings schema.Corpus) bool { return settings.Counting.Phrases },
		Compute: func(ctx context.Context, c *query.Corpus, size int) (*schema.Phrases, error) {
			return answerPhrases(ctx, c, schema.PhrasesQuery{List: schema.List{Top: &size}})
		},
		View: func(page *render.Page, r *schema.Phrases, top int) {
			r.Terms = query.First(r.Terms, top)
			page.Phrases(r)
		},
	},
}

type state struct {
	// mu is held from before a snapshot is taken, so that the table sees them in order.
	mu    sync.Mutex
	table Table
}

func answerPhrases(ctx context.Context, c *query.Corpus, q schema.PhrasesQuery) (*schema.Phrases, error) {
	if !c.Settings().Counting.Phrases {
		header, err := c.CommittedHeader(ctx)
		return &schema.Phrases{Header: header, Terms: []schema.Phrase{}, Reason: "this corpus keeps no word order: feed the documents to a new one, made with --phrases"}, err
	}
	need := store.NeedDocuments
	if q.Category != nil {
		need = store.NeedCategories
	}
	kept := query.State[state](c)
	kept.mu.Lock()
	defer kept.mu.Unlock()
	return query.WithAnalyzer(ctx, c, need, q, kept.table.Phrases)
}

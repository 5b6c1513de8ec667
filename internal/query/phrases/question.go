// Package phrases ranks the pairs of terms that stand side by side.
package phrases

import (
	"context"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Phrases is the question of which words go together.
var Phrases = query.Question[schema.PhrasesQuery, schema.Phrases]{
	Name: schema.JobPhrases, Summary: "Collocations", Example: `{"top":5}`, Answer: answerPhrases,
	Bytes: func(s *counts.Snapshot, q schema.PhrasesQuery) int {
		return phraseBytes * query.Listed(q.List, s.Tally.Tokens)
	},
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
	turn  query.Turn
	table Table
	// newest is the table's last snapshot.
	newest *counts.Snapshot
}

func answerPhrases(ctx context.Context, c *query.Corpus, q schema.PhrasesQuery) (*schema.Phrases, error) {
	f, err := filter.New(q.Filter)
	if err != nil {
		return nil, err
	}
	if !c.Settings().Counting.Phrases {
		header, err := c.CommittedHeader(ctx)
		return &schema.Phrases{Header: header, Terms: []schema.Phrase{}, Reason: "this corpus keeps no word order: run `fqstream reindex --phrases`, or if it keeps no text feed a new one made with --phrases"}, err
	}
	analyzer, err := c.Analyzer()
	if err != nil {
		return nil, err
	}
	q.ExcludeTerms = c.Hidden(q.ExcludeTerms)
	if f = f.WithTag(q.Tag).WithLabel(q.Category); !f.All() {
		return query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Phrases, error) {
			if err := query.CheckCategory(ctx, corpus, choice, "", q.Category); err != nil {
				return nil, err
			}
			// Pairs need only the terms' names, so their sums are not counted again.
			reply, err := new(Table).Phrases(&counts.Snapshot{Terms: corpus.Snapshot.Terms, Documents: choice.Documents}, analyzer, q)
			if err == nil && len(reply.Terms) == 0 {
				reply.Reason = "no chosen document has two terms side by side"
			}
			return reply, err
		})
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return nil, err
	}
	kept := query.State[state](c)
	if err := kept.turn.Take(ctx); err != nil {
		return nil, err
	}
	defer kept.turn.Give()
	// The table must see snapshots in order, and a later one may have had its turn first.
	if kept.newest != nil && kept.newest.Tally.AsOf > snapshot.Tally.AsOf {
		snapshot = kept.newest
	}
	kept.newest = snapshot
	return query.Compute(ctx, c, snapshot, func(s *counts.Snapshot) (*schema.Phrases, error) {
		table := kept.table
		kept.table = Table{} // A panic would leave it half changed.
		reply, err := table.Phrases(s, analyzer, q)
		kept.table = table
		return reply, err
	})
}

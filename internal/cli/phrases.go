package cli

import (
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/schema"
)

type phrasesCommand struct {
	Filter  filterFlags  `embed:""`
	Exclude excludeFlags `embed:""`
	List    listFlags    `embed:""`
}

func (phrasesCommand) Help() string {
	return `The corpus must have been made with --phrases.

    fqstream feed --phrases examples/news.jsonl
    fqstream phrases --category weather`
}

func (c *phrasesCommand) Run(a *app) error {
	query := schema.PhrasesQuery{List: c.List.list(), ExcludeTerms: c.Exclude.ExcludeTerms}
	query.Filter, query.Tag, query.Category = c.Filter.split()
	return askAndShow(a, phrases.Phrases, query, a.page.Phrases)
}

package cli

import (
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/schema"
)

type phrasesCommand struct {
	Category *string      `placeholder:"LABEL" help:"Use only the documents with this label."`
	Tag      string       `placeholder:"TAG" help:"Use only the documents with this tag."`
	Exclude  excludeFlags `embed:""`
	List     listFlags    `embed:""`
}

func (phrasesCommand) Help() string {
	return `The corpus must have been made with --phrases.

    fqstream feed --phrases examples/news.jsonl
    fqstream phrases --category weather`
}

func (c *phrasesCommand) Run(a *app) error {
	query := schema.PhrasesQuery{List: c.List.list(), Category: (*schema.Name)(c.Category), Tag: c.Tag, ExcludeTerms: c.Exclude.ExcludeTerms}
	return askAndShow(a, phrases.Phrases, query, a.page.Phrases)
}

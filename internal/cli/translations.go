package cli

import (
	"cmp"
	"context"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/translations"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

type translationsCommand struct {
	Term    *string      `arg:"" optional:"" help:"A word of this corpus, whose partners to list. By default each term is listed with its best."`
	With    string       `required:"" placeholder:"CORPUS" help:"The corpus that has the translations, under the same ids."`
	Exclude excludeFlags `embed:""`
	List    listFlags    `embed:""`
	Filter  filterFlags  `embed:""`
}

func (translationsCommand) Help() string {
	return `A pair's score is its feature quantity over the ids that both corpora have. A filter chooses among the documents of --corpus.

    fqstream feed --corpus en english.jsonl
    fqstream feed --corpus de --language de german.jsonl
    fqstream translations --corpus en --with de
    fqstream translations --corpus en --with de dogs`
}

func (c *translationsCommand) Run(a *app) error {
	top, topErr := query.Top(c.List.list())
	chosen, err := filter.New(c.Filter.filter())
	if err = cmp.Or(err, topErr, schema.CheckCorpusName(c.With)); err != nil {
		return err
	}
	if c.With == a.corpusName() {
		return usageError("--with names the corpus itself: give the one in the other language, or see `fqstream related`")
	}
	var from, with translationSide
	err = a.connected(toRead, func(s *session) (err error) {
		if from, err = c.load(s, chosen); err == nil {
			with, err = c.load(s.about(c.With), filter.Filter{})
		}
		return err
	})
	if err != nil {
		return err
	}
	reply, err := c.pair(a, from, with, top)
	if err == nil {
		reply.Header, reply.With = from.header, with.header
		show(a, reply, a.page.Translations)
	}
	return err
}

func (c *translationsCommand) pair(a *app, from, with translationSide, top int) (*schema.Translations, error) {
	defer a.status.Spin("pairing")()
	if c.Term == nil {
		return translations.New(from.Side, with.Side).Best(a.ctx, top)
	}
	term, _, _, err := query.OneTerm(from.Terms, from.analyzer, *c.Term)
	if err != nil {
		return nil, err
	}
	return translations.New(from.Side, with.Side).Of(term, top), nil
}

type translationSide struct {
	translations.Side
	header   schema.Header
	analyzer *analysis.Analyzer
}

// load returns the chosen documents of the session's corpus, which can be read once the store is shut.
func (c *translationsCommand) load(s *session, chosen filter.Filter) (translationSide, error) {
	scorer, err := s.reading()
	if err != nil {
		return translationSide{}, err
	}
	return retry(s, func(ctx context.Context) (side translationSide, err error) {
		if side.analyzer, err = scorer.Analyzer(); err != nil {
			return side, err
		}
		err = scorer.WithDocuments(ctx, store.NeedDocuments, chosen.Models(), func(all filter.Corpus) error {
			choice, err := chosen.Choose(ctx, all)
			if err == nil {
				s.warn(choice.Warning())
				side.header, side.Terms, side.Documents = scorer.Header(all.Snapshot.Tally.AsOf), all.Snapshot.Terms, choice.Documents
				side.Hidden = query.Excluded(side.Terms, side.analyzer, scorer.Hidden(c.Exclude.ExcludeTerms))
			}
			return err
		})
		return side, err
	})
}

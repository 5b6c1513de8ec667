package cli

import (
	"errors"
	"os"
	"slices"

	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

type runCommand struct {
	Input   inputFlags   `embed:""`
	Labels  labelFlags   `embed:""`
	HTML    string       `placeholder:"FILE" help:"Also write the report, with its plots, as one self-contained page."`
	List    listFlags    `embed:""`
	Exclude excludeFlags `embed:""`
	Corpus  corpusFlags  `embed:""`
}

func (runCommand) Help() string {
	return `The documents go through the whole pipeline, on a temporary store unless --data or --nats is given.

    fqstream run examples/news.jsonl
    fqstream run --html report.html tickets.csv
    fqstream run --language de --data ./store --json part-*.jsonl.gz`
}

// report is the output of run. AsOf is that of the terms; it differs from the
// other parts' only if something else is feeding the corpus meanwhile.
type report struct {
	schema.Header
	Stats          *schema.Stats     `json:"stats"`
	Terms          []schema.Term     `json:"terms"`
	Categories     []schema.Category `json:"categories"`
	CategoriesAsOf uint64            `json:"categories_as_of"`
	// Phrases is there if the corpus keeps them.
	Phrases []schema.Phrase `json:"phrases,omitempty"`
	// Themes holds them all, and Stories the largest.
	Themes  []schema.Theme `json:"themes"`
	Stories []schema.Story `json:"stories"`
	latentReport

	themes *schema.Themes
}

func (c *runCommand) Run(a *app) error {
	settings, err := c.Corpus.newCorpus(a.corpusName())
	if err != nil {
		return err
	}
	input, err := c.Input.open(a)
	if err != nil {
		return err
	}
	var pageFile *outputFile
	if c.HTML != "" {
		if pageFile, err = createPage(c.HTML); err != nil {
			return err
		}
		defer pageFile.discard()
	}
	var (
		outcome fed
		result  report
	)
	work := func(s *session) error {
		corpus, _, err := c.Corpus.ensure(s, settings)
		if err != nil {
			return err
		}
		if outcome, err = s.feed(corpus, input, c.Labels); err != nil {
			return err
		}
		if result, err = c.gather(s); err != nil || pageFile == nil {
			return err
		}
		return c.savePage(s, result, pageFile)
	}
	if err := a.withTemporaryStore(func() error { return a.connected(toCreate, work) }); err != nil {
		return err
	}
	show(a, result, func(r report) { c.write(a.page, r) })
	return outcome.err()
}

// withTemporaryStore gives work a store that is removed afterwards, unless the user named one.
func (a *app) withTemporaryStore(work func() error) error {
	if a.Data == "" && a.Remote.URL == "" {
		dir, err := os.MkdirTemp("", "fqstream-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(dir) }() // The system clears its temporary folder too.
		a.Data = dir
		err = work()
		if partial, ok := errors.AsType[*partialFeed](err); ok {
			return partial.cause // What was published goes with the store.
		}
		return err
	}
	return work()
}

func (c *runCommand) gather(s *session) (report, error) {
	ranked, err := ask(s, terms.Terms, schema.TermsQuery{List: c.List.list(), ExcludeTerms: c.Exclude.ExcludeTerms})
	if err != nil {
		return report{}, err
	}
	stats, err := ask(s, terms.Stats, schema.Query{})
	if err != nil {
		return report{}, err
	}
	categories, err := ask(s, categories.Categories, schema.CategoriesQuery{List: c.List.list(), ExcludeTerms: c.Exclude.ExcludeTerms})
	if err != nil {
		return report{}, err
	}
	phrases, err := ask(s, phrases.Phrases, schema.PhrasesQuery{List: c.List.list(), ExcludeTerms: c.Exclude.ExcludeTerms})
	if err != nil {
		return report{}, err
	}
	latent, err := gatherLatent(s, c.List.list(), c.Exclude.ExcludeTerms)
	if err != nil {
		return report{}, err
	}
	request := schema.GroupsQuery{List: c.List.list(), Fresh: true, ExcludeTerms: c.Exclude.ExcludeTerms}
	events, err := ask(s, stories.Stories, request)
	if err != nil {
		return report{}, err
	}
	request.Top = new(0)
	subjects, err := ask(s, themes.Themes, request)
	if schema.HasCode(err, schema.CodeTooLarge) {
		subjects = &schema.Themes{Fit: schema.Fit{Reason: err.Error()}}
	} else if err != nil {
		return report{}, err
	}
	return report{
		Themes: subjects.Themes, Stories: events.Stories, themes: subjects,
		Header: ranked.Header, Stats: stats, Terms: ranked.Terms, Categories: categories.Categories, CategoriesAsOf: categories.AsOf,
		Phrases: phrases.Terms, latentReport: latent,
	}, nil
}

func (c *runCommand) write(page *render.Page, r report) {
	const wordsPerCategory = 8
	page.Summary(r.Stats)
	page.Heading("Themes")
	page.ThemeTable(r.themes)
	if len(r.Stories) > 0 && r.Stories[0].Documents > 1 {
		page.Heading("Stories")
		page.StoryTable(slices.DeleteFunc(r.Stories, func(s schema.Story) bool { return s.Documents == 1 }))
	}
	page.Heading("Representative terms")
	page.Terms(&schema.Terms{Measure: schema.MeasureTFKLI, Terms: r.Terms}, "documents")
	if len(r.Phrases) > 0 {
		page.Heading("Phrases")
		page.Phrases(&schema.Phrases{Terms: r.Phrases})
	}

	page.Heading("By category")
	shown := r.Categories
	if c.List.Top > 0 {
		shown = shown[:min(len(shown), c.List.Top)]
	}
	for i, category := range shown {
		shown[i].Terms = category.Terms[:min(len(category.Terms), wordsPerCategory)]
	}
	page.Categories(shown)
	if hidden := len(r.Categories) - len(shown); hidden > 0 {
		page.Line("… and %s more; raise --top to see them.", render.Count(hidden))
	}
	r.write(page)
}

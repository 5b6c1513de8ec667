package cli

import (
	"cmp"
	"errors"
	"os"
	"slices"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/query/phrases"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/web"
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
	// Trends is what the latest period has more of than all before it.
	Trends *schema.Trends `json:"trends"`
	latentReport

	// forPeople has the lists as the text and the page show them, without numbers and filler.
	forPeople web.Report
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
	if pageFile != nil {
		a.status.Note("Wrote the report to %s.", c.HTML)
	}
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
	top, exclude := c.List.Top, c.Exclude.ExcludeTerms
	// Rankings are asked for with terms to spare, since the lists for people leave some out.
	long := c.List.list()
	if top > 0 {
		long.Top = new(top + min(top, 1000) + 30)
	}
	ranked, err := ask(s, terms.Terms, schema.TermsQuery{List: long, ExcludeTerms: exclude})
	if err != nil {
		return report{}, err
	}
	stats, statsErr := ask(s, terms.Stats, schema.Query{})
	labelled, categoriesErr := ask(s, categories.Categories, schema.CategoriesQuery{List: long, ExcludeTerms: exclude})
	paired, phrasesErr := ask(s, phrases.Phrases, schema.PhrasesQuery{List: long, ExcludeTerms: exclude})
	rising, trendsErr := ask(s, trends.Trends, schema.TrendsQuery{List: long, ExcludeTerms: exclude})
	if err := cmp.Or(statsErr, categoriesErr, phrasesErr, trendsErr); err != nil {
		return report{}, err
	}
	latent, err := gatherLatent(s, c.List.list(), exclude)
	if err != nil {
		return report{}, err
	}
	request := schema.GroupsQuery{List: c.List.list(), Fresh: true, ExcludeTerms: exclude}
	events, err := ask(s, stories.Stories, request)
	if err != nil {
		return report{}, err
	}
	request.Top, request.ExcludeTerms = new(0), slices.Concat(exclude, web.Filler())
	subjects, err := ask(s, themes.Themes, request)
	if schema.HasCode(err, schema.CodeTooLarge) {
		subjects = &schema.Themes{Fit: schema.Fit{Reason: err.Error()}}
	} else if err != nil {
		return report{}, err
	}

	shown := web.Report{Stats: stats, Themes: subjects, Stories: events, Trends: rising, Categories: labelled, Terms: ranked, Phrases: paired}
	result := report{
		Header: ranked.Header, Stats: stats, Themes: subjects.Themes, Stories: events.Stories, Trends: new(*rising),
		Terms: query.First(ranked.Terms, top), Phrases: query.First(paired.Terms, top),
		Categories: slices.Clone(labelled.Categories), CategoriesAsOf: labelled.AsOf, latentReport: latent, forPeople: shown.ForPeople(top),
	}
	result.Trends.Terms = query.First(rising.Terms, top)
	for i, category := range result.Categories {
		result.Categories[i].Terms = query.First(category.Terms, top)
	}
	return result, nil
}

func (c *runCommand) write(page *render.Page, r report) {
	shown := r.forPeople
	page.Summary(r.Stats)
	page.Heading("Themes")
	page.ThemeTable(shown.Themes)
	if len(shown.Stories.Stories) > 0 {
		page.Heading("Stories")
		page.StoryTable(shown.Stories.Stories)
	}
	if len(shown.Trends.Terms) > 0 {
		page.Heading("What changed")
		page.Trends(shown.Trends)
	}

	page.Heading("By category")
	largest := query.First(shown.Categories.Categories, c.List.Top)
	page.Categories(largest)
	if hidden := len(r.Categories) - len(largest); hidden > 0 {
		page.Line("… and %s more; raise --top to see them.", render.Count(hidden))
	}
	page.Heading("Representative terms")
	page.Terms(shown.Terms, "documents")
	if len(shown.Phrases.Terms) > 0 {
		page.Heading("Phrases")
		page.Phrases(shown.Phrases)
	}
	latent := r.latentReport
	latent.Topics = slices.Clone(latent.Topics)
	for i, topic := range latent.Topics {
		latent.Topics[i].Terms = slices.DeleteFunc(slices.Clone(topic.Terms), func(t schema.Loading) bool { return !web.Telling(t.Display) })
	}
	latent.write(page)
}

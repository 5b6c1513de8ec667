package cli

import (
	"math"

	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/schema"
)

type listFlags struct {
	Top int `placeholder:"N" default:"20" help:"How many to list (default 20); 0 lists all."`
}

func (f listFlags) list() schema.List { return schema.List{Top: &f.Top} }

type scopeFlags struct {
	Unit   string      `enum:"document,category" default:"document" placeholder:"category" help:"Treat each category as one document."`
	Filter filterFlags `embed:""`
}

func (f scopeFlags) scope() schema.Scope { return schema.Scope{Unit: f.Unit, Tag: f.Filter.tag()} }

type excludeFlags struct {
	ExcludeTerms []string `placeholder:"WORD" help:"Hide these words from the list, without a recount."`
}

type statsCommand struct {
	Filter filterFlags `embed:""`
}

func (c *statsCommand) Run(a *app) error {
	return askAndShow(a, terms.StatsOf, schema.StatsQuery{Filter: c.Filter.filter()}, a.page.Stats)
}

type termsCommand struct {
	Measure  string       `enum:"tfkli,tfidf" default:"tfkli" placeholder:"tfkli|tfidf" help:"The information in a term: its divergence from the corpus (the default), or its idf."`
	Document *string      `placeholder:"ID" help:"Rank the terms of one document."`
	Draws    float64      `default:"1" placeholder:"K" help:"Weight by the chance of meeting a term in K draws. More favours specific words; inf ignores frequency."`
	TF       string       `enum:"linear,sqrt,log,flat" default:"linear" placeholder:"SCALE" help:"How a count becomes a probability: linear (the default), sqrt, log or flat."`
	Discount float64      `placeholder:"D" help:"Subtract this from every count."`
	Scope    scopeFlags   `embed:""`
	Exclude  excludeFlags `embed:""`
	List     listFlags    `embed:""`
}

func (termsCommand) Help() string {
	return `A term's score is its probability times its information. A single --category ranks that category's terms against the other categories.

    fqstream terms --top 50
    fqstream terms --category sport --measure tfidf --draws 1000
    fqstream terms --document n042`
}

func (c *termsCommand) Run(a *app) error {
	if !(c.Draws > 0) || !(c.Discount >= 0) || math.IsInf(c.Discount, 0) {
		return usageError("--draws must be above 0, or inf, and --discount a number from 0")
	}
	chosen, _, category := c.Scope.Filter.split()
	query := schema.TermsQuery{
		List: c.List.list(), Filter: chosen, Scope: c.Scope.scope(), Measure: c.Measure, Draws: (*schema.Draws)(&c.Draws), TF: c.TF, Discount: c.Discount,
		Category: category, Document: (*schema.Name)(c.Document), ExcludeTerms: c.Exclude.ExcludeTerms,
	}
	unit := "documents"
	if category != nil || c.Scope.Unit == schema.UnitCategory {
		unit = "categories"
	}
	return askAndShow(a, terms.Terms, query, func(terms *schema.Terms) { a.page.Terms(terms, unit) })
}

type documentsCommand struct {
	Scope scopeFlags `embed:""`
	List  listFlags  `embed:""`
}

func (c *documentsCommand) Run(a *app) error {
	return askAndShow(a, terms.Documents, schema.DocumentsQuery{List: c.List.list(), Filter: c.Scope.Filter.withoutTag(), Scope: c.Scope.scope()}, a.page.Documents)
}

type compareCommand struct {
	Scope scopeFlags `embed:""`
	List  listFlags  `embed:""`
}

func (compareCommand) Help() string {
	return `This is Figure 2 of Aizawa's paper: the two measures agree where documents are of like size, and part where they are not.

    fqstream compare --top 0
    fqstream compare --unit category`
}

func (c *compareCommand) Run(a *app) error {
	return askAndShow(a, terms.Compare, schema.CompareQuery{List: c.List.list(), Filter: c.Scope.Filter.withoutTag(), Scope: c.Scope.scope()}, a.page.Comparison)
}

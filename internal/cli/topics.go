package cli

import (
	"strconv"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

// matrixFlags say how counts are weighted. They are zero where they were left out.
type matrixFlags struct {
	Weighting string `placeholder:"NAME" group:"model" help:"none, tf-idf, log-idf (a new corpus's), gf-idf, gf-idf-printed or log-entropy."`
	MinDF     *int   `placeholder:"N" group:"model" name:"min-df" help:"Leave out terms that are in fewer documents (a new corpus has 2)."`
	Normalize *bool  `negatable:"" group:"model" help:"Scale each document to unit length, as a new corpus does."`
}

// modelFlags set the corpus's own LSI model or, on a query, depart from it.
type modelFlags struct {
	Matrix  matrixFlags `embed:""`
	Rank    string      `placeholder:"RANK" group:"model" help:"The number of dimensions, or a rule to choose it: auto (a new corpus's), pl, amdl or pa."`
	MaxRank *int        `placeholder:"N" group:"model" help:"Cap a rank that a rule chose (a new corpus has 200)."`
}

func (f modelFlags) choice() schema.ModelChoice {
	return schema.ModelChoice{MatrixChoice: schema.MatrixChoice(f.Matrix), Rank: schema.Name(f.Rank), MaxRank: f.MaxRank}
}

func (f modelFlags) apply(model *schema.Model) error {
	*model = topics.Choose(*model, f.choice())
	_, err := topics.Options(*model)
	return err
}

func modelSettings(model schema.Model) [][2]string {
	return [][2]string{
		{"weighting", model.Weighting},
		{"min-df", strconv.Itoa(model.MinDF)},
		{"normalize", strconv.FormatBool(model.Normalize)},
		{"rank", model.Rank},
		{"max-rank", strconv.Itoa(model.MaxRank)},
	}
}

// fitFlags choose the model that answers a query.
type fitFlags struct {
	Model modelFlags `embed:""`
	Fresh freshFlags `embed:""`
}

func (f fitFlags) choice(s *session) schema.ModelChoice {
	choice := f.Model.choice()
	choice.Fresh = f.Fresh.wanted(s)
	return choice
}

type dimensionsCommand struct {
	Estimate bool        `help:"Estimate the spectrum, as on a large corpus, even where all of it could be computed."`
	Matrix   matrixFlags `embed:""`
	Fresh    freshFlags  `embed:""`
}

func (dimensionsCommand) Help() string {
	return `Three rules read the answer from the singular values: profile likelihood, description length and parallel analysis.

    fqstream dimensions
    fqstream dimensions --weighting gf-idf --no-normalize`
}

func (c *dimensionsCommand) Run(a *app) error {
	return askInSession(a, topics.Dimensions, func(s *session) schema.DimensionsQuery {
		return schema.DimensionsQuery{MatrixChoice: schema.MatrixChoice(c.Matrix), Fresh: c.Fresh.wanted(s), Estimate: c.Estimate}
	}, a.page.Dimensions)
}

type topicsCommand struct {
	Top      int          `placeholder:"N" default:"20" help:"Terms for each topic, from its two ends (default 20); 0 lists all."`
	Topics   *int         `placeholder:"N" help:"List only the strongest topics (default 10, or all with --json); 0 lists all."`
	Examples int          `placeholder:"N" default:"2" help:"Typical documents at each end of a topic (default 2)."`
	Exclude  excludeFlags `embed:""`
	Fit      fitFlags     `embed:""`
}

func (topicsCommand) Help() string {
	return `A topic is one dimension of the model, and sets the terms at its + end against those at its − end. Model flags that differ from the corpus's settings get a fit of their own, which replaces nothing.

    fqstream topics
    fqstream topics --rank 50 --weighting log-entropy --topics 0`
}

func (c *topicsCommand) Run(a *app) error {
	const topicsForPeople = 10
	query := schema.TopicsQuery{List: schema.List{Top: &c.Top}, Examples: &c.Examples, ExcludeTerms: c.Exclude.ExcludeTerms}
	if c.Topics != nil {
		query.Topics = *c.Topics
	} else if !a.JSON {
		query.Topics = topicsForPeople
	}
	return askInSession(a, topics.Topics, func(s *session) schema.TopicsQuery {
		query.ModelChoice = c.Fit.choice(s)
		return query
	}, func(topics *schema.Topics) {
		a.page.Topics(topics)
		if hidden := topics.Rank - len(topics.Topics); hidden > 0 {
			a.page.Line("")
			a.page.Line("… and %s more; raise --topics to see them.", render.Count(hidden))
		}
	})
}

// latentReport is the part of run's report that LSI gives.
type latentReport struct {
	Dimensions *schema.Dimensions `json:"dimensions"`
	Topics     []schema.Topic     `json:"topics"`
	// TopicsReason says why there are fewer topics than the rank's rule chose, or none.
	TopicsReason string `json:"topics_reason,omitzero"`
}

// gatherLatent measures first, so that the fit need not. A corpus too large for either still gets the rest of its report.
func gatherLatent(s *session, list schema.List, exclude []string) (latentReport, error) {
	dimensions, err := ask(s, topics.Dimensions, schema.DimensionsQuery{Fresh: true})
	if schema.HasCode(err, schema.CodeTooLarge) {
		dimensions = &schema.Dimensions{Fit: schema.Fit{Reason: err.Error()}}
	} else if err != nil {
		return latentReport{}, err
	}
	if *list.Top == 0 { // Every term of every topic is a table for `export`, and no report.
		list.Top = nil
	}
	topics, err := ask(s, topics.Topics, schema.TopicsQuery{List: list, ModelChoice: schema.ModelChoice{Fresh: true}, ExcludeTerms: exclude})
	if schema.HasCode(err, schema.CodeTooLarge) {
		topics = &schema.Topics{Fit: schema.Fit{Reason: err.Error()}}
	} else if err != nil {
		return latentReport{}, err
	}
	return latentReport{Dimensions: dimensions, Topics: topics.Topics, TopicsReason: topics.Reason}, nil
}

func (r latentReport) write(page *render.Page) {
	const topicsShown = 8
	page.Heading("Dimensions")
	page.Cuts(r.Dimensions)
	if r.Dimensions.PL == 0 && len(r.Topics) == 0 {
		return
	}
	page.Heading("Topics")
	page.TopicTable(query.First(r.Topics, topicsShown))
	if hidden := len(r.Topics) - topicsShown; hidden > 0 {
		page.Line("… and %s more. To see them, `fqstream feed` the files and ask `fqstream topics`.", render.Count(hidden))
	}
	page.Reason(r.TopicsReason)
}

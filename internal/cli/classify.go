package cli

import (
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/schema"
)

type categoriesCommand struct {
	Replay  bool         `help:"Work out the running accuracy from counts, if no service has scored the newest documents."`
	Exclude excludeFlags `embed:""`
	List    listFlags    `embed:""`
	Filter  filterFlags  `embed:""`
}

func (categoriesCommand) Help() string {
	return `--top is the number of terms for each category. The running accuracy is that of the last 1,000 labelled documents, each predicted before it was learnt from.`
}

func (c *categoriesCommand) Run(a *app) error {
	return askInSession(a, categories.Categories, func(s *session) schema.CategoriesQuery {
		return schema.CategoriesQuery{
			List: c.List.list(), Filter: c.Filter.filter(), ExcludeTerms: c.Exclude.ExcludeTerms, Replay: freshFlags{Fresh: c.Replay}.wanted(s),
		}
	}, a.page.CategoriesAndModel)
}

type confidenceFlags struct {
	MinConfidence float64 `placeholder:"P" help:"Predict nothing where the confidence, from 0 to 1, is below this."`
}

// methodFlags say how to classify.
type methodFlags struct {
	Method        string          `enum:"auto,svm,born,fq-sigma,fq-pi,n-bayes,tfidf-cos" default:"auto" placeholder:"NAME" help:"auto (the default), svm, born, or one of Aizawa's: fq-sigma, fq-pi, n-bayes, tfidf-cos."`
	Smoothing     *string         `enum:"mixture,laplace,freq" placeholder:"NAME" help:"For Aizawa's methods: mixture (the default), laplace or freq."`
	MixtureWeight *float64        `placeholder:"R" help:"The weight of a term's own counts under mixture, from 0 to 1. By default the counts choose it."`
	Confidence    confidenceFlags `embed:""`
	Fresh         freshFlags      `embed:""`
}

func (f methodFlags) query(list schema.List) schema.ClassifyQuery {
	query := schema.ClassifyQuery{List: list, Method: f.Method, MixtureWeight: f.MixtureWeight, MinConfidence: f.Confidence.MinConfidence}
	if f.Smoothing != nil {
		query.Smoothing = *f.Smoothing
	}
	return query
}

type classifyCommand struct {
	Paths   []string       `arg:"" optional:"" name:"path" help:"Files or folders of documents, as for feed; - is standard input."`
	Text    *string        `placeholder:"TEXT" help:"Classify this text instead of files."`
	Method  methodFlags    `embed:""`
	Explain bool           `help:"Show the terms that decided, and by how much."`
	List    listFlags      `embed:""`
	Files   source.Options `embed:""`
}

func (classifyCommand) Help() string {
	return `The documents are not stored, and teach nothing. Answers come in the order of the input; --top is the number of scores in each.

    fqstream classify --explain --text "The striker scored twice"
    fqstream classify --min-confidence 0.9 --json tickets.csv`
}

// classified is one line of classify's JSON.
type classified struct {
	schema.Header
	ModelAsOf     uint64   `json:"model_as_of,omitzero"`
	MixtureWeight *float64 `json:"mixture_weight,omitzero"`
	schema.Classification
}

func (c *classifyCommand) Run(a *app) error {
	query := c.Method.query(c.List.list())
	query.Text, query.Explain = c.Text, c.Explain
	if _, err := categories.Options(query); err != nil {
		return err
	}
	if (c.Text == nil) == (len(c.Paths) == 0) {
		return usageError("give either files to classify, or --text")
	}
	if c.Text == nil {
		return c.classifyFiles(a, query)
	}
	return askInSession(a, categories.Classify, func(s *session) schema.ClassifyQuery {
		query.Fresh = c.Method.Fresh.wanted(s)
		return query
	}, func(r *schema.Classifications) { a.page.Classification(r.Classification) })
}

// classifyFiles writes answers as they come, so that it can follow a pipe.
func (c *classifyCommand) classifyFiles(a *app, query schema.ClassifyQuery) error {
	input, err := inputFlags{Paths: c.Paths, Files: c.Files}.open(a)
	if err != nil && (len(c.Paths) > 1 || strings.Contains(c.Paths[0], " ")) {
		return fmt.Errorf("%w (arguments are files; to classify words, use --text)", err)
	}
	if err != nil {
		return err
	}
	if !a.JSON {
		query.Top = new(1)
	}
	return a.connected(toRead, func(s *session) error {
		query.Fresh = c.Method.Fresh.wanted(s)
		titled := false
		return s.inBatches(input, *query.Top, func(batch []question) error {
			reply, err := s.classify(&query, batch)
			if err != nil {
				return err
			}
			if !titled && !a.JSON {
				a.page.VerdictTitles()
				titled = true
			}
			for i, result := range reply.Results {
				result.ID = batch[i].name
				show(a, classified{reply.Header, reply.ModelAsOf, reply.MixtureWeight, result}, func(classified) {
					a.page.Verdict(result.ID, result.Verdict, "")
					a.page.Explanation(result.Explanation)
				})
			}
			return a.page.Flush()
		})
	})
}

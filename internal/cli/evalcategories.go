package cli

import (
	"cmp"
	"errors"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query/categories"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

type evalCategoriesCommand struct {
	Input   inputFlags  `embed:""`
	Method  methodFlags `embed:""`
	Compare bool        `help:"Also try every method under every smoothing, as Table 2 of Aizawa's paper does."`
	Top     int         `placeholder:"N" default:"10" help:"How many confusions to list (default 10); 0 lists all."`
}

func (evalCategoriesCommand) Help() string {
	return `The documents are not stored. Use ones that the corpus has not been fed, or the figures will flatter.

    fqstream feed train.csv && fqstream eval categories test.csv
    fqstream eval categories --compare test.csv`
}

// trial is one way of classifying, and how it is doing.
type trial struct {
	query      schema.ClassifyQuery
	evaluation classify.Evaluation
	last       *schema.Classifications
}

func (t *trial) method() render.Method {
	m := render.Method{Method: t.query.Method, MixtureWeight: t.last.MixtureWeight}
	if classify.Method(m.Method).Smoothed() {
		m.Smoothing = cmp.Or(t.query.Smoothing, string(classify.Mixture))
	}
	return m
}

// trials returns the chosen method, and then those to compare it with.
func (c *evalCategoriesCommand) trials() ([]*trial, error) {
	chosen := c.Method.query(schema.List{Top: new(1)})
	trials := []*trial{{query: chosen}}
	for _, method := range classify.Methods() {
		for _, smoothing := range classify.Smoothings() {
			if c.Compare && (method.Smoothed() || smoothing == classify.Mixture) {
				other := chosen
				other.Method, other.Smoothing = string(method), string(smoothing)
				trials = append(trials, &trial{query: other})
			}
		}
	}
	for _, t := range trials {
		if c.Compare && !classify.Method(t.query.Method).Smoothed() && t != trials[0] {
			t.query.Smoothing = ""
		}
		if c.Compare && !categories.UsesMixture(t.query) {
			t.query.MixtureWeight = nil
		}
		if _, err := categories.Options(t.query); err != nil {
			return nil, err
		}
	}
	return trials, nil
}

func (c *evalCategoriesCommand) Run(a *app) error {
	if c.Top < 0 {
		return usageError("--top is %d: give a positive number, or 0 for all", c.Top)
	}
	trials, err := c.trials()
	if err != nil {
		return err
	}
	input, err := c.Input.open(a)
	if err != nil {
		return err
	}
	var result render.CategoryEvaluation
	err = a.connected(toRead, func(s *session) error {
		for _, t := range trials {
			t.query.Fresh = c.Method.Fresh.wanted(s)
		}
		return s.inBatches(input, 1, func(batch []question) error {
			tests := slices.DeleteFunc(batch, func(q question) bool { return len(q.labels) == 0 })
			result.Unlabelled += len(batch) - len(tests)
			return s.try(trials, tests)
		})
	})
	if err != nil && !errors.Is(err, errRejections) {
		return err
	}
	chosen := trials[0]
	if chosen.last == nil {
		return errors.New(`no document of the input has a label to compare with: add "labels", or name their field with --label-field`)
	}
	result.Header, result.ModelAsOf, result.Method, result.Report = chosen.last.Header, chosen.last.ModelAsOf, chosen.method(), chosen.evaluation.Report(c.Top)
	for _, t := range trials[1:] {
		r := t.evaluation.Report(1)
		result.Methods = append(result.Methods, render.MethodQuality{Method: t.method(), Answered: r.Answered, Accuracy: r.Accuracy, MicroF1: r.MicroF1, MacroF1: r.MacroF1})
	}
	show(a, result, a.page.CategoryEvaluation)
	return err
}

func (s *session) try(trials []*trial, tests []question) (err error) {
	if len(tests) == 0 {
		return nil
	}
	for _, t := range trials {
		if t.last, err = s.classify(&t.query, tests); err != nil {
			return err
		}
		for i, result := range t.last.Results {
			if result.Reason == string(classify.NoLabels) {
				return errors.New("there is nothing to evaluate, since " + result.Message)
			}
			t.evaluation.Add(tests[i].labels, result.Predicted, result.Confidence)
		}
	}
	return nil
}

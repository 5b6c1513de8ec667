package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/schema"
)

// CategoryEvaluation is the output of `eval categories`.
type CategoryEvaluation struct {
	schema.Header
	ModelAsOf uint64 `json:"model_as_of,omitzero"`
	Method
	classify.Report
	// Unlabelled counts the documents that were left out for having no label.
	Unlabelled int             `json:"unlabelled"`
	Methods    []MethodQuality `json:"methods,omitzero"`
}

// Method names a way of classifying.
type Method struct {
	Method        string   `json:"method"`
	Smoothing     string   `json:"smoothing,omitzero"`
	MixtureWeight *float64 `json:"mixture_weight,omitzero"`
}

func (m Method) name() string {
	if m.MixtureWeight != nil {
		return fmt.Sprintf("%s %s (r = %.3f)", m.Method, m.Smoothing, *m.MixtureWeight)
	}
	return strings.TrimSpace(m.Method + " " + m.Smoothing)
}

// MethodQuality is one row of a comparison of methods.
type MethodQuality struct {
	Method
	Answered int     `json:"answered"`
	Accuracy float64 `json:"accuracy"`
	MicroF1  float64 `json:"micro_f1"`
	MacroF1  float64 `json:"macro_f1"`
}

func fraction(share float64) string { return fmt.Sprintf("%.4f", share) }

// CategoryEvaluation writes how well a classifier did.
func (p *Page) CategoryEvaluation(e CategoryEvaluation) {
	p.Line("%s on %s, of which it answered %s.", e.name(), Counted(e.Documents, "labelled document"), Count(e.Answered))
	if e.Unlabelled > 0 {
		p.Line("Left out %s.", Counted(e.Unlabelled, "unlabelled document"))
	}
	figures := [][2]string{
		{"accuracy", fraction(e.Accuracy)}, {"micro-F1", fraction(e.MicroF1)}, {"macro-F1", fraction(e.MacroF1)},
		{"calibration error", fraction(e.CalibrationError)},
	}
	if e.BestLabelAccuracy > e.Accuracy {
		figures = slices.Insert(figures, 1, [2]string{"best label right", fraction(e.BestLabelAccuracy)})
	}
	p.Pairs(figures)
	section(p, "By category", e.Categories,
		[]Column{Text("category"), Number("documents"), Number("predicted"), Number("precision"), Number("recall"), Number("F1")},
		func(c classify.CategoryReport) []string {
			return []string{label(c.Label), Count(c.Support), Count(c.Predicted), fraction(c.Precision), fraction(c.Recall), fraction(c.F1)}
		})
	section(p, "Worst confusions", e.Confusions, []Column{Text("category"), Text("taken for"), Number("documents")},
		func(c classify.Confusion) []string {
			return []string{label(c.Label), label(c.Predicted), Count(c.Count)}
		})
	section(p, "Precision against coverage", e.Coverage,
		[]Column{Number("min confidence"), Number("answered"), Number("coverage"), Number("precision")},
		func(c classify.Coverage) []string {
			precision := "-"
			if c.Answered > 0 {
				precision = fraction(c.Precision)
			}
			return []string{fmt.Sprintf("%.2f", c.MinConfidence), Count(c.Answered), fraction(c.Coverage), precision}
		})
	section(p, "Methods", e.Methods, []Column{Text("method"), Number("answered"), Number("accuracy"), Number("micro-F1"), Number("macro-F1")},
		func(m MethodQuality) []string {
			return []string{m.name(), Count(m.Answered), fraction(m.Accuracy), fraction(m.MicroF1), fraction(m.MacroF1)}
		})
}

// section writes a table under a heading, unless it has no rows.
func section[T any](p *Page, heading string, items []T, columns []Column, row func(T) []string) {
	if len(items) == 0 {
		return
	}
	rows := make([][]string, len(items))
	for i, item := range items {
		rows[i] = row(item)
	}
	p.Heading(heading)
	p.Table(columns, rows)
}

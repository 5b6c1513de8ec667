package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/mattn/go-runewidth"

	"github.com/fqstream/fqstream/schema"
)

func label(name string) string { return cmp.Or(name, `""`) }

func labels(names []string) string {
	if len(names) == 0 {
		return "-"
	}
	shown := make([]string, len(names))
	for i, name := range names {
		shown[i] = label(name)
	}
	return strings.Join(shown, ", ")
}

func percent(share float64) string { return fmt.Sprintf("%.1f%%", 100*share) }

// CategoriesAndModel writes the categories, and below them how their classifier is doing.
func (p *Page) CategoriesAndModel(reply *schema.Categories) {
	p.Categories(reply.Categories)
	if len(reply.Categories) == 0 {
		return
	}
	p.Line("")
	switch a := reply.RunningAccuracy; {
	case a == nil:
		p.Line("Running accuracy: no labelled document has been predicted yet.")
	case a.Replayed:
		p.Line("Running accuracy: %s of the last %s, replayed from counts alone.", percent(a.Accuracy), Counted(a.Documents, "labelled document"))
	default:
		p.Line("Running accuracy: %s of the last %s; %s of all %s.",
			percent(a.Accuracy), Counted(a.Documents, "labelled arrival"), percent(a.OverallAccuracy), Count(a.OverallDocuments))
	}
	if a := reply.RunningAccuracy; a != nil && a.BestLabelAccuracy > a.Accuracy {
		p.Line("That needs all of a document's labels and no others. The best label alone was right for %s.", percent(a.BestLabelAccuracy))
	}
	if m := reply.Model; m != nil {
		state := "up to date"
		if m.Stale {
			state = "the labelled documents have changed since"
		}
		p.Line("Model: %s as of message %d (%s).", Counted(m.Documents, "labelled document"), m.AsOf, state)
		p.caveat(m.Message)
	}
}

func (p *Page) caveat(message string) {
	if message != "" {
		p.Line("Note: %s.", message)
	}
}

// Classification writes the answer for one text.
func (p *Page) Classification(c *schema.Classification) {
	if len(c.Predicted) == 0 {
		p.Line("No prediction: %s.", c.Message)
	} else {
		p.Line("%s (confidence %.3f)", labels(c.Predicted), c.Confidence)
		p.caveat(c.Message)
	}
	if len(c.Scores) == 0 {
		return
	}
	scale := Scale(c.Scores, func(s schema.LabelScore) float64 { return s.Score })
	rows := make([][]string, len(c.Scores))
	for i, s := range c.Scores {
		rows[i] = []string{label(s.Label), scale(s.Score)}
	}
	p.Line("")
	p.Table([]Column{Text("category"), Number("score")}, rows)
	p.Explanation(c.Explanation)
}

// Explanation writes the terms that decided, if there are any.
func (p *Page) Explanation(e *schema.Explanation) {
	if e == nil || len(e.Terms) == 0 {
		return
	}
	scale := Scale(e.Terms, func(t schema.Evidence) float64 { return max(t.Weight, -t.Weight, t.RivalWeight, -t.RivalWeight) })
	columns := []Column{Text("term"), Number("count"), Number(label(e.Label))}
	if e.Rival != nil {
		columns = append(columns, Number(label(*e.Rival)), Number("lead"))
	}
	rows := make([][]string, len(e.Terms))
	for i, t := range e.Terms {
		rows[i] = []string{t.Display, Count(t.Count), scale(t.Weight), scale(t.RivalWeight), scale(t.Weight - t.RivalWeight)}[:len(columns)]
	}
	p.Line("")
	p.Table(columns, rows)
	p.Line("")
}

// verdictLine has columns of fixed width, since a stream's rows are written before the next are known.
func (p *Page) verdictLine(id, predicted, confidence, rest string) {
	const idWidth, labelWidth = 20, 24
	p.write(strings.TrimRight(fmt.Sprintf("%s  %s  %10s  %s",
		runewidth.FillRight(Safe(id), idWidth), runewidth.FillRight(Safe(predicted), labelWidth), confidence, Safe(rest)), " "))
}

// VerdictTitles writes the titles of [Page.Verdict]'s columns.
func (p *Page) VerdictTitles() { p.verdictLine("id", "predicted", "confidence", "") }

// Verdict writes one document's answer on a line, followed by a remark.
func (p *Page) Verdict(id string, v schema.Verdict, remark string) {
	if v.Reason != "" {
		remark = "(" + v.Reason + ") " + remark
	}
	p.verdictLine(id, labels(v.Predicted), fmt.Sprintf("%.3f", v.Confidence), remark)
}

// Prediction writes a stored document's answer on a line, with its own labels and keywords.
func (p *Page) Prediction(prediction schema.Prediction) {
	remark := strings.Join(prediction.Keywords, ", ")
	if len(prediction.Labels) > 0 {
		remark = "[" + labels(prediction.Labels) + "] " + remark
	}
	p.Verdict(prediction.ID, prediction.Verdict, remark)
}

// Predictions writes a list of predictions, or the given line if it is empty.
func (p *Page) Predictions(predictions []schema.Prediction, none string) {
	if len(predictions) == 0 {
		p.Line("%s", none)
		return
	}
	p.verdictLine("id", "predicted", "confidence", "[own labels] keywords")
	for _, prediction := range predictions {
		p.Prediction(prediction)
	}
}

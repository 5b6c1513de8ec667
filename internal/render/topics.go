package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// Reason writes why an answer is less than was asked for, if it is.
func (p *Page) Reason(reason string) {
	if reason != "" {
		p.Line("Note: %s.", reason)
	}
}

func matrix(m schema.Matrix) string {
	return fmt.Sprintf("%s, min-df %d, %s", m.Weighting, m.MinDF, map[bool]string{true: "normalized", false: "not normalized"}[m.Normalize])
}

func (p *Page) age(header schema.Header, fit schema.Fit) {
	if fit.ModelAsOf < header.AsOf {
		p.Line("Fitted at message %d of %d; --fresh fits again.", fit.ModelAsOf, header.AsOf)
	}
}

// Cuts writes each rule's number of dimensions.
func (p *Page) Cuts(d *schema.Dimensions) {
	if d.PL == 0 {
		p.Line("No dimensions: %s.", d.Reason)
		return
	}
	title := "dimensions"
	if d.Estimated {
		title = "estimated dimensions"
	}
	p.Table([]Column{Text("rule"), Number(title), Text("")}, [][]string{
		{"pl", Count(d.PL), "profile likelihood"},
		{"amdl", Count(d.AMDL), "description length"},
		{"pa", Count(d.PA), "parallel analysis, which --rank auto follows"},
	})
	p.Reason(d.Reason)
}

// Dimensions writes the scree curve, and below it the cuts.
func (p *Page) Dimensions(d *schema.Dimensions) {
	if d.PL > 0 {
		p.Line("Singular values of %s by %s (%s)", Counted(d.Documents, "document"), Counted(d.Terms, "term"), matrix(d.Matrix))
		p.Line("")
	}
	if d.PL > 0 && len(d.Scree) > 1 {
		for _, line := range scree(d, min(cmp.Or(p.width, 80), 100)) {
			p.write(strings.TrimRight(line, " "))
		}
		p.Line("")
	}
	p.Cuts(d)
	p.age(d.Header, d.Fit)
}

// end returns the words at one end of a topic, or at most limit of them if that is positive.
func end(topic schema.Topic, sign float64, limit int) string {
	var words []string
	for _, term := range topic.Terms {
		if term.Loading*sign > 0 && (limit <= 0 || len(words) < limit) {
			words = append(words, term.Display)
		}
	}
	return strings.Join(words, ", ")
}

// Topics writes each topic's two ends, with their typical documents.
func (p *Page) Topics(t *schema.Topics) {
	if t.Rank == 0 {
		p.Line("No topics: %s.", t.Reason)
		return
	}
	chosen := ""
	if t.Rule != "" && !t.Capped {
		chosen = ", chosen by " + t.Rule
	}
	p.Line("Rank %d%s (%s)", t.Rank, chosen, matrix(t.Matrix))
	p.Reason(t.Reason)
	p.age(t.Header, t.Fit)
	for _, topic := range t.Topics {
		p.Heading(fmt.Sprintf("Topic %d, singular value %.4g", topic.ID, topic.SingularValue))
		var rows [][]string
		for i, sign := range []float64{1, -1} {
			var lines []string
			if words := end(topic, sign, 0); words != "" {
				lines = append(lines, words)
			}
			for _, hit := range topic.Documents {
				if hit.Score*sign > 0 {
					lines = append(lines, "  "+hit.ID+": "+hit.Preview)
				}
			}
			mark := []string{"+", "−"}[i]
			for _, line := range lines {
				rows, mark = append(rows, []string{mark, line}), ""
			}
		}
		p.Table([]Column{Text(""), Text("")}, rows)
	}
}

// TopicTable writes a line for each topic.
func (p *Page) TopicTable(topics []schema.Topic) {
	const terms = 5
	if len(topics) == 0 {
		p.Line("No topics.")
		return
	}
	rows := make([][]string, len(topics))
	for i, topic := range topics {
		words := end(topic, 1, terms)
		if against := end(topic, -1, terms); against != "" {
			words += "  ↔  " + against
		}
		rows[i] = []string{Count(topic.ID), words}
	}
	p.Table([]Column{Number("topic"), Text("one end  ↔  the other")}, rows)
}

// Hits writes found documents, or why there are none.
func (p *Page) Hits(hits []schema.Hit, reason string) {
	if len(hits) == 0 {
		p.Line("No hits: %s.", reason)
		return
	}
	scale := Scale(hits, func(hit schema.Hit) float64 { return hit.Score })
	rows := make([][]string, len(hits))
	for i, hit := range hits {
		rows[i] = []string{Count(i + 1), hit.ID, scale(hit.Score), hit.Preview}
	}
	p.Table([]Column{Number("#"), Text("id"), Number("score"), Text("")}, rows)
	p.Reason(reason)
}

// Related writes the terms nearest to one.
func (p *Page) Related(related *schema.Related) {
	if len(related.Terms) == 0 {
		p.Line("No terms: %s.", related.Reason)
		return
	}
	p.Terms(&schema.Terms{Measure: "score", Terms: related.Terms}, "documents")
}

// Weights writes a term's weight in each document.
func (p *Page) Weights(w *schema.Weights) {
	if len(w.Weights) == 0 {
		p.Line("No weights: %s.", w.Reason)
		return
	}
	p.Line("%s (%s)", w.Term, matrix(w.Matrix))
	rows := make([][]string, len(w.Weights))
	for i, entry := range w.Weights {
		rows[i] = []string{entry.ID, Count(entry.Count), fmt.Sprintf("%.4f", entry.Weight)}
	}
	p.Table([]Column{Text("id"), Number("count"), Number("weight")}, rows)
}

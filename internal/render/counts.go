package render

import (
	"fmt"
	"math"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// Summary writes a corpus's size on one line.
func (p *Page) Summary(stats *schema.Stats) {
	p.Line("%s, %s, %s, %s (as of message %d)", Counted(stats.Documents, "document"), Counted(stats.Terms, "term"),
		Counted(stats.Tokens, "token"), Counted(stats.Categories, "category"), stats.AsOf)
}

// Stats writes a corpus's totals.
func (p *Page) Stats(stats *schema.Stats) {
	rows := [][]string{
		{"documents", Count(stats.Documents)},
		{"terms", Count(stats.Terms)},
		{"tokens", Count(stats.Tokens)},
		{"categories", Count(stats.Categories)},
		{"rejected lines", Count(stats.Rejected)},
		{"duplicates", Count(stats.Duplicates)},
		{"late documents", Count(stats.Late)},
	}
	if stats.OversizedTerms > 0 {
		rows = append(rows, []string{"oversized terms", Count(stats.OversizedTerms)})
	}
	if stats.ErasedLabels > 0 {
		rows = append(rows, []string{"erased labels", Count(stats.ErasedLabels)})
	}
	if stats.UnknownRelabels > 0 {
		rows = append(rows, []string{"unknown relabels", Count(stats.UnknownRelabels)})
	}
	if stats.Gaps > 0 {
		rows = append(rows, []string{"lost messages", Count(stats.Gaps)})
	}
	p.Table([]Column{Text(""), Number("")}, append(rows,
		[]string{"mutual information", fmt.Sprintf("%.4f", stats.MutualInformation)}, []string{"as of message", Count(stats.AsOf)}))
}

const barWidth = 20

// Terms writes a ranking of terms. unit names what N_i counts.
func (p *Page) Terms(terms *schema.Terms, unit string) {
	if len(terms.Terms) == 0 {
		p.Line("No terms.")
		return
	}
	scale := Scale(terms.Terms, func(t schema.Term) float64 { return t.Score })
	rows := make([][]string, len(terms.Terms))
	best := math.Abs(terms.Terms[0].Score) // Under --document it can be negative, and then no term has a bar.
	for i, t := range terms.Terms {
		rows[i] = []string{Count(i + 1), t.Display, Count(t.Frequency), Count(t.Documents), scale(t.Score), Bar(t.Score/best, barWidth)}
	}
	p.Table([]Column{Number("#"), Text("term"), Number("count"), Number(unit), Number(terms.Measure), Text("")}, rows)
}

// Words returns the display forms of terms, as a list.
func Words(terms []schema.Term) string {
	words := make([]string, len(terms))
	for i, term := range terms {
		words[i] = term.Display
	}
	return strings.Join(words, ", ")
}

// Categories writes each category with its terms.
func (p *Page) Categories(categories []schema.Category) {
	if len(categories) == 0 {
		p.Line(`No categories: no document has "labels".`)
		return
	}
	rows := make([][]string, len(categories))
	for i, c := range categories {
		rows[i] = []string{label(c.Label), Count(c.Documents), Words(c.Terms)}
	}
	p.Table([]Column{Text("category"), Number("documents"), Text("terms")}, rows)
}

// Documents writes a ranking of documents.
func (p *Page) Documents(documents *schema.Documents) {
	if len(documents.Documents) == 0 {
		p.Line("No documents.")
		return
	}
	scale := Scale(documents.Documents, func(d schema.DocumentScore) float64 { return d.Score })
	rows := make([][]string, len(documents.Documents))
	for i, d := range documents.Documents {
		rows[i] = []string{Count(i + 1), d.ID, Count(d.Tokens), scale(d.Score), d.Preview}
	}
	p.Table([]Column{Number("#"), Text("id"), Number("tokens"), Number("score"), Text("")}, rows)
}

// Comparison writes tf-idf against tfkli, by frequency.
func (p *Page) Comparison(comparison *schema.Comparison) {
	classes := comparison.Frequencies
	if len(classes) == 0 {
		p.Line("No terms.")
		return
	}
	mean := Scale(classes, func(c schema.FrequencyClass) float64 { return c.MeanTFIDF })
	total := Scale(classes, func(c schema.FrequencyClass) float64 { return c.TotalTFIDF })
	rows := make([][]string, len(classes))
	for i, c := range classes {
		rows[i] = []string{
			Count(c.Frequency), Count(c.Terms), mean(c.MeanTFIDF), mean(c.MeanTFKLI), total(c.TotalTFIDF), total(c.TotalTFKLI),
			fmt.Sprintf("%.3f", c.Correlation),
		}
	}
	p.Table([]Column{
		Number("frequency"), Number("terms"), Number("mean tfidf"), Number("mean tfkli"),
		Number("total tfidf"), Number("total tfkli"), Number("correlation"),
	}, rows)
	p.Line("")
	p.Line("Correlation over all terms: %.3f", comparison.Correlation)
}

// Place says where a refused line was.
func Place(r schema.Rejection) string {
	if r.File != "" {
		return fmt.Sprintf("%s:%d", r.File, r.Line)
	}
	return fmt.Sprintf("message %d, line %d", r.AsOf, r.Line)
}

// Rejection writes a refused line's place and reason, and below them its start.
func (p *Page) Rejection(r schema.Rejection) {
	p.Line("%s: %s", Place(r), r.Reason)
	p.Line("    %.100s", r.Excerpt)
}

// Rejections writes the refused lines.
func (p *Page) Rejections(rejections *schema.Rejections) {
	for _, r := range rejections.Rejected {
		p.Rejection(r)
	}
	if shown := uint64(len(rejections.Rejected)); shown < rejections.Total {
		p.Line("These are the last %s of %s.", Count(shown), Counted(rejections.Total, "rejected line"))
	} else if shown == 0 {
		p.Line("No rejected lines.")
	}
}

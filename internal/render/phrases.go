package render

import (
	"cmp"

	"github.com/fqstream/fqstream/schema"
)

// Phrases writes a ranking of phrases.
func (p *Page) Phrases(phrases *schema.Phrases) {
	if len(phrases.Terms) == 0 {
		p.Line("No phrases: %s.", cmp.Or(phrases.Reason, "no two terms stand side by side"))
		return
	}
	scale := Scale(phrases.Terms, func(phrase schema.Phrase) float64 { return phrase.Score })
	rows := make([][]string, len(phrases.Terms))
	for i, phrase := range phrases.Terms {
		rows[i] = []string{Count(i + 1), phrase.Display, Count(phrase.Frequency), scale(phrase.Score), Bar(phrase.Score/phrases.Terms[0].Score, barWidth)}
	}
	p.Table([]Column{Number("#"), Text("phrase"), Number("count"), Number("score"), Text("")}, rows)
}

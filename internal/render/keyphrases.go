package render

import (
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// Keyphrases writes the ranking of one text's phrases.
func (p *Page) Keyphrases(d schema.DocumentKeyphrases) {
	if len(d.Keyphrases) == 0 {
		p.Line("No keyphrases: %s.", d.Reason)
		return
	}
	scale := Scale(d.Keyphrases, func(phrase schema.Keyphrase) float64 { return phrase.Score })
	rows := make([][]string, len(d.Keyphrases))
	for i, phrase := range d.Keyphrases {
		rows[i] = []string{Count(i + 1), phrase.Text, scale(phrase.Score), Bar(phrase.Score/d.Keyphrases[0].Score, barWidth)}
	}
	p.Table([]Column{Number("#"), Text("phrase"), Number("score"), Text("")}, rows)
}

// KeyphraseLine writes the phrases of one of many documents.
func (p *Page) KeyphraseLine(d schema.DocumentKeyphrases) {
	if len(d.Keyphrases) == 0 {
		p.Line("%s  (%s)", d.ID, d.Reason)
	} else {
		p.Line("%s  %s", d.ID, phraseList(d.Keyphrases))
	}
}

func phraseList(phrases []schema.Keyphrase) string {
	texts := make([]string, len(phrases))
	for i, phrase := range phrases {
		texts[i] = phrase.Text
	}
	return strings.Join(texts, ", ")
}

// Translations writes a ranking of pairs of terms.
func (p *Page) Translations(t *schema.Translations) {
	if len(t.Pairs) == 0 {
		p.Line("No pairs: %s.", t.Reason)
		return
	}
	scale := Scale(t.Pairs, func(pair schema.TranslationPair) float64 { return pair.Score })
	rows := make([][]string, len(t.Pairs))
	for i, pair := range t.Pairs {
		rows[i] = []string{Count(i + 1), pair.Display, pair.WithDisplay, Count(pair.Documents), scale(pair.Score), Bar(pair.Score/t.Pairs[0].Score, barWidth)}
	}
	p.Table([]Column{Number("#"), Text(t.Corpus), Text(t.With.Corpus), Number("documents"), Number("score"), Text("")}, rows)
	p.Line("From %s that both corpora have.", Counted(t.Documents, "id"))
}

package render

import (
	"strings"
	"time"

	"github.com/fqstream/fqstream/schema"
)

// Document writes a document's fields, and then its text line by line.
func (p *Page) Document(d *schema.StoredDocument) {
	pairs := [][2]string{{"id", d.ID}, {"time", d.Time.Format(time.RFC3339Nano)}}
	add := func(name, value string) {
		if value != "" {
			pairs = append(pairs, [2]string{name, value})
		}
	}
	add("labels", strings.Join(d.Labels, ", "))
	add("tags", strings.Join(d.Tags, ", "))
	add("meta", string(d.Meta))
	if d.Text == nil {
		add("preview", d.Preview)
		p.Pairs(pairs)
		p.write("")
		p.Line("Note: %s.", d.Reason)
		return
	}
	add("title", *d.Title)
	add("keyphrases", phraseList(d.Keyphrases))
	p.Pairs(pairs)
	p.write("")
	for line := range strings.Lines(*d.Text) {
		p.Line("%s", strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r"))
	}
}

package render

import (
	"fmt"

	"github.com/fqstream/fqstream/schema"
)

// ReviewNext writes the documents to label next.
func (p *Page) ReviewNext(r *schema.ReviewNext) {
	if len(r.Documents) == 0 {
		p.Line("No unlabelled documents.")
		return
	}
	rows := make([][]string, len(r.Documents))
	for i, d := range r.Documents {
		rows[i] = []string{d.ID, labels(d.Predicted), fmt.Sprintf("%.3f", d.Confidence), d.Preview}
	}
	p.Table([]Column{Text("id"), Text("predicted"), Number("confidence"), Text("preview")}, rows)
}

// ReviewSuspect writes the labels to check.
func (p *Page) ReviewSuspect(r *schema.ReviewSuspect) {
	if len(r.Documents) == 0 {
		p.Line("No labels to judge: that takes two categories, and two documents in one of them.")
		return
	}
	rows := make([][]string, len(r.Documents))
	for i, d := range r.Documents {
		rows[i] = []string{d.ID, labels(d.Labels), labels(d.Predicted), fmt.Sprintf("%.2f", d.Score), d.Preview}
	}
	p.Table([]Column{Text("id"), Text("labels"), Text("predicted"), Number("score"), Text("preview")}, rows)
}

package head

import (
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/internal/text/document"
)

func (t *Tables) relabel(id string, labels []string) {
	row, found := t.takeRow(id)
	if !found {
		t.tally.UnknownRelabels, t.tally.LastUnknownRelabel = t.tally.UnknownRelabels+1, strings.Clone(id)
		return
	}
	row.Labels = labels
	t.appendRow(row)
}

func keepsLabels(line *batch.Line) bool { return line.KeepLabels && len(line.Labels) == 0 }

// wasCorrected reports whether a document has labels that a relabel gave it.
func wasCorrected(d *counts.Document) bool { return len(d.Labels) > 0 && d.Row != d.Written }

// labelsAfter returns the labels of a line that replaces a document, which is the zero one if there was none.
// It counts a replacement that takes all labels away, or undoes a correction.
func (t *Tables) labelsAfter(replaced *counts.Document, line *batch.Line) []string {
	lacked := func(label string) bool { return !slices.Contains(line.Labels, label) }
	switch {
	case len(replaced.Labels) == 0:
	case keepsLabels(line):
		return replaced.Labels
	case len(line.Labels) == 0, wasCorrected(replaced) && slices.ContainsFunc(replaced.Labels, lacked):
		t.tally.ErasedLabels++
	}
	return line.Labels
}

// MayKeepLabels reports whether [batch.Line.KeepLabels] could matter to the message that is next:
// whether a document without labels may replace one that has some.
func (t *Tables) MayKeepLabels(message *batch.Message) bool {
	isBare := func(line batch.Line) bool { return line.Op == document.Put && len(line.Labels) == 0 }
	if !slices.ContainsFunc(message.Lines, isBare) {
		return false
	}
	labelled := map[string]bool{}
	for _, line := range message.Lines {
		if len(line.Labels) > 0 {
			labelled[line.ID] = true
		} else if isBare(line) && (labelled[line.ID] || len(t.labelUses) > 0 && t.hasLabels(line.ID)) {
			return true
		}
	}
	return false
}

func (t *Tables) hasLabels(id string) bool {
	row, found := t.rowOf(id)
	if !found {
		return false
	}
	if firstUnsealed := t.firstUnsealed(); row >= firstUnsealed {
		return len(t.unsealed.documents[row-firstUnsealed].Labels) > 0
	}
	ref, _ := t.sealed.AtRow(row)
	return ref.LabelCount() > 0
}

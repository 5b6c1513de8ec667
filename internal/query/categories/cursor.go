package categories

import (
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/schema"
)

const (
	cursorVersion = 1
	// recentDocuments is how many answers the running accuracy is over.
	recentDocuments = 1000
)

// Cursor is how far the predictions have come. It also holds the running
// accuracy, so that the two are stored as one and no answer is counted twice.
type Cursor struct {
	Version int `json:"version"`
	// AsOf is the last message whose documents have all been predicted.
	AsOf uint64 `json:"as_of"`
	// Row is the next row to look at.
	Row uint64 `json:"row"`
	// Arrived is where the pass over the rows began. A relabelled document is an
	// arrival only if its text came at or after this row.
	Arrived uint64 `json:"arrived"`
	// Recent has a character for each of the last labelled arrivals, oldest first: 1 if it was
	// predicted exactly, 2 if not but the best label was one of its own, or 0.
	Recent string `json:"recent"`
	Scored uint64 `json:"scored"`
	Right  uint64 `json:"right"`
	Partly uint64 `json:"partly"`
}

// CursorAt returns the cursor that passes over all that a commit holds.
func CursorAt(tally counts.Tally) Cursor {
	return Cursor{Version: cursorVersion, AsOf: tally.AsOf, Row: tally.NextRow, Arrived: tally.NextRow}
}

func (c *Cursor) record(predicted, labels []string) {
	outcome := "0"
	switch c.Scored++; {
	case classify.SameSet(predicted, labels):
		c.Right++
		outcome = "1"
	case slices.Contains(labels, predicted[0]):
		c.Partly++
		outcome = "2"
	}
	c.Recent = c.Recent[max(0, len(c.Recent)+1-recentDocuments):] + outcome
}

// Accuracy returns the running accuracy, or nil if no document has been scored.
func (c *Cursor) Accuracy() *schema.RunningAccuracy {
	if c.Scored == 0 || c.Recent == "" {
		return nil
	}
	return &schema.RunningAccuracy{
		AsOf: c.AsOf, Accuracy: float64(strings.Count(c.Recent, "1")) / float64(len(c.Recent)), Documents: len(c.Recent),
		OverallAccuracy: float64(c.Right) / float64(c.Scored), OverallDocuments: c.Scored,
		BestLabelAccuracy:        float64(len(c.Recent)-strings.Count(c.Recent, "0")) / float64(len(c.Recent)),
		OverallBestLabelAccuracy: float64(c.Right+c.Partly) / float64(c.Scored),
	}
}

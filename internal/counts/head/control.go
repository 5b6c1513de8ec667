package head

import (
	"fmt"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// ControlVersion is the format of the control records that this release writes.
const ControlVersion = 1

// KeepLabelsVersion is that of an empty record which goes before lines with "keep_labels". An
// aggregator of the first release would ignore that key and erase the labels, but stops at this record.
const KeepLabelsVersion = 2

// Control is a change of settings that affects counts, or a request to compact or reindex. It travels in the docs
// stream, so that it has a position. What is nil stays as it was.
type Control struct {
	Version         int              `json:"version"`
	WindowSpan      *schema.Duration `json:"window_span,omitzero"`
	WindowDocuments *uint64          `json:"window_documents,omitzero"`
	// Compact asks that the store be rid of all that was removed before this record.
	Compact bool            `json:"compact,omitzero"`
	Reindex *counts.Reindex `json:"reindex,omitzero"`
}

// ApplyControl follows the control record that comes after [Tables.AsOf]. One
// that cannot be read counts as a rejected line, so that it blocks nothing.
func (t *Tables) ApplyControl(seq uint64, record []byte) error {
	var control Control
	err := json.Unmarshal(record, &control)
	if control.Version > KeepLabelsVersion {
		return fmt.Errorf("the control record at message %d was %w", seq, columnar.ErrTooNew)
	}
	t.tally.AsOf = seq
	if err != nil || control.Version < 1 {
		t.tally.Rejected++
		return nil
	}
	if control.Compact {
		t.unsealed.compact = seq
	}
	if control.Reindex != nil {
		t.unsealed.reindex = control.Reindex
	}
	if control.WindowSpan == nil && control.WindowDocuments == nil {
		return nil
	}
	if control.WindowSpan != nil {
		t.window.Span = *control.WindowSpan
	}
	if control.WindowDocuments != nil {
		t.window.Documents = *control.WindowDocuments
	}
	t.tally.Window = new(t.window.Window)
	t.queueAll()
	t.expire()
	t.trim()
	return nil
}

package counts

import "github.com/fqstream/fqstream/schema"

// Tally is everything about a corpus's counts that is not a table. The manifest stores it.
type Tally struct {
	// AsOf is the stream sequence of the last message applied.
	AsOf uint64 `json:"as_of"`
	// Documents is N, Terms is M and Tokens is F.
	Documents  uint64 `json:"documents"`
	Terms      uint64 `json:"terms"`
	Tokens     uint64 `json:"tokens"`
	Categories uint64 `json:"categories"`

	Rejected       uint64 `json:"rejected"`
	Duplicates     uint64 `json:"duplicates"`
	Late           uint64 `json:"late"`
	OversizedTerms uint64 `json:"oversized_terms"`
	Gaps           uint64 `json:"gaps"`
	// Replaced counts the documents that came with the id of a live one.
	Replaced uint64 `json:"replaced,omitzero"`
	// These are as in [schema.Stats].
	ErasedLabels       uint64 `json:"erased_labels,omitzero"`
	UnknownRelabels    uint64 `json:"unknown_relabels,omitzero"`
	LastUnknownRelabel string `json:"last_unknown_relabel,omitzero"`

	// NextRow is the row that the next document gets, and TermSlots bounds the term ids.
	NextRow   uint64 `json:"next_row"`
	TermSlots int    `json:"term_slots"`
	// Clock is empty until the first document decides it.
	Clock string `json:"clock"`
	// Watermark is the newest time seen, in microseconds since 1970. It means nothing while NextRow is 0.
	Watermark int64 `json:"watermark"`
	// Window is the window in force, if a control record has changed the corpus's first.
	Window *schema.Window `json:"window,omitzero"`
}

// WindowInForce returns the window of a corpus that counts in this way.
func (t Tally) WindowInForce(counting schema.Counting) schema.Window {
	if t.Window != nil {
		return *t.Window
	}
	return counting.FirstWindow
}

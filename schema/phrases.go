package schema

// PhrasesQuery is the request on query.phrases.
type PhrasesQuery struct {
	List
	Filter
	// Category and Tag answer as if only the documents with that label or tag existed.
	Category *Name  `json:"category,omitzero"`
	Tag      string `json:"tag,omitzero"`
	// ExcludeTerms hides the phrases that hold any of these words. They change no score.
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Phrase is two terms that stand side by side.
type Phrase struct {
	// Term is the two indexed forms joined by a space, and Display a way that someone wrote them.
	Term      string  `json:"term"`
	Display   string  `json:"display"`
	Score     float64 `json:"score"`
	Frequency uint64  `json:"frequency"`
}

// Phrases is the reply on query.phrases, and the message on scores.phrases.
type Phrases struct {
	Header
	// Reason says why there can be no phrases, if that is so.
	Reason string   `json:"reason,omitzero"`
	Terms  []Phrase `json:"terms"`
}

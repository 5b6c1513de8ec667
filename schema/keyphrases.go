package schema

import "encoding/json"

// JobKeyphrases gives predictions their keyphrases. It has no subject, and its period is that of the predictions.
const JobKeyphrases = "keyphrases"

// KeyphrasesQuery is the request on query.keyphrases. It has one of Text, Document and Documents. Top is
// the number of phrases for each. With a filter, words are weighed as if only the chosen documents existed.
type KeyphrasesQuery struct {
	List
	Filter
	Text *string `json:"text,omitzero"`
	// Document is the id of a stored document.
	Document *Name `json:"document,omitzero"`
	// Documents are objects as on the docs subject. They are not stored.
	Documents []json.RawMessage `json:"documents,omitzero"`
	// ExcludeTerms hides the phrases that hold any of these words.
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Keyphrase is a phrase of a text, or a single word.
type Keyphrase struct {
	// Text is as written, with one space for any white space.
	Text string `json:"text"`
	// Score ranks the phrases of one text.
	Score float64 `json:"score"`
}

// DocumentKeyphrases is the answer for one text.
type DocumentKeyphrases struct {
	ID   string          `json:"id"`
	Meta json.RawMessage `json:"meta,omitzero"`
	// Keyphrases has the best first. If it is empty, Reason says why.
	Keyphrases []Keyphrase `json:"keyphrases"`
	Reason     string      `json:"reason,omitzero"`
}

// Keyphrases is the reply on query.keyphrases. It has Results if the request had
// documents, and otherwise the fields of one [DocumentKeyphrases].
type Keyphrases struct {
	Header
	*DocumentKeyphrases
	Results []DocumentKeyphrases `json:"results,omitzero"`
}

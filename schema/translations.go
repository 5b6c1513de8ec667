package schema

// Translations is what `fqstream translations` writes. Its header is of the first corpus.
type Translations struct {
	Header
	// With is the header of the other corpus.
	With Header `json:"with"`
	// Documents counts the chosen documents whose ids both corpora have.
	Documents int `json:"documents"`
	// Pairs has the strongest first. If it is empty, Reason says why.
	Pairs  []TranslationPair `json:"pairs"`
	Reason string            `json:"reason,omitzero"`
}

// TranslationPair is a term of each of two corpora.
type TranslationPair struct {
	Term        string `json:"term"`
	Display     string `json:"display"`
	WithTerm    string `json:"with_term"`
	WithDisplay string `json:"with_display"`
	// Score is the pair's feature quantity, in bits.
	Score float64 `json:"score"`
	// Documents counts the ids whose one document has Term, and whose other has WithTerm.
	Documents uint32 `json:"documents"`
}

package schema

// Reindex says how a corpus's analysis is to change. What is left at zero keeps its value.
type Reindex struct {
	// Language is an ISO 639-1 code, or "none". A corpus with its language's built-in stop list gets that of the new one.
	Language string
	// Tokenizer is [TokenizerUnicode] or [TokenizerWhitespace]. The latter has no language, stems or stop words.
	Tokenizer string
	Stem      *bool
	StripHTML *bool
	Phrases   *bool
	// StopWords replaces the whole stop list, and DefaultStopWords replaces it with the language's built-in one.
	StopWords        *[]string
	DefaultStopWords bool
	// AddStopWords go on the list, whichever that is.
	AddStopWords []string
}

// Reindexed is a corpus as it switched to a new analysis.
type Reindexed struct {
	Header
	Documents uint64 `json:"documents"`
	Terms     uint64 `json:"terms"`
	Tokens    uint64 `json:"tokens"`
}

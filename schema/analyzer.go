package schema

// The tokenizers that an [Analyzer] can name.
const (
	TokenizerUnicode    = "unicode"
	TokenizerWhitespace = "whitespace"
)

// Analyzer holds everything that decides how a corpus turns text into terms.
// Only a reindex changes it.
type Analyzer struct {
	// Version names the rules. A worker refuses a version that it does not know.
	Version   int    `json:"version"`
	Tokenizer string `json:"tokenizer"`
	// Language is an ISO 639-1 code, or "none".
	Language string `json:"language"`
	Stem     bool   `json:"stem"`
	// StopWords is the list itself, normalized and sorted, so that a later
	// change to a built-in list or to the user's file changes no corpus.
	// In version 2 the user's words come first. The built-in ones, which count when
	// they are in capitals, follow the entry "--".
	StopWords []string `json:"stop_words"`
	// StripHTML says that texts are HTML, of which only the visible content counts.
	StripHTML bool `json:"strip_html,omitzero"`
}

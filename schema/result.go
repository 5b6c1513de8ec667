package schema

// Header begins every reply and every published result.
type Header struct {
	Version     int    `json:"version"`
	Corpus      string `json:"corpus,omitzero"`
	Incarnation string `json:"incarnation,omitzero"`
	// AsOf is the stream sequence of the last message that the counts include.
	AsOf uint64 `json:"as_of"`
	// Cursor, in a reply, says that its list goes on: send it back for the next page.
	Cursor string `json:"cursor,omitzero"`
	// Truncated, in a published result, says that its list was cut to fit one message.
	Truncated bool `json:"truncated,omitzero"`
	// Warning, in a reply, says where its filter may not mean what was intended, as with a label that no document has.
	Warning string `json:"warning,omitzero"`
}

// Head returns the header of a result.
func (h *Header) Head() *Header { return h }

// Stats is the reply on query.stats.
type Stats struct {
	Header
	Documents  uint64 `json:"documents"`
	Terms      uint64 `json:"terms"`
	Tokens     uint64 `json:"tokens"`
	Categories uint64 `json:"categories"`
	// Written counts the documents that were ever added, replaced or relabelled. It only grows, so it gives a rate.
	Written uint64 `json:"written"`
	// Rejected, Duplicates and Late count the lines that were ever left out, by cause.
	Rejected   uint64 `json:"rejected"`
	Duplicates uint64 `json:"duplicates"`
	Late       uint64 `json:"late"`
	// OversizedTerms counts the tokens that were ever left out for passing [Limits.TermBytes].
	OversizedTerms uint64 `json:"oversized_terms"`
	// Gaps counts the messages that something other than fqstream removed from the stream unread.
	Gaps uint64 `json:"gaps"`
	// ErasedLabels counts the replacements that ever took all of a document's labels away, or undid a correction.
	ErasedLabels uint64 `json:"erased_labels,omitzero"`
	// UnknownRelabels counts the relabels that ever named no document, and LastUnknownRelabel is the last one's id.
	UnknownRelabels    uint64 `json:"unknown_relabels,omitzero"`
	LastUnknownRelabel string `json:"last_unknown_relabel,omitzero"`
	// MutualInformation is between terms and documents, in nats.
	MutualInformation float64 `json:"mutual_information"`
}

// Term is a term in a ranking.
type Term struct {
	// Term is the indexed form, and Display a form of it that someone wrote.
	Term    string  `json:"term"`
	Display string  `json:"display"`
	Score   float64 `json:"score"`
	// Frequency is the term's count in what was ranked.
	Frequency uint64 `json:"frequency"`
	// Documents is N_i: the documents, or in the category table the categories, that hold the term.
	Documents uint32 `json:"documents"`
}

// Terms is the reply on query.terms, and the message on scores.terms.
type Terms struct {
	Header
	Measure string `json:"measure"`
	Terms   []Term `json:"terms"`
}

// DocumentScore is a document in a ranking.
type DocumentScore struct {
	// ID is the document's id, or a label where the unit is the category.
	ID      string  `json:"id"`
	Score   float64 `json:"score"`
	Tokens  uint64  `json:"tokens"`
	Preview string  `json:"preview"`
}

// Documents is the reply on query.documents.
type Documents struct {
	Header
	Documents []DocumentScore `json:"documents"`
}

// Category is a category with its representative terms.
type Category struct {
	Label     string `json:"label"`
	Documents int    `json:"documents"`
	Terms     []Term `json:"terms"`
}

// Categories is the reply on query.categories, and the message on
// scores.categories. The largest category comes first.
type Categories struct {
	Header
	// RunningAccuracy is left out until a labelled document has been scored, and Model until one is fitted.
	RunningAccuracy *RunningAccuracy `json:"running_accuracy,omitzero"`
	Model           *CategoryModel   `json:"model,omitzero"`
	Categories      []Category       `json:"categories"`
}

// FrequencyClass compares the two measures over the terms of one frequency.
type FrequencyClass struct {
	Frequency  uint64  `json:"frequency"`
	Terms      int     `json:"terms"`
	MeanTFIDF  float64 `json:"mean_tfidf"`
	MeanTFKLI  float64 `json:"mean_tfkli"`
	TotalTFIDF float64 `json:"total_tfidf"`
	TotalTFKLI float64 `json:"total_tfkli"`
	// Correlation is Pearson's, and 0 where either measure does not vary.
	Correlation float64 `json:"correlation"`
}

// Comparison is the reply on query.compare. The lowest frequency comes first.
type Comparison struct {
	Header
	// Correlation is Pearson's between the two measures, over all terms.
	Correlation float64          `json:"correlation"`
	Frequencies []FrequencyClass `json:"frequencies"`
}

// Analysis is the reply on query.analyze: the terms of a text, in order.
type Analysis struct {
	Header
	Terms []string `json:"terms"`
}

// Rejections is the reply on query.rejected. The newest comes last.
type Rejections struct {
	Header
	// Total counts every line ever refused; the broker keeps only the most recent.
	Total    uint64      `json:"total"`
	Rejected []Rejection `json:"rejected"`
}

// Config is the reply on query.config.
type Config struct {
	Header
	Settings Corpus `json:"settings"`
	// Clock and Window are those in force at AsOf. Clock is empty until it is decided.
	Clock  string `json:"clock"`
	Window Window `json:"window"`
}

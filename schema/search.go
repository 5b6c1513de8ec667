package schema

import (
	"encoding/json"
	"time"
)

// The values of [SearchQuery.Mode].
const (
	ModeHybrid = "hybrid"
	ModeLSI    = "lsi"
	ModeCosine = "cosine"
	ModeBM25   = "bm25"
)

// ModeNewest is the [Search.Mode] of a list that no text ranks.
const ModeNewest = "newest"

// SearchQuery is the request on query.search. It has Text or Queries, or else
// a filter alone, whose documents are then listed with the newest first.
type SearchQuery struct {
	List
	Filter
	ModelChoice
	Text    *string    `json:"text,omitzero"`
	Queries []Question `json:"queries,omitzero"`
	// Mode is "hybrid" (the default), "lsi", "cosine" or "bm25".
	Mode string `json:"mode,omitzero"`
	// Category returns only documents with this label. All documents still count in the statistics.
	Category *Name `json:"category,omitzero"`
	// Tag answers as if only the documents with this tag existed.
	Tag string `json:"tag,omitzero"`
	// Offset passes over this many hits, for the next page of a list.
	Offset int `json:"offset,omitzero"`
	// Passages says whether each hit gets one. Left out, it does, unless Queries asks for more than 100 hits each.
	Passages *bool `json:"passages,omitzero"`
}

// Question is one query of several. With no id it takes its place in the list, from 1.
type Question struct {
	ID   Name   `json:"id,omitzero"`
	Text string `json:"text"`
}

// Search is the reply on query.search. It has Hits for a text, and Results for queries.
type Search struct {
	Header
	Fit
	// Mode is "newest" for the list of a filter alone.
	Mode string `json:"mode"`
	// Total counts the documents that the filter chose, or all of them if there is none.
	Total int `json:"total"`
	// Matches, for a text, counts the chosen documents that have one of its words.
	Matches *int `json:"matches,omitzero"`
	// Suggestions holds words of the corpus that are spelt like those of the text or the filter that no document has.
	Suggestions []string  `json:"suggestions"`
	Hits        []Hit     `json:"hits,omitzero"`
	Results     []Ranking `json:"results,omitzero"`
}

// Ranking is the answer to one [Question].
type Ranking struct {
	ID string `json:"id"`
	// Reason says why there are no hits.
	Reason string `json:"reason,omitzero"`
	Hits   []Hit  `json:"hits"`
}

// Hit is a document that was found.
type Hit struct {
	ID      string   `json:"id"`
	Score   float64  `json:"score"`
	Preview string   `json:"preview"`
	Labels  []string `json:"labels,omitempty"`
	// Meta is the document's own, untouched.
	Meta json.RawMessage `json:"meta,omitzero"`
	Time time.Time       `json:"time"`
	Tags []string        `json:"tags"`
	// Passage, in a search, is about 300 characters around the best match. Where no text is kept, it is the preview.
	Passage []Piece `json:"passage,omitzero"`
	// CutBefore and CutAfter say that the document goes on beyond that end of the passage.
	CutBefore bool `json:"cut_before,omitzero"`
	CutAfter  bool `json:"cut_after,omitzero"`
}

// Piece is a stretch of a passage, exactly as it was written.
type Piece struct {
	Text string `json:"text"`
	// Match says that it is a word or phrase that was looked for.
	Match bool `json:"match"`
}

// SimilarQuery is the request on query.similar.
type SimilarQuery struct {
	List
	Filter
	ModelChoice
	ID Name `json:"id"`
}

// Similar is the reply on query.similar: the documents nearest to one, by their cosine in the model, discounted where few documents have them.
type Similar struct {
	Header
	Fit
	ID   string `json:"id"`
	Hits []Hit  `json:"hits"`
}

// RelatedQuery is the request on query.related.
type RelatedQuery struct {
	List
	ModelChoice
	Term         string   `json:"term"`
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// Related is the reply on query.related: the terms nearest to one, by their cosine in the model.
type Related struct {
	Header
	Fit
	// Term is the indexed form of the word that was asked about.
	Term  string `json:"term"`
	Terms []Term `json:"terms"`
}

// WeightsQuery is the request on query.weights.
type WeightsQuery struct {
	List
	Filter
	MatrixChoice
	Term string `json:"term"`
}

// Weights is the reply on query.weights: a term's column of the matrix, the largest entry first.
type Weights struct {
	Header
	Matrix
	// Term is the indexed form of the word that was asked about.
	Term string `json:"term"`
	// Reason says why there are no weights.
	Reason  string   `json:"reason,omitzero"`
	Weights []Weight `json:"weights"`
}

// Weight is a term's entry in one document's row.
type Weight struct {
	ID     string  `json:"id"`
	Count  uint32  `json:"count"`
	Weight float64 `json:"weight"`
}

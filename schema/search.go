package schema

import "encoding/json"

// The values of [SearchQuery.Mode].
const (
	ModeHybrid = "hybrid"
	ModeLSI    = "lsi"
	ModeCosine = "cosine"
	ModeBM25   = "bm25"
)

// SearchQuery is the request on query.search. It has either Text or Queries.
type SearchQuery struct {
	List
	ModelChoice
	Text    *string    `json:"text,omitzero"`
	Queries []Question `json:"queries,omitzero"`
	// Mode is "hybrid" (the default), "lsi", "cosine" or "bm25".
	Mode string `json:"mode,omitzero"`
	// Category returns only documents with this label. All documents still count in the statistics.
	Category *Name `json:"category,omitzero"`
	// Tag answers as if only the documents with this tag existed.
	Tag string `json:"tag,omitzero"`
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
	Mode    string    `json:"mode"`
	Hits    []Hit     `json:"hits,omitzero"`
	Results []Ranking `json:"results,omitzero"`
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
}

// SimilarQuery is the request on query.similar.
type SimilarQuery struct {
	List
	ModelChoice
	ID Name `json:"id"`
}

// Similar is the reply on query.similar: the documents nearest to one, by their cosine in the model.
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

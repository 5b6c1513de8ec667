package schema

// The values of [VectorsQuery.Of].
const (
	VectorsOfDocuments = "documents"
	VectorsOfTerms     = "terms"
)

// VectorsQuery is the request on query.vectors.
type VectorsQuery struct {
	Query
	Filter
	ModelChoice
	// Of is "documents" (the default) for the rows of U·Σ, or "terms" for those of V·Σ.
	Of string `json:"of,omitzero"`
}

// Vectors is the reply on query.vectors: every document or term in the space of the LSI model.
type Vectors struct {
	Header
	Fit
	Of string `json:"of"`
	// Topics holds the id of each dimension's topic.
	Topics  []uint32 `json:"topics"`
	Vectors []Vector `json:"vectors"`
}

// Vector is a place in the model's space.
type Vector struct {
	// ID is a document's id, or a term.
	ID     string    `json:"id"`
	Values []float32 `json:"values"`
}

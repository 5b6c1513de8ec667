package schema

import "github.com/apache/arrow/go/v15/arrow"

// Matrix says how a corpus becomes a weighted matrix of documents by terms.
type Matrix struct {
	// Weighting is "none", "tf-idf", "log-idf", "gf-idf", "gf-idf-printed" or "log-entropy".
	Weighting string `json:"weighting"`
	// MinDF is the least number of documents that a term must be in to have a column.
	MinDF int `json:"min_df"`
	// Normalize scales each document's row to unit length.
	Normalize bool `json:"normalize"`
}

// Model holds the settings of a corpus's own LSI model.
type Model struct {
	Matrix
	// Rank is "auto", "pl", "amdl", "pa" or a number.
	Rank string `json:"rank"`
	// MaxRank caps a rank that a rule chose.
	MaxRank int `json:"max_rank"`
}

// DefaultModel returns the model settings of a new corpus.
func DefaultModel() Model {
	return Model{Matrix: Matrix{Weighting: "log-idf", MinDF: 2, Normalize: true}, Rank: "auto", MaxRank: 200}
}

// MatrixChoice holds the keys with which a request departs from the corpus's [Matrix].
type MatrixChoice struct {
	Weighting string `json:"weighting,omitzero"`
	MinDF     *int   `json:"min_df,omitzero"`
	Normalize *bool  `json:"normalize,omitzero"`
}

// ModelChoice holds the keys with which a request departs from the corpus's
// [Model]. One that does gets a fit of its own, which replaces nothing.
type ModelChoice struct {
	MatrixChoice
	Rank    Name `json:"rank,omitzero"`
	MaxRank *int `json:"max_rank,omitzero"`
	// Fresh refits a model that is out of date before answering.
	Fresh bool `json:"fresh,omitzero"`
}

var latentTables = map[string][]arrow.Field{
	"lsi.fit": {
		{Name: "weighting", Type: stringType},
		{Name: "min_df", Type: uint64Type},
		{Name: "normalize", Type: uint8Type},
		{Name: "documents", Type: uint64Type},
		{Name: "rule", Type: stringType},
		{Name: "wanted", Type: uint64Type},
		{Name: "estimated", Type: uint8Type},
		{Name: "capped", Type: uint8Type},
		{Name: "last_topic", Type: uint32Type},
		{Name: "drift", Type: arrow.PrimitiveTypes.Float64},
		{Name: "agreement", Type: arrow.PrimitiveTypes.Float64},
	},
	"lsi.terms": {
		{Name: "term", Type: stringType},
		{Name: "global", Type: arrow.PrimitiveTypes.Float64},
		{Name: "energy", Type: arrow.PrimitiveTypes.Float32},
	},
	"lsi.topics": {
		{Name: "id", Type: uint32Type},
		{Name: "singular_value", Type: arrow.PrimitiveTypes.Float64},
	},
	"lsi.loadings": {
		{Name: "loading", Type: arrow.PrimitiveTypes.Float32},
	},
	"lsi.part": {
		{Name: "population", Type: uint64Type},
		{Name: "vocabulary", Type: uint64Type},
	},
	"themes.fit": {
		{Name: "weighting", Type: stringType},
		{Name: "reason", Type: stringType},
		{Name: "last_id", Type: uint64Type},
		{Name: "sample", Type: uint64Type},
	},
	"themes.ids": {
		{Name: "id", Type: uint64Type},
	},
	"themes.terms": {
		{Name: "term", Type: stringType},
		{Name: "weight", Type: arrow.PrimitiveTypes.Float32},
	},
	"themes.directions": {
		{Name: "value", Type: arrow.PrimitiveTypes.Float32},
	},
	"themes.names": {
		{Name: "place", Type: uint32Type},
		{Name: "term", Type: stringType},
		{Name: "display", Type: stringType},
		{Name: "score", Type: arrow.PrimitiveTypes.Float64},
		{Name: "phrase_terms", Type: arrow.ListOf(stringType)},
		{Name: "phrase", Type: stringType},
	},
	"dimensions.cuts": {
		{Name: "weighting", Type: stringType},
		{Name: "min_df", Type: uint64Type},
		{Name: "normalize", Type: uint8Type},
		{Name: "documents", Type: uint64Type},
		{Name: "terms", Type: uint64Type},
		{Name: "pl", Type: uint64Type},
		{Name: "amdl", Type: uint64Type},
		{Name: "pa", Type: uint64Type},
		{Name: "estimated", Type: uint8Type},
		{Name: "reason", Type: stringType},
	},
	"dimensions.scree": {
		{Name: "dimension", Type: uint64Type},
		{Name: "value", Type: arrow.PrimitiveTypes.Float64},
		{Name: "null", Type: arrow.PrimitiveTypes.Float64},
	},
}

package schema

import (
	"fmt"
	"math"
	"strconv"
	"strings"
)

// DefaultTop is the length of a list whose request gives none.
const DefaultTop = 20

// Query holds the keys that every request may have.
type Query struct {
	// MinAsOf is the least as_of that the answer may have. Left out, the answer
	// waits for every document confirmed before the request; 0 never waits.
	MinAsOf *uint64 `json:"min_as_of,omitzero"`
	// Cursor asks for the next page of an earlier reply. Other keys are then ignored.
	Cursor string `json:"cursor,omitzero"`
}

// Common returns the keys that every request may have.
func (q Query) Common() Query { return q }

// List holds the keys of a request for a ranking.
type List struct {
	Query
	// Top is the length of the list: [DefaultTop] if left out, and everything if 0.
	Top *int `json:"top,omitzero"`
}

// The values of [TermsQuery.Measure], [TermsQuery.TF] and [Scope.Unit].
const (
	MeasureTFKLI = "tfkli"
	MeasureTFIDF = "tfidf"

	TFLinear = "linear"
	TFSqrt   = "sqrt"
	TFLog    = "log"
	TFFlat   = "flat"

	UnitDocument = "document"
	UnitCategory = "category"
)

// Scope chooses the table that a feature quantity is computed from.
type Scope struct {
	// Unit is "document" (the default), or "category" to treat each category as one document.
	Unit string `json:"unit,omitzero"`
	// Tag answers as if only the documents with this tag existed.
	Tag string `json:"tag,omitzero"`
}

// TermsQuery is the request on query.terms.
type TermsQuery struct {
	List
	Filter
	Scope
	// Measure is "tfkli" (the default) or "tfidf".
	Measure string `json:"measure,omitzero"`
	// Draws is k of Aizawa's Eq. 20, and 1 if left out.
	Draws *Draws `json:"draws,omitzero"`
	// TF is "linear" (the default), "sqrt", "log" or "flat".
	TF       string  `json:"tf,omitzero"`
	Discount float64 `json:"discount,omitzero"`
	// Category ranks the terms of one category.
	Category *Name `json:"category,omitzero"`
	// Document ranks the terms of the document with this id.
	Document *Name `json:"document,omitzero"`
	// ExcludeTerms are words to leave out of the list. They change no score.
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
}

// DocumentsQuery is the request on query.documents.
type DocumentsQuery struct {
	List
	Filter
	Scope
}

// CompareQuery is the request on query.compare.
type CompareQuery struct {
	List
	Filter
	Scope
}

// CategoriesQuery is the request on query.categories. Top is the number of terms for each category.
type CategoriesQuery struct {
	List
	Filter
	ExcludeTerms []string `json:"exclude_terms,omitzero"`
	// Replay works out the running accuracy now, if no service has scored the newest labelled documents.
	Replay bool `json:"replay,omitzero"`
}

// AnalyzeQuery is the request on query.analyze.
type AnalyzeQuery struct {
	Query
	Text string `json:"text"`
}

// Draws is a number of draws. In JSON it is a number, or "inf".
type Draws float64

// MarshalJSON implements json.Marshaler.
func (d Draws) MarshalJSON() ([]byte, error) {
	if math.IsInf(float64(d), 1) {
		return []byte(`"inf"`), nil
	}
	return strconv.AppendFloat(nil, float64(d), 'g', -1, 64), nil
}

// UnmarshalJSON implements json.Unmarshaler.
func (d *Draws) UnmarshalJSON(data []byte) error {
	draws, err := strconv.ParseFloat(strings.Trim(string(data), `"`), 64)
	if err != nil {
		return fmt.Errorf(`draws is %.40s: give a number or "inf"`, data)
	}
	*d = Draws(draws)
	return nil
}

package schema

import "github.com/apache/arrow/go/v15/arrow"

// Model holds the settings of a corpus's own LSI model.
type Model struct{}

var latentTables = map[string][]arrow.Field{}

// DefaultModel returns the model settings of a new corpus.
func DefaultModel() Model { return Model{} }

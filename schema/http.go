package schema

import _ "embed" // For OpenAPI.

//go:generate go test ../internal/query/spec -run TestFilesAreCurrent -update

// OpenAPI describes the HTTP API, in the JSON of OpenAPI 3.1.
//
//go:embed openapi.json
var OpenAPI string

// The codes of an [Error] that only the HTTP API gives.
const (
	// CodeUnauthorized means that the token is missing or wrong.
	CodeUnauthorized = "unauthorized"
	// CodeForbidden means that the request came from another site's page, or under an unknown host name.
	CodeForbidden = "forbidden"
	// CodeMethodNotAllowed means that the path takes another method.
	CodeMethodNotAllowed = "method_not_allowed"
	// CodeTimeout means that the body did not arrive in time.
	CodeTimeout = "timeout"
	// CodeTooMany means that the server has too many requests or streams open, or that a stream fell behind.
	CodeTooMany = "too_many"
)

// Receipt is the reply to documents sent over HTTP. Its AsOf is the sequence of
// the last message that the broker confirmed: any later query includes it.
type Receipt struct {
	Header
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
	// Rejections holds the first 100 refused lines.
	Rejections []RefusedLine `json:"rejections"`
	// UnknownRelabels is by how much that of [Stats] rose while the body was applied. It is absent
	// if the body has no relabel, or was not applied in time.
	UnknownRelabels    *uint64 `json:"unknown_relabels,omitempty"`
	LastUnknownRelabel string  `json:"last_unknown_relabel,omitzero"`
}

// RefusedLine says why a part of a request's body was not taken.
type RefusedLine struct {
	// Line is where the document begins in the body, from 1.
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// Corpora is the list of corpora that the HTTP API gives.
type Corpora struct {
	Version int `json:"version"`
	// Default is the corpus that the server was started with.
	Default string       `json:"default"`
	Corpora []CorpusName `json:"corpora"`
}

// CorpusName is an item of [Corpora].
type CorpusName struct {
	Name string `json:"name"`
}

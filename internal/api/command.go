// Package api lists the queries: for each, its request, its reply, and the list
// in that reply that can be cut into pages. Scorers and clients both work from it.
package api

import (
	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/schema"
)

// Request is the body of a query.
type Request interface{ Common() schema.Query }

// Command is a query with requests of type Q and replies of type R. R embeds schema.Header.
type Command[Q Request, R any] struct {
	Name string
	// List is nil if the reply is always small.
	List List[R]
}

// Header returns the header of a reply.
func Header[R any](reply *R) *schema.Header {
	return any(reply).(interface{ Head() *schema.Header }).Head()
}

// Encode returns a message as JSON.
func Encode[T any](message T) ([]byte, error) {
	return json.Marshal(message, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
}

// The queries on counts.
var (
	Stats  = Command[schema.Query, schema.Stats]{Name: "stats"}
	Config = Command[schema.Query, schema.Config]{Name: "config"}

	Terms = Command[schema.TermsQuery, schema.Terms]{"terms",
		flat(func(r *schema.Terms) *[]schema.Term { return &r.Terms })}
	Documents = Command[schema.DocumentsQuery, schema.Documents]{"documents",
		flat(func(r *schema.Documents) *[]schema.DocumentScore { return &r.Documents })}
	Compare = Command[schema.CompareQuery, schema.Comparison]{"compare",
		flat(func(r *schema.Comparison) *[]schema.FrequencyClass { return &r.Frequencies })}
	Analyze = Command[schema.AnalyzeQuery, schema.Analysis]{"analyze",
		flat(func(r *schema.Analysis) *[]string { return &r.Terms })}
	Rejected = Command[schema.List, schema.Rejections]{"rejected",
		flat(func(r *schema.Rejections) *[]schema.Rejection { return &r.Rejected })}
	Categories = Command[schema.CategoriesQuery, schema.Categories]{"categories", nested(
		func(r *schema.Categories) *[]schema.Category { return &r.Categories },
		func(c *schema.Category) *[]schema.Term { return &c.Terms },
		func(c *schema.Category) string { return c.Label })}
)

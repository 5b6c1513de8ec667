package spec

import (
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/schema"
)

var httpReplies = []reflect.Type{reflect.TypeFor[schema.Receipt](), reflect.TypeFor[schema.Corpora](), reflect.TypeFor[schema.Failure]()}

const lineName = "DocumentLine"

// documentLine is written out, since a parser of its own reads these lines and no Go type does.
var documentLine = &node{
	Description: "One line of a message on the docs subject: a document, a change of its labels, or its removal. Unknown keys are ignored.",
	AnyOf: []*node{
		{Type: "object", Required: []string{"text"}, Properties: map[string]*node{
			"id":     nameNode.said("A known id replaces its document. With none, the document gets a fresh one."),
			"text":   typed("string").said("It may be empty."),
			"title":  typed("string").said("It is counted with the text."),
			"labels": listOf(nameNode).said("True categories, which train the classifiers."),
			"label":  nameNode.said("One label, instead of `labels`."),
			"tags":   listOf(nameNode).said("They only filter."),
			"time":   either(typed("string"), typed("number")).said("RFC 3339, or Unix seconds or milliseconds."),
			"meta":   {Description: "Any small value. It comes back untouched in hits and predictions."},
		}},
		{Type: "object", Required: []string{"id", "relabel"}, Properties: map[string]*node{"id": nameNode, "relabel": listOf(nameNode)}},
		{Type: "object", Required: []string{"id", "delete"}, Properties: map[string]*node{"id": nameNode, "delete": {Const: jsontext.Value("true")}}},
	},
}

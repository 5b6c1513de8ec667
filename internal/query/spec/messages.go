package spec

import (
	"reflect"

	"github.com/fqstream/fqstream/schema"
)

// httpMessages are those that only the HTTP API has.
var httpMessages = []reflect.Type{
	reflect.TypeFor[schema.Receipt](), reflect.TypeFor[schema.Corpora](), reflect.TypeFor[schema.Failure](),
	reflect.TypeFor[schema.NewMonitor](), reflect.TypeFor[schema.MonitorName](), reflect.TypeFor[schema.MonitorChange](),
}

const lineName = "DocumentLine"

// documentLine is written out, since a parser of its own reads these lines and no Go type does.
var documentLine = &node{
	Description: "One line of a message on the docs subject: a document, a change of its labels, or its removal. Unknown keys are ignored.",
	AnyOf: []*node{
		objectOf([]string{"text"}, map[string]*node{
			"id":          said(nameNode(), "A known id replaces its document. With none, the document gets a fresh one."),
			"text":        said(typed("string"), "It may be empty."),
			"title":       said(typed("string"), "It is counted with the text."),
			"labels":      said(listOf(nameNode()), "True categories, which train the classifiers."),
			"label":       said(nameNode(), "One label, instead of `labels`."),
			"tags":        said(listOf(nameNode()), "They only filter."),
			"time":        said(either(typed("string"), typed("number")), "RFC 3339, or Unix seconds or milliseconds."),
			"meta":        {Description: "Any small value. It comes back untouched in hits and predictions."},
			"keep_labels": said(typed("boolean"), "Lets a document without labels keep those of the one that it replaces."),
		}),
		objectOf([]string{"id", "relabel"}, map[string]*node{"id": nameNode(), "relabel": listOf(nameNode())}),
		objectOf([]string{"id", "delete"}, map[string]*node{"id": nameNode(), "delete": {Const: true}}),
	},
}

package spec

import (
	"reflect"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/schema"
)

type query struct {
	name, summary  string
	request, reply reflect.Type
	// example is a request that the example stories can answer.
	example string
}

func describe[Q api.Request, R any](command api.Command[Q, R], summary, example string) query {
	return query{command.Name, summary, reflect.TypeFor[Q](), reflect.TypeFor[R](), example}
}

var queries = []query{
	describe(api.Stats, "The corpus's totals", `{}`),
	describe(api.Config, "The corpus's settings", `{}`),
	describe(api.Status, "Workers, lag and storage", `{}`),
	describe(api.Verify, "Recount from the postings, and compare", `{}`),
	describe(api.Rejected, "The latest refused lines", `{"top":5}`),
	describe(api.Analyze, "The terms of a text", `{"text":"Ferries were cancelled"}`),
	describe(api.Terms, "Representative terms", `{"top":5,"category":"weather","draws":"inf"}`),
	describe(api.Documents, "Documents by feature quantity", `{"top":5}`),
	describe(api.Compare, "tf-idf against tfkli, by term frequency", `{"top":5}`),
	describe(api.Phrases, "Collocations", `{"top":5}`),
	describe(api.Trends, "Rising terms", `{"recent":"3d"}`),
	describe(api.Alerts, "The latest alerts", `{"top":5}`),
	describe(api.Categories, "Categories, their terms and the running accuracy", `{"top":5}`),
	describe(api.Classify, "Classify a text or several documents", `{"text":"Heavy rain and gales tonight","explain":true}`),
	describe(api.Predict, "Classify stored documents", `{"id":"n001"}`),
	describe(api.Predictions, "The latest predictions", `{"top":5}`),
	describe(api.Dimensions, "How many dimensions the corpus has", `{"fresh":true}`),
	describe(api.Topics, "The LSI topics", `{"top":5,"topics":3,"fresh":true}`),
	describe(api.Map, "A sample of documents on two topics", `{"sample":20}`),
	describe(api.Vectors, "Every document or term in the topics' space", `{"of":"documents"}`),
	describe(api.Search, "Search", `{"text":"ferry fares","top":5}`),
	describe(api.Similar, "The documents nearest to one", `{"id":"n001","top":5}`),
	describe(api.Related, "The terms nearest to one", `{"term":"rain","top":5}`),
	describe(api.Weights, "A term's weight in each document", `{"term":"rain"}`),
}

// subjects holds the type of the messages on each subject.
var subjects = map[string]reflect.Type{
	"scores.terms":      reflect.TypeFor[schema.Terms](),
	"scores.categories": reflect.TypeFor[schema.Categories](),
	"scores.dimensions": reflect.TypeFor[schema.Dimensions](),
	"scores.topics":     reflect.TypeFor[schema.Topics](),
	"scores.trends":     reflect.TypeFor[schema.Trends](),
	"scores.phrases":    reflect.TypeFor[schema.Phrases](),
	"predictions":       reflect.TypeFor[schema.Prediction](),
	"alerts":            reflect.TypeFor[schema.AlertEvent](),
	"rejected":          reflect.TypeFor[schema.Rejection](),
}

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

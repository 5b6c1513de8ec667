// Package filter chooses documents by their words, names, meta and time. A filter is parsed once,
// and then gives a set of rows for each segment. docs/filters.md describes the language.
package filter

import (
	"cmp"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/schema"
)

// The fields that a document has of its own.
const (
	Label = "label"
	Tag   = "tag"
	ID    = "id"
	// Term is an indexed form, which is not analyzed again.
	Term = "term"
	meta = "meta."
)

// The fields whose values a model assigns. [Corpus.Models] supplies them.
const (
	// Predicted is the labels that the classifier gives a document.
	Predicted = "predicted"
	Theme     = "theme"
	Story     = "story"
)

var modelFields = []string{Predicted, Theme, Story}

// Groupings returns the fields whose values [Corpus.Values] can list.
func Groupings() []string { return append([]string{Label, Tag}, modelFields...) }

// Filter is a parsed choice of documents. The zero value chooses all. It never changes, so it can be kept and shared.
type Filter struct {
	root         *node
	where        string
	since, until bound
}

// New parses the keys of a request. Its errors have the code bad_request.
func New(keys schema.Filter) (Filter, error) {
	root, whereErr := parse(keys.Where)
	since, sinceErr := parseBound("since", string(keys.Since))
	until, untilErr := parseBound("until", string(keys.Until))
	if err := cmp.Or(whereErr, sinceErr, untilErr); err != nil {
		return Filter{}, err
	}
	if since.kind != unbounded && since.kind == until.kind && since.at(0) > until.at(0) {
		return Filter{}, schema.Errorf(schema.CodeBadRequest, "since is %.40s, which is later than until, %.40s: swap them", keys.Since, keys.Until)
	}
	return Filter{root, keys.Where, since, until}, nil
}

// All reports whether the filter has no condition at all.
func (f Filter) All() bool { return f == Filter{} }

// Where returns the text of the filter's conditions, other than those on time.
func (f Filter) Where() string { return f.where }

// With returns the filter that also wants a field to have this value.
func (f Filter) With(field, value string) Filter {
	clause := &node{op: opField, field: field, text: value}
	if f.where = And(f.where, Clause(field, value)); f.root == nil {
		f.root = clause
	} else {
		f.root = &node{op: opAnd, children: []*node{f.root, clause}}
	}
	return f
}

// WithTag is [Filter.With] for a request's tag, which is empty if it has none.
func (f Filter) WithTag(tag string) Filter {
	if tag == "" {
		return f
	}
	return f.With(Tag, tag)
}

// WithLabel is [Filter.With] for a request's category, which is nil if it has none.
func (f Filter) WithLabel(label *schema.Name) Filter {
	if label == nil {
		return f
	}
	return f.With(Label, string(*label))
}

// Models returns the fields of the filter that need a model.
func (f Filter) Models() (fields []string) {
	f.root.walk(func(n *node) {
		if n.op == opField && slices.Contains(modelFields, n.field) && !slices.Contains(fields, n.field) {
			fields = append(fields, n.field)
		}
	})
	return fields
}

var escapes = strings.NewReplacer(`\`, `\\`, `"`, `\"`)

// Clause returns the text of the filter that wants a field to have exactly this value.
func Clause(field, value string) string {
	if value == "" || strings.ContainsFunc(value, endsWord) || strings.Contains(value, "*") || strings.HasPrefix(value, "//") {
		value = `"` + escapes.Replace(value) + `"`
	}
	return field + ":" + value
}

// And returns the text of the filter that wants all of these. Each is valid or empty.
func And(filters ...string) string {
	filters = slices.DeleteFunc(slices.Clone(filters), func(text string) bool { return text == "" })
	for i, text := range filters {
		if len(filters) > 1 && strings.Contains(text, "OR") { // Nothing else binds more loosely than AND.
			filters[i] = "(" + text + ")"
		}
	}
	return strings.Join(filters, " ")
}

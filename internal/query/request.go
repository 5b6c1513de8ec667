package query

import (
	"bytes"
	"errors"
	"reflect"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// Top returns the length of list that a request asks for, where 0 means all.
func Top(list schema.List) (int, error) {
	if list.Top == nil {
		return schema.DefaultTop, nil
	}
	if *list.Top < 0 {
		return 0, schema.Errorf(schema.CodeBadRequest, "top is %d: give a positive number, or 0 for all", *list.Top)
	}
	return *list.Top, nil
}

// CheckChoice allows the empty value, which stands for the default.
func CheckChoice(key, value string, choices ...string) error {
	if value == "" || slices.Contains(choices, value) {
		return nil
	}
	return schema.Errorf(schema.CodeBadRequest, "%s is %.60q: give one of %s", key, value, strings.Join(choices, ", "))
}

// Excluded returns the ids of the terms to hide. A word may be given as written or as indexed.
func Excluded(terms *counts.Terms, analyzer *analysis.Analyzer, words []string) map[uint32]bool {
	ids := map[uint32]bool{}
	for _, word := range words {
		for _, term := range append(analyzer.QueryTerms(word), word) {
			if id, found := terms.ID(term); found {
				ids[id] = true
			}
		}
		analyzer.Trim()
	}
	return ids
}

// OneTerm returns the term of a word. A word whose term no document holds may be an indexed form already.
func OneTerm(terms *counts.Terms, analyzer *analysis.Analyzer, word string) (term string, id uint32, held bool, err error) {
	analyzed := analyzer.QueryTerms(word)
	if len(analyzed) == 1 {
		if id, held = terms.ID(analyzed[0]); held {
			return analyzed[0], id, true, nil
		}
	}
	switch id, held = terms.ID(word); {
	case held:
		return word, id, true, nil
	case len(analyzed) == 0:
		return "", 0, false, schema.Errorf(schema.CodeBadRequest, "%.60q is not a term: give a word that is not a stop word", word)
	case len(analyzed) > 1:
		return "", 0, false, schema.Errorf(schema.CodeBadRequest, "%.60q is %d terms (%.200s): give one", word, len(analyzed), strings.Join(analyzed, ", "))
	}
	return analyzed[0], 0, false, nil
}

// NoDocument is the failure for an id that no document has.
func NoDocument(id string) error {
	return schema.Errorf(schema.CodeNotFound, "there is no document %.200q: `fqstream search` finds documents and their ids", id)
}

// NoText is the reason why a stored document has no text.
func (c *Corpus) NoText() string {
	if c.Settings().Counting.KeepText {
		return "this document's text was lost from the store: feed the document again"
	}
	return "this corpus keeps no text: feed a new one, without --no-keep-text"
}

// NoCategory is the failure for a label that no document has. near is empty, or from [filter.NearLabels].
func NoCategory(label, near string) error {
	return schema.Errorf(schema.CodeNotFound, "there is no category %.200q%s: `fqstream categories` lists them", label, near)
}

// checkTexts holds every string of a request to the limits on a document's text, since most are analyzed.
func checkTexts(gauge analysis.Gauge, body []byte) error {
	if gauge.Clears(len(body), 0) {
		return nil
	}
	decoder := jsontext.NewDecoder(bytes.NewBuffer(body))
	for {
		token, err := decoder.ReadToken()
		if err != nil { // The body has been decoded once, so this is its end.
			return nil
		}
		if token.Kind() != '"' {
			continue
		}
		if text := token.String(); !gauge.Clears(len(text), 0) {
			if err := gauge.Check(0, nil, []byte(text)); err != nil {
				return schema.Errorf(schema.CodeTooLarge, "the request's %.60q is refused: %v", decoder.StackPointer()[1:], err)
			}
		}
	}
}

// Decode reads a request. It refuses unknown keys, since a misspelt one would silently change the answer.
func Decode[Q any](body []byte, request *Q) error {
	if len(bytes.TrimSpace(body)) == 0 {
		return nil
	}
	err := json.Unmarshal(body, request, json.RejectUnknownMembers(true))
	if err == nil {
		return nil
	}
	semantic, isJSON := errors.AsType[*json.SemanticError](err)
	switch {
	case !isJSON:
		return schema.Errorf(schema.CodeBadRequest, "the request is not valid JSON: %.200s", err)
	case errors.Is(err, json.ErrUnknownName):
		return schema.Errorf(schema.CodeBadRequest, "the request has the unknown key %.60q: use the command's flags, with _ for -", semantic.JSONPointer.LastToken())
	case semantic.JSONPointer == "":
		return schema.Errorf(schema.CodeBadRequest, "the request must be a JSON object")
	}
	return schema.Errorf(schema.CodeBadRequest, "the request's %.60q is wrong: give %s", semantic.JSONPointer[1:], describe(semantic.GoType))
}

func describe(goType reflect.Type) string {
	if goType == nil {
		return "another value"
	}
	if goType == reflect.TypeFor[schema.Duration]() {
		return `a span of time, such as "30s", "1h" or "7d"`
	}
	switch goType.Kind() {
	case reflect.Bool:
		return "true or false"
	case reflect.String:
		return "a string"
	case reflect.Slice:
		return "an array"
	case reflect.Struct, reflect.Map:
		return "an object"
	case reflect.Float64:
		return "a number"
	default:
		return "a whole number"
	}
}

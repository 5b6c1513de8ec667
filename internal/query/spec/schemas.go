// Package spec derives the OpenAPI document, the JSON Schemas and the dashboard's type
// declarations from the Go types of package schema and their comments. Only tests use it:
// `go generate ./schema` rewrites the files.
package spec

import (
	"encoding/json"
	"fmt"
	"maps"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/invopop/jsonschema"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/schema"
)

type node = jsonschema.Schema

func typed(name string) *node         { return &node{Type: name} }
func listOf(items *node) *node        { return &node{Type: "array", Items: items} }
func either(choices ...*node) *node   { return &node{AnyOf: choices} }
func said(n *node, text string) *node { n.Description = text; return n }
func nameNode() *node                 { return either(typed("string"), typed("number")) }

func objectOf(required []string, properties map[string]*node) *node {
	n := &node{Type: "object", Required: required, Properties: jsonschema.NewProperties()}
	for _, key := range slices.Sorted(maps.Keys(properties)) {
		n.Properties.Set(key, properties[key])
	}
	return n
}

// ownForm describes the types that write their own JSON, and those that the library leaves too wide.
func ownForm(t reflect.Type) *node {
	switch {
	case t == reflect.TypeFor[schema.Name]():
		return nameNode()
	case t == reflect.TypeFor[schema.Draws]():
		return either(typed("number"), &node{Const: "inf"})
	case t == reflect.TypeFor[schema.Duration]():
		return typed("string")
	case t == reflect.TypeFor[json.RawMessage](), t == reflect.TypeFor[jsontext.Value]():
		return &node{Extras: map[string]any{}} // A zero node would be written as true.
	case reflect.Uint <= t.Kind() && t.Kind() <= reflect.Uint64:
		return &node{Type: "integer", Minimum: "0"}
	}
	return nil
}

// definitions gathers a schema for each named struct.
type definitions struct {
	reflector jsonschema.Reflector
	byName    jsonschema.Definitions
}

const prefix = "#/$defs/"

// define returns the schemas of every message. source is the folder of package schema.
func define(source string) (*definitions, error) {
	var read jsonschema.Reflector
	err := read.AddGoComments("", source, jsonschema.WithFullComment())
	d := &definitions{byName: jsonschema.Definitions{lineName: documentLine}}
	d.reflector = jsonschema.Reflector{AllowAdditionalProperties: true, Mapper: ownForm, LookupComment: func(t reflect.Type, field string) string {
		return inJSONTerms(t, read.CommentMap[strings.TrimSuffix(path.Clean(source)+"."+t.Name()+"."+field, ".")])
	}}
	messages := slices.Clone(httpMessages)
	for _, q := range questions.All {
		messages = append(messages, q.Request, q.Reply)
	}
	for _, subject := range questions.Subjects {
		messages = append(messages, subject.Message)
	}
	for _, message := range messages {
		maps.Copy(d.byName, d.reflector.ReflectFromType(message).Definitions)
	}
	for _, q := range questions.All {
		d.byName[q.Request.Name()].AdditionalProperties = jsonschema.FalseSchema // Scorers refuse unknown keys.
	}
	// The library requires the fields of an embedded pointer, though it may be nil.
	d.byName["Classifications"].Required = slices.DeleteFunc(d.byName["Classifications"].Required, func(key string) bool {
		return slices.Contains(d.byName["Classification"].Required, key)
	})
	return d, err
}

var (
	goWord  = regexp.MustCompile(`\[[A-Z][\w.]*\]|\b[A-Z]\w*`)
	renamed = strings.NewReplacer("[DefaultTop]", fmt.Sprint(schema.DefaultTop),
		"[ClockDocument]", `"`+schema.ClockDocument+`"`, "[ClockArrival]", `"`+schema.ClockArrival+`"`)
)

// inJSONTerms puts a comment on one line, and calls the fields of t by their keys.
func inJSONTerms(t reflect.Type, comment string) string {
	comment = renamed.Replace(strings.Join(strings.Fields(comment), " "))
	own, isAboutType := strings.CutPrefix(comment, t.Name()+" is the re")
	if isAboutType {
		comment = "The re" + own
	}
	return goWord.ReplaceAllStringFunc(comment, func(word string) string {
		if field, found := t.FieldByName(word); found && !field.Anonymous {
			key, _, _ := strings.Cut(field.Tag.Get("json"), ",")
			return "`" + key + "`"
		}
		return strings.Trim(word, "[]")
	})
}

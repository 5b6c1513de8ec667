// Package spec derives the OpenAPI document, the JSON Schemas and the dashboard's type
// declarations from the Go types of package schema and their comments. Only tests use it:
// `go generate ./schema` rewrites the files.
package spec

import (
	"encoding/json"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"reflect"
	"regexp"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/query/questions"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/schema"
)

// node is the part of JSON Schema that the messages need.
type node struct {
	Ref         string           `json:"$ref,omitzero"`
	Description string           `json:"description,omitzero"`
	Type        string           `json:"type,omitzero"`
	Format      string           `json:"format,omitzero"`
	Const       jsontext.Value   `json:"const,omitzero"`
	Minimum     *int             `json:"minimum,omitzero"`
	AnyOf       []*node          `json:"anyOf,omitzero"`
	Items       *node            `json:"items,omitzero"`
	Required    []string         `json:"required,omitzero"`
	Properties  map[string]*node `json:"properties,omitzero"`
	// Others is a *node for a map's values, or false.
	Others any `json:"additionalProperties,omitzero"`
}

func typed(name string) *node         { return &node{Type: name} }
func listOf(items *node) *node        { return &node{Type: "array", Items: items} }
func either(choices ...*node) *node   { return &node{AnyOf: choices} }
func (n node) said(text string) *node { n.Description = text; return &n }

var nameNode = either(typed("string"), typed("number"))

// ownForms are the types that write their own JSON.
var ownForms = map[reflect.Type]*node{
	reflect.TypeFor[schema.Name]():     nameNode,
	reflect.TypeFor[schema.Draws]():    either(typed("number"), &node{Const: jsontext.Value(`"inf"`)}),
	reflect.TypeFor[schema.Duration](): typed("string"),
	reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
	reflect.TypeFor[json.RawMessage](): {},
	reflect.TypeFor[jsontext.Value]():  {},
}

// definitions gathers a schema for each named struct.
type definitions struct {
	// prefix is how a reference begins.
	prefix string
	// comments holds those of types, as "Type", and of fields, as "Type.Field".
	comments map[string]string
	byName   map[string]*node
}

// define returns the schemas of every message. source is the folder of package schema.
func define(source, prefix string) (*definitions, error) {
	comments, err := readComments(source)
	d := &definitions{prefix: prefix, comments: comments, byName: map[string]*node{lineName: documentLine}}
	for _, q := range questions.All {
		d.of(q.Request)
		d.of(q.Reply)
		d.byName[q.Request.Name()].Others = false // Scorers refuse unknown keys.
	}
	for _, subject := range questions.Subjects {
		d.of(subject.Message)
	}
	for _, message := range httpReplies {
		d.of(message)
	}
	return d, err
}

func (d *definitions) of(t reflect.Type) *node {
	if form, found := ownForms[t]; found {
		return form
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		return d.of(t.Elem())
	case kind == reflect.Slice:
		return listOf(d.of(t.Elem()))
	case kind == reflect.Map:
		return &node{Type: "object", Others: d.of(t.Elem())}
	case kind == reflect.String:
		return typed("string")
	case kind == reflect.Bool:
		return typed("boolean")
	case kind == reflect.Float32 || kind == reflect.Float64:
		return typed("number")
	case reflect.Int <= kind && kind <= reflect.Int64:
		return typed("integer")
	case reflect.Uint <= kind && kind <= reflect.Uint64:
		return &node{Type: "integer", Minimum: new(0)}
	case kind != reflect.Struct || t.Name() == "":
		panic(fmt.Sprintf("spec: no schema for %s", t))
	}
	if d.byName[t.Name()] == nil {
		object := &node{Type: "object", Properties: map[string]*node{}, Description: inJSONTerms(t, d.comments[t.Name()])}
		d.byName[t.Name()] = object
		d.addFields(object, t, true)
	}
	return &node{Ref: d.prefix + t.Name()}
}

func (d *definitions) addFields(object *node, t reflect.Type, present bool) {
	for field := range t.Fields() {
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		switch {
		case field.Anonymous && name == "" && field.Type.Kind() == reflect.Pointer:
			d.addFields(object, field.Type.Elem(), false)
		case field.Anonymous && name == "":
			d.addFields(object, field.Type, present)
		case field.IsExported() && name != "-":
			object.Properties[name] = d.of(field.Type).said(inJSONTerms(t, d.comments[t.Name()+"."+field.Name]))
			if present && !strings.Contains(options, "omit") {
				object.Required = append(object.Required, name)
			}
		}
	}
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

func readComments(source string) (map[string]string, error) {
	comments := map[string]string{}
	paths, _ := filepath.Glob(filepath.Join(source, "*.go")) // The pattern is valid.
	for _, path := range paths {
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ParseComments)
		if err != nil {
			return nil, err
		}
		for _, declaration := range file.Decls {
			if group, ok := declaration.(*ast.GenDecl); ok && group.Tok == token.TYPE {
				addComments(comments, group)
			}
		}
	}
	return comments, nil
}

func addComments(comments map[string]string, group *ast.GenDecl) {
	spec := group.Specs[0].(*ast.TypeSpec)
	comments[spec.Name.Name] = group.Doc.Text()
	if object, ok := spec.Type.(*ast.StructType); ok {
		for _, field := range object.Fields.List {
			for _, name := range field.Names {
				comments[spec.Name.Name+"."+name.Name] = field.Doc.Text()
			}
		}
	}
}

package spec

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/schema"
)

// object is a piece of a document whose shape OpenAPI or JSON Schema gives.
type object = map[string]any

// Files returns the contents of the generated files, by their paths from the root of the module.
func Files(root string) (map[string][]byte, error) {
	messages, err := define(root + "/schema")
	if err != nil {
		return nil, err
	}
	files := map[string][]byte{"internal/web/static/messages.d.ts": declarations(messages)}
	for path, document := range map[string]object{"schema/messages.schema.json": jsonSchema(messages), "schema/openapi.json": openAPI(messages)} {
		data, err := json.Marshal(document, json.Deterministic(true), jsontext.ReorderRawObjects(true), jsontext.WithIndent(" "))
		if err != nil {
			return nil, err
		}
		files[path] = append(data, '\n')
	}
	files["schema/openapi.json"] = bytes.ReplaceAll(files["schema/openapi.json"], []byte(prefix), []byte("#/components/schemas/"))
	return files, nil
}

func subjectList() string {
	var list strings.Builder
	for _, subject := range questions.SubjectsUnder("") {
		fmt.Fprintf(&list, "\n- `%s`: %s", subject, questions.Subjects[subject].Message.Name())
	}
	return list.String()
}

func jsonSchema(d *definitions) object {
	return object{
		"$schema": "https://json-schema.org/draft/2020-12/schema", "title": "fqstream's messages", "$defs": d.byName,
		"description": "Each message is under $defs. Later releases may add keys to replies. Under fq.CORPUS., `docs` takes " +
			lineName + ", and these subjects carry:\n" + subjectList(),
	}
}

func asJSON(body *node) object { return object{"application/json": object{"schema": body}} }

func responses(description string, content object) object {
	return object{"200": object{"description": description, "content": content}, "default": object{"$ref": "#/components/responses/Failure"}}
}

func openAPI(d *definitions) object {
	ref := func(name string) *node { return &node{Ref: prefix + name} }
	corpus := []object{{"$ref": "#/components/parameters/corpus"}}
	text := object{"text/plain": object{"schema": typed("string")}}
	probe := func(name, summary string) object {
		return object{"get": object{"operationId": name, "summary": summary, "security": []object{}, "responses": object{"200": object{"description": "It is.", "content": text}}}}
	}
	paths := object{
		"/healthz":         probe("healthz", "Whether the process is running"),
		"/readyz":          probe("readyz", "Whether it is connected to the broker; 503 if not"),
		"/metrics":         object{"get": object{"operationId": "metrics", "summary": "Prometheus metrics", "responses": responses("The metrics.", text)}},
		"/v1/openapi.json": object{"get": object{"operationId": "openapi", "summary": "This document", "responses": responses("The document.", asJSON(typed("object")))}},
		"/v1/corpora":      object{"get": object{"operationId": "corpora", "summary": "The corpora", "responses": responses("Their names.", asJSON(ref("Corpora")))}},
		"/v1/corpora/{corpus}/docs": object{"parameters": corpus, "post": object{
			"operationId": "docs", "summary": "Add, replace, relabel or delete documents",
			"description": "The body is one object, an array of them or JSON Lines, gzipped or not. If every document is rejected, the status is 400.",
			"requestBody": object{"required": true, "content": object{
				"application/json":     object{"schema": either(ref(lineName), listOf(ref(lineName)))},
				"application/x-ndjson": object{"schema": typed("string")},
			}},
			"responses": responses("The broker has confirmed them.", asJSON(ref("Receipt"))),
		}},
		"/v1/corpora/{corpus}/events": object{"parameters": corpus, "get": object{
			"operationId": "events", "summary": "Follow subjects as server-sent events",
			"description": "A score begins with its last value. An event's name is its subject, and its data is:\n" + subjectList() +
				"\n- `dropped`: Failure, just before the server ends a stream that is too slow",
			"parameters": []object{{
				"name": "subject", "in": "query", "description": "All if left out; `scores` stands for every score.",
				"schema": object{"type": "array", "items": object{"type": "string", "enum": append(questions.SubjectsUnder(""), schema.SubjectScores)}},
			}},
			"responses": responses("The stream.", object{"text/event-stream": object{"schema": typed("string")}}),
		}},
	}
	for _, change := range []struct{ name, summary, request string }{
		{"add", "Add a monitor", "NewMonitor"}, {"remove", "Remove a monitor", "MonitorName"},
		{"pause", "Pause a monitor", "MonitorName"}, {"resume", "Have a paused or restored monitor watch again", "MonitorName"},
	} {
		paths["/v1/corpora/{corpus}/monitors/"+change.name] = object{"parameters": corpus, "post": object{
			"operationId": "monitor-" + change.name, "summary": change.summary,
			"requestBody": object{"required": true, "content": asJSON(ref(change.request))},
			"responses":   responses("The change is stored.", asJSON(ref("MonitorChange"))),
		}}
	}
	for _, q := range questions.All {
		paths["/v1/corpora/{corpus}/"+q.Name] = object{"parameters": corpus, "post": object{
			"operationId": q.Name, "summary": q.Summary,
			"requestBody": object{"content": object{"application/json": object{"schema": ref(q.Request.Name()), "example": jsontext.Value(q.Example)}}},
			"responses":   responses("The answer, or its first page if it has a `cursor`.", asJSON(ref(q.Reply.Name()))),
		}}
	}
	return object{
		"openapi": "3.1.0", "paths": paths, "security": []object{{}, {"token": []string{}}},
		"info": object{"title": "fqstream", "version": strconv.Itoa(schema.MessageVersion), "description": "Exact, live text analytics on a stream of documents."},
		"components": object{
			"schemas":         d.byName,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer", "description": "The value of `fqstream serve --token`, if it has one."}},
			"parameters":      object{"corpus": object{"name": "corpus", "in": "path", "required": true, "schema": typed("string")}},
			"responses":       object{"Failure": object{"description": "Why the request failed.", "content": asJSON(ref("Failure"))}},
		},
	}
}

// scriptName keeps the messages from hiding JavaScript's own Map and Error.
func scriptName(name string) string {
	if other, taken := map[string]string{"Map": "DocumentMap", "Error": "Cause"}[name]; taken {
		return other
	}
	return name
}

// declarations returns the types that the dashboard's JSDoc names.
func declarations(d *definitions) []byte {
	text := []byte("// Generated by `go generate ./schema`. DO NOT EDIT.\n\nexport as namespace API;\n\n")
	for _, name := range slices.Sorted(maps.Keys(d.byName)) {
		text = fmt.Appendf(text, "export type %s = %s;\n", scriptName(name), d.scriptType(d.byName[name]))
	}
	text = append(text, "\nexport type Queries = {\n"...)
	for _, q := range questions.All {
		text = fmt.Appendf(text, "  %q: {request: %s, reply: %s},\n", q.Name, scriptName(q.Request.Name()), scriptName(q.Reply.Name()))
	}
	return append(text, "};\n"...)
}

func (d *definitions) scriptType(n *node) string {
	var parts []string
	switch {
	case n.Ref != "":
		return scriptName(strings.TrimPrefix(n.Ref, prefix))
	case n.Const != nil:
		return fmt.Sprintf("%#v", n.Const)
	case n.Items != nil:
		return d.scriptType(n.Items) + "[]"
	case n.Properties == nil && n.AdditionalProperties != nil:
		return "Record<string, " + d.scriptType(n.AdditionalProperties) + ">"
	case n.AnyOf != nil:
		for _, choice := range n.AnyOf {
			parts = append(parts, d.scriptType(choice))
		}
		return "(" + strings.Join(parts, " | ") + ")"
	case n.Properties != nil:
		for _, key := range slices.Sorted(n.Properties.KeysFromOldest()) {
			separator := "?: "
			if slices.Contains(n.Required, key) {
				separator = ": "
			}
			parts = append(parts, key+separator+d.scriptType(n.Properties.Value(key)))
		}
		return "{" + strings.Join(parts, ", ") + "}"
	case n.Type == "integer":
		return "number"
	case n.Type == "":
		return "unknown"
	}
	return n.Type
}

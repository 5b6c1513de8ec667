package filter

import (
	"bytes"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// metaReader looks into documents' meta, and reuses its buffers.
type metaReader struct {
	decoder jsontext.Decoder
	input   bytes.Buffer
}

// has reports whether the meta has a wanted string, number or boolean at a path. The
// path's dots go into objects, or are part of a key. An array stands for each of its items.
func (m *metaReader) has(meta []byte, path string, wanted func(jsontext.Token) bool) bool {
	m.input = *bytes.NewBuffer(meta)
	m.decoder.Reset(&m.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	return m.value("."+path, wanted)
}

// value reads one value. What is left of the path is empty, or begins with a dot. The meta was checked when it was fed.
func (m *metaReader) value(path string, wanted func(jsontext.Token) bool) bool {
	token, err := m.decoder.ReadToken()
	kind := token.Kind()
	if err != nil || kind != '{' && kind != '[' {
		return err == nil && path == "" && kind != 'n' && wanted(token)
	}
	for next := m.decoder.PeekKind(); next != '}' && next != ']' && next != 0; next = m.decoder.PeekKind() {
		rest, onPath := path, true
		if kind == '{' {
			key, _ := m.decoder.ReadToken()
			rest, onPath = strings.CutPrefix(path, "."+key.String())
			onPath = onPath && (rest == "" || rest[0] == '.')
		}
		if !onPath && m.decoder.SkipValue() != nil {
			return false
		} else if onPath && m.value(rest, wanted) {
			return true
		}
	}
	_, _ = m.decoder.ReadToken() // The closing bracket.
	return false
}

// keys appends the keys of the meta, with dots between those of nested objects.
func (m *metaReader) keys(dst []string, meta []byte) []string {
	m.input = *bytes.NewBuffer(meta)
	m.decoder.Reset(&m.input, jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
	var path []string // by depth; an array has the empty key
	for {
		token, err := m.decoder.ReadToken()
		if err != nil {
			return dst
		}
		depth := m.decoder.StackDepth()
		if kind, read := m.decoder.StackIndex(depth); kind == '{' && read%2 == 1 && token.Kind() == '"' {
			path = append(append(path, make([]string, depth)...)[:depth-1], "."+token.String())
			dst = append(dst, strings.Join(path, "")[1:])
		} else if token.Kind() == '[' {
			path = path[:min(len(path), depth-1)]
		}
	}
}

// metaTest returns the test of a clause's value, and bytes that any meta without escapes must hold to pass it.
func metaTest(clause *node) (wanted func(jsontext.Token) bool, needed []byte) {
	number, err := strconv.ParseFloat(clause.text, 64)
	if clause.prefix || err != nil {
		return func(token jsontext.Token) bool { return clause.wanted().Is(token.String()) }, []byte(clause.text)
	}
	return func(token jsontext.Token) bool {
		text := token.String()
		// Two whole numbers are compared as they are written, since a long id would be rounded.
		if token.Kind() != '0' || !strings.ContainsAny(text, ".eE") && !strings.ContainsAny(clause.text, ".eE") {
			return text == clause.text
		}
		value, err := strconv.ParseFloat(text, 64)
		return err == nil && value == number
	}, nil
}

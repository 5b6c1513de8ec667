package source

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
)

// member is a field of a JSON object, or an element of an array.
type member struct {
	name  string
	key   string // name, folded
	value jsontext.Value
}

// splitter takes JSON objects and arrays apart, one level at a time.
type splitter struct {
	input   bytes.Buffer
	decoder jsontext.Decoder
}

// split appends the members of a value. They share its memory.
func (s *splitter) split(members []member, value jsontext.Value) ([]member, error) {
	s.input = *bytes.NewBuffer(value)
	// Half a surrogate pair becomes U+FFFD, as in the document parser.
	s.decoder.Reset(&s.input, jsontext.AllowInvalidUTF8(true))
	if _, err := s.decoder.ReadToken(); err != nil {
		return nil, syntaxError(err)
	}
	for kind := s.decoder.PeekKind(); kind != '}' && kind != ']'; kind = s.decoder.PeekKind() {
		var next member
		if value.Kind() == '{' {
			name, err := s.decoder.ReadToken()
			if err != nil {
				return nil, syntaxError(err)
			}
			next.name = name.String()
			next.key = fold(next.name)
		}
		inner, err := s.decoder.ReadValue()
		if err != nil {
			return nil, syntaxError(err)
		}
		end := int(s.decoder.InputOffset())
		next.value = value[end-len(inner) : end]
		members = append(members, next)
	}
	if _, err := s.decoder.ReadToken(); err != nil {
		return nil, syntaxError(err)
	}
	if end := s.decoder.InputOffset(); end < int64(len(value)) {
		return nil, fmt.Errorf("more follows the JSON object, at byte %d: write one object a line", end+1)
	}
	return members, nil
}

func syntaxError(err error) error {
	syntax, ok := errors.AsType[*jsontext.SyntacticError](err)
	switch {
	case errors.Is(err, io.ErrUnexpectedEOF):
		return errors.New("the JSON ends too soon: write each whole object on one line, or give --format json")
	case !ok:
		return fmt.Errorf("the record is not valid JSON: %w", err)
	case errors.Is(err, jsontext.ErrDuplicateName):
		return fmt.Errorf("the key %.80q appears twice: keep one", syntax.JSONPointer.LastToken())
	}
	return fmt.Errorf("the record is not valid JSON: %w, at byte %d", syntax.Err, syntax.ByteOffset+1)
}

// find appends the values at a path. A member with a dot in its own name comes
// before a nested one, and a path that meets an array goes into each element.
func (s *splitter) find(found []jsontext.Value, members []member, path string) ([]jsontext.Value, error) {
	for end := len(path); end > 0; end = strings.LastIndexByte(path[:end], '.') {
		at, err := choose(members, path[:end])
		switch {
		case err != nil:
			return nil, err
		case at >= 0 && end == len(path):
			return append(found, members[at].value), nil
		case at >= 0:
			return s.findInside(found, members[at].value, path[end+1:])
		}
	}
	return found, nil
}

func (s *splitter) findInside(found []jsontext.Value, value jsontext.Value, path string) ([]jsontext.Value, error) {
	if kind := value.Kind(); kind != '{' && kind != '[' {
		return found, nil
	}
	members, err := s.split(nil, value)
	if err != nil {
		return nil, err
	}
	if value.Kind() == '{' {
		return s.find(found, members, path)
	}
	for _, element := range members {
		if found, err = s.findInside(found, element.value, path); err != nil {
			return nil, err
		}
	}
	return found, nil
}

// choose returns the index of the member with a name, or -1. The exact spelling wins over others.
func choose(members []member, name string) (int, error) {
	if at := slices.IndexFunc(members, func(m member) bool { return m.name == name }); at >= 0 {
		return at, nil
	}
	key, chosen := fold(name), -1
	for at, m := range members {
		if m.key != key {
			continue
		}
		if chosen >= 0 {
			return 0, fmt.Errorf("both %.60q and %.60q could be the field %q: name one exactly", members[chosen].name, m.name, name)
		}
		chosen = at
	}
	return chosen, nil
}

// scalar returns a string's contents, and a number or boolean as written.
func scalar(value jsontext.Value) string {
	if value.Kind() != '"' {
		return string(value)
	}
	if bytes.IndexByte(value, '\\') < 0 {
		return string(value[1 : len(value)-1])
	}
	text, _ := jsontext.AppendUnquote(make([]byte, 0, len(value)), value) // It can only report half a surrogate pair, which it has replaced.
	return string(text)
}

// appendCompact appends a valid value on one line.
func appendCompact(dst []byte, value jsontext.Value) []byte {
	compact := value.Clone()
	_ = compact.Compact() // The splitter has accepted it.
	return append(dst, compact...)
}

func namesOf(members []member) []string {
	var names []string
	for _, m := range members[:min(len(members), maxNames)] {
		names = append(names, m.name)
	}
	return names
}

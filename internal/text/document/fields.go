package document

import (
	"fmt"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"
)

// JoinPieces returns the text of an array of strings and {"text": "…"} objects. Chat exports cut a
// sentence into such pieces where its style changes. An array of strings alone is taken for paragraphs.
func JoinPieces(array jsontext.Value) (text string, ok bool) {
	lenient := jsontext.AllowInvalidUTF8(true)
	var pieces []jsontext.Value
	if json.Unmarshal(array, &pieces, lenient) != nil {
		return "", false
	}
	texts, separator := make([]string, 0, len(pieces)), "\n\n"
	for _, piece := range pieces {
		if piece.Kind() == '{' {
			var styled struct {
				Text jsontext.Value `json:"text"`
			}
			_ = json.Unmarshal(piece, &styled, lenient) // It was read as part of the array.
			piece, separator = styled.Text, ""
		}
		if piece.Kind() != '"' {
			return "", false
		}
		texts = append(texts, string(unquote(nil, piece)))
	}
	return strings.Join(texts, separator), true
}

func (p *Parser) readText(dst []byte, key string, value jsontext.Value) ([]byte, error) {
	if value.Kind() == '[' {
		if text, ok := JoinPieces(value); ok {
			return append(dst, text...), nil
		}
	}
	if value.Kind() != '"' {
		return dst, wrongType(key, value, "a string")
	}
	if p.skipsText {
		return dst, nil
	}
	return unquote(dst, value), nil
}

// name reads an id, label or tag: a string, or a number as written.
func (p *Parser) name(key string, value jsontext.Value) (string, error) {
	name := []byte(value)
	switch value.Kind() {
	case '"':
		p.scratch = unquote(p.scratch[:0], value)
		name = p.scratch
	case '0':
	default:
		return "", wrongType(key, value, "a string or a number")
	}
	if len(name) > p.limits.NameBytes {
		return "", fmt.Errorf("%q holds %d bytes, over the limit of %d: shorten it", key, len(name), p.limits.NameBytes)
	}
	return string(name), nil
}

// label reads a label in the one spelling by which it is counted.
func (p *Parser) label(key string, value jsontext.Value) (string, error) {
	if kind := value.Kind(); kind == 't' || kind == 'f' {
		return string(value), nil
	}
	label, err := p.name(key, value)
	return norm.NFC.String(strings.TrimSpace(label)), err
}

// names adds one name, or an array of them, to a set.
func (p *Parser) names(set []string, key string, value jsontext.Value) ([]string, error) {
	read := p.label
	if key == "tags" {
		read = p.name
	}
	add := func(item jsontext.Value) error {
		name, err := read(key, item)
		if err == nil && (name != "" || key == "tags") && !slices.Contains(set, name) {
			set = append(set, name)
		}
		return err
	}
	if value.Kind() != '[' {
		err := add(value)
		return set, err
	}
	count := len(set)
	for item := range items(value) {
		if count++; count > p.limits.Labels {
			return nil, fmt.Errorf("%q has more than the limit of %d items: send fewer", key, p.limits.Labels)
		}
		if err := add(item); err != nil {
			return nil, err
		}
	}
	return set, nil
}

func (p *Parser) meta(value jsontext.Value) (string, error) {
	if len(value) > p.limits.MetaBytes {
		return "", fmt.Errorf(`"meta" holds %d bytes, over the limit of %d: keep a key to the data in it instead`, len(value), p.limits.MetaBytes)
	}
	compact := value.Clone()
	if err := compact.Format(jsontext.AllowInvalidUTF8(true)); err != nil {
		return "", fmt.Errorf(`"meta" is not valid JSON: %w`, err)
	}
	return string(compact), nil
}

var kindNames = map[jsontext.Kind]string{
	'"': "a string", '0': "a number", 't': "a boolean", 'f': "a boolean", 'n': "null", '[': "an array", '{': "an object",
}

func wrongType(key string, value jsontext.Value, want string) error {
	return fmt.Errorf("%q holds %s: give %s", key, kindNames[value.Kind()], want)
}

package document

import (
	"reflect"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

var ordinaryLines = []string{
	`{"id": "a1", "text": "a \"long\" line\nwith \u00e9, é, \ud83d and \\", "labels": ["x", "y"], "tags": [], "time": 1e9}`,
	`{"id":null,"text":"","delete":false}`,
}

func TestOrdinaryLinesAreSkimmed(t *testing.T) {
	for _, line := range ordinaryLines {
		if _, ok := skim(nil, []byte(line)); !ok {
			t.Errorf("%s was left to the library", line)
		}
	}
}

func FuzzSkimAgreesWithTheLibrary(f *testing.F) {
	for _, line := range ordinaryLines {
		for at := 1; at < len(line); at++ {
			f.Add(line[:at] + line[at+1:])
			f.Add(line[:at] + string("\t,\"}\\]"[at%6]) + line[at:])
		}
	}
	f.Add(`{"a":1,"a":2}`)
	f.Fuzz(func(t *testing.T, text string) {
		members, ok := skim(nil, []byte(text))
		if !ok || !strings.HasPrefix(text, "{") || strings.ToValidUTF8(text, "") != text {
			return
		}
		if !jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true)) {
			t.Fatalf("%q was skimmed, and is not JSON", text)
		}
		for _, m := range members {
			if m.value.Kind() != '"' {
				continue
			}
			if want, _ := jsontext.AppendUnquote(nil, m.value); string(unquote(nil, m.value)) != string(want) {
				t.Errorf("%s unquotes to %q, not %q", m.value, unquote(nil, m.value), want)
			}
		}
		var skimmed, decoded Line
		skimErr := NewParser(DefaultLimits).readObject([]byte(text), &skimmed, new(fields))
		decodeErr := NewParser(DefaultLimits).decodeObject([]byte(text), &decoded, new(fields))
		if !reflect.DeepEqual(skimmed, decoded) || (skimErr == nil) != (decodeErr == nil) {
			t.Errorf("%q is skimmed as %+v, %v and decoded as %+v, %v", text, skimmed, skimErr, decoded, decodeErr)
		}
	})
}

package document

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fqstream/fqstream/schema"
)

var (
	arrived     = time.Date(2025, 3, 1, 12, 0, 0, 0, time.UTC)
	smallLimits = schema.Limits{DocumentBytes: 1000, TermBytes: 10, NameBytes: 8, Labels: 3, MetaBytes: 24, Depth: 4}
)

// summary writes the parts of a line that are set.
func summary(line Line) string {
	text := []string{"put", "relabel", "delete"}[line.Op]
	for _, part := range [][2]string{
		{"id", line.ID}, {"title", string(line.Title)}, {"text", string(line.Text)},
		{"labels", strings.Join(line.Labels, "|")}, {"tags", strings.Join(line.Tags, "|")}, {"meta", line.Meta},
	} {
		if part[1] != "" {
			text += " " + part[0] + "=" + part[1]
		}
	}
	if line.Time != NoTime {
		text += " time=" + time.UnixMicro(line.Time).UTC().Format(time.RFC3339Nano)
	}
	return text
}

var goodLines = [][2]string{
	{`{"text":""}`, "put"},
	{`{ "title" : "T" , "text" : "a b", "id" : "x", "other": {"text": 1} }`, "put id=x title=T text=a b"},
	{`{"id":7,"text":"a","labels":[1.50, "1.50", -2e3]}`, "put id=7 text=a labels=1.50|-2e3"},
	{`{"id":null,"text":"a","title":null,"labels":null,"time":null,"meta":null}`, "put text=a"},
	{`{"text":"a","label":"x","labels":["y","x"],"tags":"t"}`, "put text=a labels=x|y tags=t"},
	{`{"text":"a","labels":["a,]\"", "\u00e9"]}`, `put text=a labels=a,]"|é`},
	{`{"te\u0078t":"a\nb\ud83d\ude00\ud83d"}`, "put text=a\nb😀\ufffd"},
	{`{"text":"a","meta":{ "n": 1.0, "s": "[[" }}`, `put text=a meta={"n":1.0,"s":"[["}`},
	{`{"text":"a","delete":false}`, "put text=a"},
	{`{"id":"x","delete":true,"text":"a"}`, "delete id=x"},
	{`{"id":"x","relabel":["y"],"tags":["t"]}`, "relabel id=x labels=y"},
	{`{"id":"x","relabel":[]}`, "relabel id=x"},
	{`{"text":"","time":"1987-02-26T15:01:01.5+09:00"}`, "put time=1987-02-26T06:01:01.5Z"},
	{`{"text":"","time":"1987-02-26 15:01:01"}`, "put time=1987-02-26T15:01:01Z"},
	{`{"text":"","time":"1887-02-26"}`, "put time=1887-02-26T00:00:00Z"},
	{`{"text":"","time":1000000000}`, "put time=2001-09-09T01:46:40Z"},
	{`{"text":"","time":1000000000250}`, "put time=2001-09-09T01:46:40.25Z"},
	{`{"text":"","time":""}`, "put"},
	{`{"text":"","time":100}`, "put time=1970-01-01T00:01:40Z"},
	{`{"text":"","time":1000000000250000}`, "put time=2001-09-09T01:46:40.25Z"},
	{`{"title":"T","text":null}`, "put title=T"},
	{`{"text":["ca",{"type":"bold","text":"fé"}," shut"]}`, "put text=café shut"},
	{`{"text":["oak","elm"]}`, "put text=oak\n\nelm"},
	{`{"text":"","label":true,"labels":[" e\u0301 ","é"]}`, "put labels=true|é"},
	{`{"id":"x","relabel":["y "," ",false]}`, "relabel id=x labels=y|false"},
	// Each of these is exactly at a limit.
	{`{"text":"","time":"2025-03-02T12:00:00Z"}`, "put time=2025-03-02T12:00:00Z"},
	{`{"text":"","id":"éééé","tags":[1,2,3],"x":[[["[["]]]}`, "put id=éééé tags=1|2|3"},
	{`{"text":"","x":"` + strings.Repeat("x", 982) + `"}`, "put"},
}

var badLines = [][2]string{
	{`plain text`, "not a JSON object"},
	{`["text"]`, "not a JSON object"},
	{"{\"text\":\"caf\xe9\"}", "UTF-8"},
	{`{"text":"a`, "ends too soon"},
	{`{"text":"a"`, "ends too soon"},
	{`{"text":"a",}`, "not valid JSON"},
	{`{'text':'a'}`, "at byte 2"},
	{`{"text":"a"} {"text":"b"}`, "more follows"},
	{`{"text":"a","text":"b"}`, `"text" appears twice`},
	{`{"id":"x","body":"a"}`, `no "text"`},
	{`{"text":null}`, `no "text"`},
	{`{"text":["a",{"url":"b"}]}`, `"text" holds an array`},
	{`{"text":5}`, `"text" holds a number`},
	{`{"text":"","id":{}}`, `"id" holds an object`},
	{`{"text":"","labels":["a",["b"]]}`, `"labels" holds an array`},
	{`{"text":"","tags":[true]}`, `"tags" holds a boolean`},
	{`{"id":"x","delete":"yes"}`, "true or false"},
	{`{"delete":true}`, `need the "id"`},
	{`{"id":"x","delete":true,"relabel":[]}`, "keep one"},
	{`{"id":"x","relabel":[],"text":""}`, `use "labels"`},
	{`{"text":"","time":"03/04/2025"}`, "RFC 3339"},
	{`{"text":"","time":1e300}`, "RFC 3339"},
	{`{"text":"","time":"2025-03-02T12:00:01Z"}`, "in the future"},
	{`{"text":"","id":"éééé."}`, "9 bytes, over the limit of 8"},
	{`{"text":"","tags":[1,2,3,4]}`, "limit of 3"},
	{`{"text":"","meta":"12345678901234567890123"}`, "25 bytes, over the limit of 24"},
	{`{"text":"","x":[[[[]]]]}`, "deeper than the limit of 4"},
	{`{"text":"` + strings.Repeat("x", 2000) + `"}`, "longer than the limit"},
}

func TestGoodLines(t *testing.T) {
	parser := NewParser(smallLimits) // One for all, since nothing of a line may leak into the next.
	for _, tc := range goodLines {
		if line, err := parser.Parse([]byte(tc[0]), arrived); err != nil || summary(line) != tc[1] {
			t.Errorf("%s\n got %s, %v\nwant %s", tc[0], summary(line), err, tc[1])
		}
	}
}

func TestBadLinesSayWhy(t *testing.T) {
	parser := NewParser(smallLimits)
	for _, tc := range badLines {
		if _, err := parser.Parse([]byte(tc[0]), arrived); err == nil || !strings.Contains(err.Error(), tc[1]) {
			t.Errorf("%.80s: got %v, want %q in it", tc[0], err, tc[1])
		}
		if line, err := parser.Parse([]byte(`{"text":"next"}`), arrived); err != nil || summary(line) != "put text=next" {
			t.Errorf("after %.80s the next line is %s, %v", tc[0], summary(line), err)
		}
	}
}

func TestAMillionOpenBracketsAreTooDeep(t *testing.T) {
	_, err := NewParser(DefaultLimits).Parse([]byte(`{"x":`+strings.Repeat("[", 1e6)), arrived)
	if err == nil || !strings.Contains(err.Error(), "deeper than the limit of 100") {
		t.Errorf("got %v", err)
	}
}

func TestAStandInCarriesItsRefusal(t *testing.T) {
	want := Refusal{File: `a "b".jsonl`, Line: 12, Reason: "why", Excerpt: Excerpt([]byte("\xff" + strings.Repeat("日", 1000)))}
	_, err := NewParser(DefaultLimits).Parse(want.AppendStandIn(nil), arrived)
	if got, ok := errors.AsType[*Refusal](err); !ok || *got != want {
		t.Errorf("got %v", err)
	}
}

func TestAnExcerptEndsBetweenCharacters(t *testing.T) {
	if got := Excerpt([]byte(strings.Repeat("日", 2000))); got != strings.Repeat("日", 4096/3) {
		t.Errorf("got %d bytes, ending %q", len(got), got[len(got)-6:])
	}
}

// FuzzParse holds the parser to encoding/json: what it accepts is JSON, with the same text and labels.
func FuzzParse(f *testing.F) {
	for _, tc := range slices.Concat(goodLines, badLines) {
		f.Add([]byte(tc[0]))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		data = Trim(data)
		parser := NewParser(smallLimits)
		line, err := parser.Parse(data, arrived)
		if err != nil {
			return
		}
		var want map[string]any
		decoder := json.NewDecoder(strings.NewReader(string(data)))
		if decoder.UseNumber(); !json.Valid(data) || !utf8.Valid(data) || decoder.Decode(&want) != nil {
			t.Fatalf("accepted %q, which is no JSON object", data)
		}
		if line.Op != Put {
			return
		}
		if text, plain := want["text"].(string); plain && text != string(line.Text) || line.Meta != "" && !json.Valid([]byte(line.Meta)) {
			t.Fatalf("read %q as %s", data, summary(line))
		}
		labels, _ := want["labels"].([]any)
		for _, label := range labels {
			if name := norm.NFC.String(strings.TrimSpace(fmt.Sprint(label))); name != "" && !slices.Contains(line.Labels, name) {
				t.Fatalf("read %q without the label %q", data, name)
			}
		}
		if before := summary(line); line.ID == "" && len(data) <= smallLimits.DocumentBytes {
			named, err := parser.Parse(AppendWithID(nil, data, line, "new"), arrived)
			if err != nil || summary(named) != strings.Replace(before, "put", "put id=new", 1) {
				t.Fatalf("with an id, %q is %s, %v", data, summary(named), err)
			}
		}
	})
}

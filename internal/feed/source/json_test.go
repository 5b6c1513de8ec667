package source

import (
	"slices"
	"strings"
	"testing"
)

func TestJSON(t *testing.T) {
	long := `{"text":"` + strings.Repeat("]", testDocumentBytes) + `"}`
	body := Options{TextField: []string{"post.body"}}
	queue := Options{LabelField: []string{"queue"}}
	runCases(t, []fileCase{
		{name: "lines pass through", path: "a.jsonl", content: "\ufeff{\"text\": \"oak\", \"x\":1}\r\n\n{\"id\":\n" + long + "\n[4]",
			want: []string{`1 {"text": "oak", "x":1}`, `3 {"id":`, "4 ! longer than the limit", "5 [4]"}},
		{name: "bad lines never fail the file", path: "a.jsonl", content: "id,text\n{\"body\":1}\n{\"text\":\"\xe9\"}",
			want: []string{"1 ! --format", `2 ! --text-field; the fields are "body"`, "3 ! --encoding"}},
		{name: "any line end", path: "a.jsonl", content: "{\"text\":\"a\"}\r{\"text\":\"b\"}\r\r\n{\"text\":\"c\"}\r",
			want: []string{`1 {"text":"a"}`, `2 {"text":"b"}`, `4 {"text":"c"}`}},
		{name: "an array named jsonl", path: "a.jsonl", content: "[\n{\"text\":\"a\"},\n{\"text\":\"b\"}\n]\n", want: []string{`2 {"text":"a"}`, `3 {"text":"b"}`}},
		{name: "an array as a bad line", path: "a.jsonl", content: "[{\"text\":\"a\"}]\n{\"text\":\"b\"}", want: []string{"1 ! not a JSON object", `2 {"text":"b"}`}},
		{name: "a brace as a bad line", path: "a.jsonl", content: "{\n{\"text\":\"b\"}", want: []string{"1 ! ends too soon", `2 {"text":"b"}`}},
		{name: "capitals", path: "a.ndjson", content: `{"ID":1,"Text":"oak"}`, want: []string{`1 {"id":"1","text":"oak"}`}},
		{name: "one key in capitals", path: "a.jsonl", content: `{"text":"oak","Label":"A","tag":"b"}`, want: []string{`1 {"text":"oak","labels":["A"],"tags":["b"]}`}},
		{name: "a written date", path: "a.jsonl", content: `{"text":"oak","time":"1 Mar 2025"}`, want: []string{`1 {"text":"oak","time":"1 Mar 2025"}`}},
		{name: "dates whose order is settled", path: "a.jsonl", content: `{"text":"","time":"1/3/2025"}` + "\n" + `{"text":"","time":"13/3/2025"}`,
			want: []string{`1 {"text":"","time":"2025-03-01T00:00:00Z"}`, `2 {"text":"","time":"2025-03-13T00:00:00Z"}`}},
		{name: "text under another name", path: "a.jsonl", content: `{"title":"T","body":"oak"}`, want: []string{`1 {"title":"T","body":"oak"}`},
			warning: `a.jsonl: its first records have a title and no "text"; if the text is in "body"`},
		{name: "a list in a string", path: "a.jsonl", content: `{"text":"","labels":"['a', 'b']"}`, want: []string{`1 {"text":"","labels":["a","b"]}`}},
		{name: "a title alone, and pieces", path: "a.jsonl", content: `{"title":"T","body":null}` + "\n" + `{"body":["o",{"text":"ak"}]}`,
			options: Options{TextField: []string{"body"}}, want: []string{`1 {"title":"T","text":""}`, `2 {"text":"oak"}`}},
		{name: "a time that nothing reads", path: "a.jsonl", content: `{"time":"soon","text":""}`, want: []string{`1 {"time":"soon","text":""}`}},
		{name: "a date that reads two ways", path: "a.jsonl", content: `{"text":"oak","time":"3/4/2025"}`, refused: "--time-format"},
		{name: "array", path: "a.json", content: "[\n {\"text\": \"a]\\\"\",\n  \"meta\": {\n\"u\": [1, 2]}},\n 4, {\"text\":NaN},\n" + long + ",\n{\"text\":\"\",\"x\":[[[[[]]]]]},{\"text\":7}\n]",
			want: []string{`2 {"text":"a]\"","meta":{"u":[1,2]}}`, "5 ! not a JSON object", "5 ! not valid JSON", "6 ! longer than", "7 ! deeper than", `7 {"text":"7"}`}},
		{name: "indented objects", path: "a.json", content: "{\n\"text\":\"oak\"\n}\n{\n\"text\":\"elm\"}", want: []string{`1 {"text":"oak"}`, `4 {"text":"elm"}`}},
		{name: "lines named json", path: "a.json", content: "{\"text\":\"oak\"}\n{\"text\":\"\n{\"text\":\"elm\"}",
			want: []string{`1 {"text":"oak"}`, "2 ! ends too soon", `3 {"text":"elm"}`}},
		{name: "mapped", path: "a.jsonl",
			content: `{"key":1.50,"Post":{"Body":"oak"},"title":"T","topics":[{"name":"a"},{"name":2}],"time":1740821400,"meta":{"u":1}}
				{"key":2,"delete":true}
				{"key":3,"relabel":["b"]}
				{"post.body":["a","b"],"key":null}
				{"post":{"body":{}}}
				{"post":[{"body":"a"},{"body":"b"}]}
				{"post":{"BODY":"a","Body":"b"}}
				{"key":4}`,
			options: Options{IDField: "key", TextField: body.TextField, LabelField: []string{"topics.name"}},
			want: []string{`1 {"id":"1.50","title":"T","text":"oak","labels":["a","2"],"time":"2025-03-01T09:30:00Z","meta":{"u":1}}`,
				`2 {"id":"2","delete":true}`, `3 {"id":"3","relabel":["b"]}`, `4 {"text":"a\n\nb"}`,
				"5 ! holds an object", "6 ! has 2 values", "7 ! name one exactly", "8 ! has no text"}},
		{name: "meta", path: "a.jsonl", content: `{"text":"","by":{"id": 7},"meta":1}`, options: Options{MetaField: []string{"by"}},
			want: []string{`1 {"text":"","meta":{"by":{"id":7}}}`}},

		{name: "no text", path: "a.json", content: `[{"note":"oak"}]`, refused: `a.json, line 1: the record has no text in "text": name the text's field with --text-field; the fields are "note"`},
		{name: "no such field", path: "a.jsonl", content: `{"text":"oak","que":1}`, options: queue, refused: `no record has the field "queue": correct --label-field`},
		{name: "cut in a value", path: "a.json", content: "[\n{\"text\":\"oak\"", refused: "line 2: the JSON is broken: the file ends inside"},
		{name: "cut between values", path: "a.json", content: `[{"text":"oak"},`, refused: "closing ]"},
		{name: "open string", path: "a.json", content: "[\n{\"text\":\"oak},\n{}]", refused: "line 2: the JSON is broken: a string is not closed"},
		{name: "cut-off gzip", path: "a.jsonl.gz", content: zipped(long)[:25], refused: "cut off"},
	})
}

func TestRareFieldIsNoMistake(t *testing.T) {
	t.Chdir(t.TempDir())
	plain := strings.Repeat("{\"text\":\"oak\"}\n", 2*startRecords)
	writeFile(t, "a.jsonl", plain)
	writeFile(t, "b.jsonl", plain+`{"text":"elm","queue":"A"}`)
	got, err := readAll(mustOpen(t, Options{LabelField: []string{"queue"}}, "a.jsonl", "b.jsonl"))
	if err != nil || !slices.Contains(got, `2001 {"text":"elm","labels":["A"]}`) {
		t.Errorf("got %d records without the labelled one, and error %v", len(got), err)
	}
}

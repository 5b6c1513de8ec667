package source_test

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func savedAs(t *testing.T, name, content string) string {
	path := filepath.Join(t.TempDir(), name)
	testbed.Must(t, os.WriteFile(path, []byte(content), 0o600))
	return path
}

func TestQuestionsReadAlikeInEveryFormat(t *testing.T) {
	want := []schema.Question{{ID: "1", Text: "oak elm"}, {ID: "2", Text: "ash"}}
	for name, content := range map[string]string{
		"ids.jsonl":   `{"id":1,"text":"oak elm"}` + "\n\n" + `{"id":"2","text":"ash"}`,
		"none.jsonl":  `{"text":"oak elm"}` + "\n" + `{"text":"ash"}`,
		"windows.csv": "\ufeffID;Text\r\n1;oak elm\r\n2;ash\r\n",
		"lines.txt":   "oak elm\r\nash\r\n",
	} {
		if got, err := source.Questions(savedAs(t, name, content), nil, source.Options{}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %v, %v", name, got, err)
		}
	}
	for content, cause := range map[string]string{
		"": "no queries",
		`{"id":1,"text":"a"}` + "\n" + `{"id":"1","text":"b"}`: ":2: the query at line 1",
		`{"id":1,"text":"a"}` + "\n" + `{"id":2}`:              ":2: ",
	} {
		if _, err := source.Questions(savedAs(t, "q.jsonl", content), nil, source.Options{}); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", content, err, cause)
		}
	}
}

func TestJudgments(t *testing.T) {
	got, err := source.Judgments(savedAs(t, "qrels", "\ufeff1 0 a 2\r\n\r\n# note\r1\tQ0\tb\t-1\n 2 0 a 0 \n1 0 a 2"))
	if want := map[string]map[string]int{"1": {"a": 2, "b": -1}, "2": {"a": 0}}; err != nil || !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, %v", got, err)
	}
	for content, cause := range map[string]string{"1 a 1": ":1: ", "1 0 a 1\n1 28 0 0.000": ":2: ", "1 0 a 1\n1 0 a 0": "both 1 and 0"} {
		if _, err := source.Judgments(savedAs(t, "qrels", content)); err == nil || !strings.Contains(err.Error(), cause) {
			t.Errorf("%q: got %v, want %q", content, err, cause)
		}
	}
}

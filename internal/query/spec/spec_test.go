package spec

import (
	"bytes"
	"flag"
	"maps"
	"net/http"
	"os"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

const root = "../../.."

var update = flag.Bool("update", false, "rewrite the generated files")

func TestFilesAreCurrent(t *testing.T) {
	files, err := Files(root)
	testbed.Must(t, err)
	for path, want := range files {
		if *update {
			testbed.Must(t, os.WriteFile(root+"/"+path, want, 0o666))
		}
		if got, _ := os.ReadFile(root + "/" + path); !bytes.Equal(bytes.ReplaceAll(got, []byte("\r\n"), []byte("\n")), want) {
			t.Errorf("%s is out of date: run `go generate ./schema`", path)
		}
	}
}

// validator returns a check of data against a place in a generated file. Unlike
// the file it allows no unknown keys, so that one which the file lacks is found.
func validator(t *testing.T, path string) func(pointer string, data []byte) error {
	files, err := Files(root)
	testbed.Must(t, err)
	document, err := jsonschema.UnmarshalJSON(bytes.NewReader(files[path]))
	testbed.Must(t, err)
	closeObjects(document)
	compiler := jsonschema.NewCompiler()
	compiler.AssertFormat()
	testbed.Must(t, compiler.AddResource("spec.json", document))
	return func(pointer string, data []byte) error {
		compiled, err := compiler.Compile("spec.json#" + pointer)
		testbed.Must(t, err)
		value, err := jsonschema.UnmarshalJSON(bytes.NewReader(data))
		testbed.Must(t, err)
		return compiled.Validate(value)
	}
}

func closeObjects(value any) {
	if members, ok := value.(object); ok {
		for _, member := range members {
			closeObjects(member)
		}
		if members["type"] == "object" && members["properties"] != nil {
			members["additionalProperties"] = false
		}
	}
}

func body(path, part string) string {
	return "/paths/" + strings.NewReplacer("/", "~1", "{", "%7B", "}", "%7D").Replace(path) + "/" + part + "/content/application~1json/schema"
}

func TestRealRepliesMatchOpenAPI(t *testing.T) {
	t.Parallel()
	s, check := site.Start(t), validator(t, "schema/openapi.json")
	hold := func(method, path, request string, wantStatus int, pointer string) {
		t.Helper()
		status, reply := s.Call(method, strings.Replace(path, "{corpus}", "news", 1), request)
		if err := check(pointer, reply); status != wantStatus || err != nil {
			t.Errorf("%s %.80s: status %d, %v\n%.600s", path, request, status, err, reply)
		}
	}
	const corpus = "/v1/corpora/{corpus}/"
	// Empty lists are where a null would show.
	for _, q := range questions.All {
		if !strings.Contains(q.Example, "n001") && !strings.Contains(q.Example, "category") && !strings.Contains(q.Example, `"term"`) {
			hold(http.MethodPost, corpus+q.Name, q.Example, http.StatusOK, body(corpus+q.Name, "post/responses/200"))
		}
	}
	hold(http.MethodPost, corpus+"docs", examples.News+"not JSON", http.StatusOK, body(corpus+"docs", "post/responses/200"))
	for _, q := range questions.All {
		if err := check(body(corpus+q.Name, "post/requestBody"), []byte(q.Example)); err != nil {
			t.Errorf("the example of %s: %v", q.Name, err)
		}
		hold(http.MethodPost, corpus+q.Name, q.Example, http.StatusOK, body(corpus+q.Name, "post/responses/200"))
	}
	for name, request := range map[string]string{
		"classify": `{"documents":[{"id":7,"text":"rain","meta":{"a":1}}]}`, "search": `{"queries":[{"text":"rain"}]}`, "trends": `{"history":true}`,
	} {
		hold(http.MethodPost, corpus+name, request, http.StatusOK, body(corpus+name, "post/responses/200"))
	}
	hold(http.MethodGet, "/v1/corpora", "", http.StatusOK, body("/v1/corpora", "get/responses/200"))
	hold(http.MethodPost, corpus+"terms", `{"tpo":1}`, http.StatusBadRequest, "/components/responses/Failure/content/application~1json/schema")

	if check(body(corpus+"terms", "post/requestBody"), []byte(`{"tpo":1}`)) == nil || check(body(corpus+"stats", "post/responses/200"), []byte(`{}`)) == nil {
		t.Error("the schemas allow what is wrong")
	}
}

func TestRealMessagesMatchTheirSchemas(t *testing.T) {
	t.Parallel()
	s, check := site.Start(t), validator(t, "schema/messages.schema.json")
	for line := range strings.Lines(examples.News + `{"id":7,"relabel":[]}` + "\n" + `{"id":"a","delete":true}`) {
		testbed.Must(t, check("/$defs/"+lineName, []byte(line)))
	}
	if check("/$defs/"+lineName, []byte(`{"id":"a"}`)) == nil {
		t.Error("a line with no text is allowed")
	}
	next := s.Events("")
	site.Post[schema.Stats](s, "stats", "") // Predictions and alerts begin where a corpus is first served.
	site.Post[schema.MonitorChange](s, "monitors/add", `{"name":"storms","where":"storm"}`)
	site.Post[schema.Receipt](s, "docs", examples.News+"not JSON")
	for unseen := maps.Clone(questions.Subjects); len(unseen) > 0; {
		subject, data := next()
		if err := check("/$defs/"+questions.Subjects[subject].Message.Name(), data); err != nil {
			t.Fatalf("%s: %v\n%.600s", subject, err, data)
		}
		delete(unseen, subject)
	}
}

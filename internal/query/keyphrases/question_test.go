package keyphrases_test

import (
	"math"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

const documents = `{"id":"a","title":"Crude oil","text":"fishing boats","tags":["north"]}
{"id":"b","text":"crude oil","tags":["south"]}
{"id":"c","text":"crude oil","tags":["south"]}`

func texts(phrases []schema.Keyphrase) string {
	var list []string
	for _, phrase := range phrases {
		list = append(list, phrase.Text)
	}
	return strings.Join(list, "|")
}

func TestTheCorpusWeighsThePhrases(t *testing.T) {
	s := site.Start(t)
	check := func(request, want string) {
		t.Helper()
		if got := site.Post[schema.Keyphrases](s, "keyphrases", request); texts(got.Keyphrases) != want || (got.Reason == "") == (want == "") {
			t.Errorf("%s gives %+v, and should give %q", request, got.DocumentKeyphrases, want)
		}
	}
	check(`{"text":"crude oil, fishing boats"}`, "crude oil|fishing boats") // With no documents the place decides.
	site.Post[struct{}](s, "docs", documents)
	check(`{"text":"crude oil, fishing boats"}`, "fishing boats|crude oil")
	check(`{"text":"crude oil, fishing boats","where":"tag:north"}`, "crude oil|fishing boats")
	check(`{"text":"crude oil, oil rigs, fishing boats","exclude_terms":["Rig","boat"]}`, "crude oil")
	check(`{"text":"of the 12"}`, "")
	check(`{"document":"a","top":1}`, "fishing boats")
	check(`{"document":"a","where":"id:a"}`, "Crude oil|fishing boats")

	// Both words are in 1 of 3 documents, and two words come before them.
	if got, want := site.Post[schema.Keyphrases](s, "keyphrases", `{"document":"a"}`).Keyphrases[0].Score, 2*math.Log(4/1.5)/math.Sqrt(12); math.Abs(got-want) > 1e-12 {
		t.Errorf("the score is %g, and should be %g", got, want)
	}
	several := site.Post[schema.Keyphrases](s, "keyphrases", `{"documents":[{"id":"x","text":"sea wall","meta":{"n":1}},{"text":""}]}`).Results
	if len(several) != 2 || several[0].ID != "x" || string(several[0].Meta) != `{"n":1}` || texts(several[0].Keyphrases) != "sea wall" || several[1].Reason == "" {
		t.Errorf("two documents give %+v", several)
	}
	for request, want := range map[string]int{
		`{}`: 400, `{"text":"a","document":"a"}`: 400, `{"text":"a","top":-1}`: 400, `{"documents":[{"id":"a","delete":true}]}`: 400, `{"document":"z"}`: 404,
		`{"documents":[` + strings.Repeat(`{},`, 10_000) + `{}]}`: 413,
	} {
		if status, reply := s.Call(http.MethodPost, site.Path+"keyphrases", request); status != want {
			t.Errorf("%.60s gives %d %s", request, status, reply)
		}
	}
}

func TestGetAndPredictionsAgreeWithTheQuestion(t *testing.T) {
	s := site.Start(t)
	next := s.Events("?subject=predictions")
	site.Post[struct{}](s, "docs", documents)
	want := site.Post[schema.Keyphrases](s, "keyphrases", `{"document":"a"}`).Keyphrases
	var published schema.Prediction
	for published.ID != "a" {
		_, data := next()
		testbed.Must(t, json.Unmarshal(data, &published))
	}
	for name, got := range map[string][]schema.Keyphrase{
		"get":         site.Post[schema.StoredDocument](s, "get", `{"id":"a"}`).Keyphrases,
		"predict":     site.Post[schema.Predictions](s, "predict", `{"id":"a"}`).Predictions[0].Keyphrases,
		"predictions": published.Keyphrases,
	} {
		if len(got) != 2 || !slices.Equal(got, want) {
			t.Errorf("%s has %v, and should have %v", name, got, want)
		}
	}
}

package categories

import (
	"encoding/json"
	"math"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestDocumentsAreAnsweredInOrder(t *testing.T) {
	c := newCorpus(t)
	c.commit(doc("1", "red red", "A"), doc("2", "blue", "B"))
	reply, err := c.ask(nil, schema.ClassifyQuery{Method: "n-bayes", Smoothing: "laplace", Documents: []json.RawMessage{
		[]byte(`{"id": 7, "title": "blue", "text": "zebra blue", "meta": {"row": 1.50}, "time": "2999-01-01T00:00:00Z", "other": 1}`),
		[]byte(`{"text": "red"}`),
	}})
	testbed.Must(t, err)
	// P(A)·P(blue|A)² = 2/3 · (1/4)², and P(B)·P(blue|B)² = 1/3 · (2/3)².
	first, want := reply.Results[0], (4.0/27)/(4.0/27+1.0/24)
	if first.ID != "7" || string(first.Meta) != `{"row":1.50}` || first.Scores[0].Label != "B" || math.Abs(first.Scores[0].Score-want) > 1e-9 {
		t.Errorf("got %+v, want B at %g", first, want)
	}
	if reply.Classification != nil || !slices.Equal(reply.Results[1].Predicted, []string{"A"}) {
		t.Errorf("got %+v", reply)
	}
}

func TestBadRequestsSayWhatIsWrong(t *testing.T) {
	c := newCorpus(t)
	c.commit(reports("a", 200, 200)...)
	text, good := new("x"), json.RawMessage(`{"text":"x"}`)
	for want, q := range map[string]schema.ClassifyQuery{
		`either "text"`:           {},
		`or "documents"`:          {Text: text, Documents: []json.RawMessage{good}},
		"unknown method":          {Text: text, Method: "magic"},
		"from 0 to 1":             {Text: text, MinConfidence: 90},
		"would change nothing":    {Text: text, MixtureWeight: new(0.5)},
		"top is -1":               {Text: text, List: schema.List{Top: new(-1)}},
		"document 2: the line":    {Documents: []json.RawMessage{good, []byte(`{"id":"a","delete":true}`)}},
		"at this top is 10000":    {Documents: slices.Repeat([]json.RawMessage{good}, 10_001)},
		"at this top is 5000: se": {Documents: slices.Repeat([]json.RawMessage{good}, 5001), List: schema.List{Top: new(0)}},
	} {
		if _, err := c.ask(nil, q); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestEveryMethodAnswersOddTextsOrSaysWhyNot(t *testing.T) {
	c := newCorpus(t)
	for _, edit := range []testbed.Edit{doc("0", "red"), doc("1", "", "empty"), doc("2", "red", "A"), doc("3", "blue", "")} {
		c.commit(edit)
		model := reloaded(t, c.fit(nil))
		for _, method := range classify.Methods() {
			for _, text := range []string{"", "zebra", strings.Repeat("red blue ", 50_000)} {
				reply := c.classify(model, string(method), text)
				if _, err := query.Encode(reply); err != nil || len(reply.Predicted) == 0 && reply.Message == "" { // JSON has no NaN.
					t.Errorf("after %s, %s on %.10q: %+v, %v", edit.ID, method, text, reply.Classification, err)
				}
			}
		}
	}
}

func TestMemoryFollowsTheCountsAtFiveThousandCategories(t *testing.T) {
	c := newCorpus(t)
	terms := c.commit(reports("a", 5000, 5000)...).Tally.Terms
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	model := c.fit(nil)
	for _, method := range classify.Methods() {
		if reply := c.classify(model, string(method), "c77-0 c77-1 c77-2 c77-3 c77-4 c77-5"); reply.Predicted[0] != "c77" {
			t.Errorf("%s predicts %v", method, reply.Predicted)
		}
	}
	runtime.ReadMemStats(&after)
	if used, dense := after.TotalAlloc-before.TotalAlloc, 4*5000*terms; used > dense/8 {
		t.Errorf("allocated %d bytes; one dense table would take %d", used, dense)
	}
	if reason := model.Describe(c.snapshot).Reason; reason != "too-large" {
		t.Errorf("the model's reason is %q", reason)
	}
}

func TestAnEventIsCutToFit(t *testing.T) {
	long := strings.Repeat("x", 1000)
	prediction := schema.Prediction{ID: "a", Meta: []byte(`"` + long + `"`), Labels: []string{long}, Verdict: schema.Verdict{Predicted: []string{"A", "B"}}}
	for limit, want := range map[int][2]bool{3000: {false, true}, 1500: {true, true}, 500: {true, false}} {
		data, err := Event(prediction, limit)
		testbed.Must(t, err)
		var got schema.Prediction
		testbed.Must(t, json.Unmarshal(data, &got))
		if len(data) > limit || got.Predicted[0] != "A" || [2]bool{got.Truncated, got.Meta != nil} != want {
			t.Errorf("within %d bytes: %.200s", limit, data)
		}
	}
}

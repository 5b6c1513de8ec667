package categories

import (
	"errors"
	"fmt"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

func englishCorpus(t *testing.T) *corpus {
	c := newCorpus(t)
	var err error
	c.settings.Analyzer, err = analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	c.counter, err = batch.NewCounter(c.settings)
	testbed.Must(t, err)
	return c
}

// tickets have categories that the counts cannot tell apart, in pairs.
func tickets() (edits []testbed.Edit) {
	for _, thing := range strings.Fields("card app pin login phone account wallet transfer payment refund statement cheque") {
		for label, text := range map[string]string{
			"praise": "my %s is working", "fault": "my %s is not working",
			"sell": "%s change euros into dollars", "buy": "%s change dollars into euros",
			"close": "cancellation of %s",
		} {
			edits = append(edits, doc(label+thing, fmt.Sprintf(text, thing), label))
		}
	}
	slices.SortFunc(edits, func(a, b testbed.Edit) int { return strings.Compare(a.ID, b.ID) })
	return edits
}

func TestAutoSeesStopWordsOrderAndSpelling(t *testing.T) {
	c := englishCorpus(t)
	c.commit(tickets()...)
	fitted := c.fit(nil)
	model := reloaded(t, fitted)
	if !reflect.DeepEqual(model.fit.Wording, fitted.fit.Wording) || model.fit.Constants != fitted.fit.Constants {
		t.Error("the model changed in storage")
	}
	for text, want := range map[string]string{
		"The keypad is working": "praise", "The keypad is not working": "fault", "not": "fault",
		"change euros into dollars": "sell", "change dollars into euros": "buy", "cancelattion": "close",
	} {
		if got := c.classify(model, "auto", text); got.Predicted[0] != want {
			t.Errorf("%s: got %+v, want %s", text, got.Verdict, want)
		}
	}

	f := follow(c)
	c.commit(doc("new", "my watch is not working"), doc("newer", "my watch is working"))
	if got := f.run(model); got[0].Predicted[0] != "fault" || got[1].Predicted[0] != "praise" || got[0].Reason != "" {
		t.Errorf("arrivals: %+v", got)
	}
	broken := c.source()
	broken.Texts = func() FindText {
		return func(counts.Ref) (counts.Text, error) { return counts.Text{}, errors.New("gone") }
	}
	got, err := New(broken, model, nil).Stored(c.snapshot.Documents, schema.PredictQuery{Unlabelled: true}, 1)
	if err != nil || got[0].Reason != "no-text" || len(got[0].Predicted) != 1 {
		t.Errorf("without its text: %+v, %v", got, err)
	}
}

func TestAnExplanationListsWordsAndPairs(t *testing.T) {
	c := englishCorpus(t)
	c.commit(tickets()...)
	model := c.fit(nil)
	// What the words leave unexplained is the bias, which is the same for any text.
	var biases []float64
	for _, text := range []string{"Card not working", "app is not working"} {
		got := c.classify(model, "auto", text)
		bias, shown := got.Scores[0].Score, []string{}
		for _, term := range got.Explanation.Terms {
			bias, shown = bias-term.Weight, append(shown, term.Display)
		}
		if biases = append(biases, bias); shown[0] != "not" || !slices.Contains(shown, "not working") || len(shown) > 2*len(strings.Fields(text))-1 {
			t.Errorf("%s is explained by %q", text, shown)
		}
	}
	if math.Abs(biases[0]-biases[1]) > 0.01 {
		t.Errorf("the unexplained parts are %v", biases)
	}
}

func TestATextWithNoKnownTermGetsTheBestGuess(t *testing.T) {
	c := englishCorpus(t)
	c.texts = nil
	var edits []testbed.Edit
	for i := range 40 {
		edits = append(edits, doc(fmt.Sprint("a", i), "who wrote hamlet", "person"), doc(fmt.Sprint("b", i), "who wrote books", "person"),
			doc(fmt.Sprint("c", i), fmt.Sprint("what is thing", i), "definition"))
	}
	c.commit(edits...)
	if got := c.classify(c.fit(nil), "auto", "what is osmosis"); got.Predicted[0] != "definition" || got.Reason != "no-known-terms" {
		t.Errorf("got %+v", got.Verdict)
	}
}

func about(random *rand.Rand, subject, from, to int) string {
	var text strings.Builder
	for range 6 {
		fmt.Fprintf(&text, "s%d-%d ", subject, from+random.IntN(to-from))
	}
	return text.String()
}

// fewLabels returns documents on three subjects. The labelled ones use only the first 10 of a subject's 40 words.
func fewLabels(random *rand.Rand) (labelled, others []testbed.Edit) {
	for i := range 9 {
		labelled = append(labelled, doc(fmt.Sprint("l", i), about(random, i%3, 0, 10), fmt.Sprint(i%3)))
	}
	for i := range 600 {
		others = append(others, doc(fmt.Sprint("u", i), about(random, i%3, 0, 40)))
	}
	return labelled, others
}

func TestUnlabelledDocumentsTeachWordsThatNoLabelledOneHas(t *testing.T) {
	c, random := newCorpus(t), rand.New(rand.NewPCG(1, 2))
	c.texts = nil
	labelled, others := fewLabels(random)
	c.commit(labelled...)
	alone, fitted := c.fit(nil), time.Unix(1e9, 0)
	if due := alone.refitAt(fitted, c.commit(others...)); !due.Equal(fitted) {
		t.Errorf("600 unlabelled documents make a refit due at %v", due)
	}
	model, right := reloaded(t, c.fit(alone)), 0
	for i := range 60 {
		if got := c.classify(model, "auto", about(random, i%3, 10, 40)); got.Predicted[0] == fmt.Sprint(i%3) && got.Reason == "" {
			right++
		}
	}
	if right < 57 {
		t.Errorf("%d of 60 are right", right)
	}
	if model.Stale(c.commit(doc("one more", "s1-1"))) {
		t.Error("one more made the model stale")
	}
}

func TestASmoothingThatChangesNothingIsPointedOut(t *testing.T) {
	c := newCorpus(t)
	for method, warned := range map[string]bool{"": true, "born": true, "n-bayes": false} {
		if reply, err := c.ask(nil, schema.ClassifyQuery{Text: new("x"), Method: method, Smoothing: "laplace"}); err != nil || (reply.Warning != "") != warned {
			t.Errorf("%q: %+v, %v", method, reply, err)
		}
	}
}

package categories

import (
	"fmt"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestACorrectionTakesEffectBeforeTheNextFit(t *testing.T) {
	const text = "c0-1 c0-2 c0-3 password login"
	for name, tc := range map[string]struct{ was, now []string }{
		"another label":   {[]string{"c0"}, []string{"c1"}},
		"a first label":   {nil, []string{"c1"}},
		"a further label": {[]string{"c0"}, []string{"c0", "c2"}},
		"one label fewer": {[]string{"c0", "c2"}, []string{"c2"}},
	} {
		c := newCorpus(t)
		c.commit(append(reports("a", 120, 4), doc("x", text, tc.was...), doc("both", "c1-1 c3-1", "c1", "c3"))...)
		model := c.fit(nil)
		svm := c.classify(model, "svm", text).Scores
		c.commit(relabel("x", tc.now...))
		if got := c.classify(model, "auto", text); !slices.Equal(slices.Sorted(slices.Values(got.Predicted)), tc.now) {
			t.Errorf("%s: predicted %v with %v, want %v", name, got.Predicted, got.Scores, tc.now)
		}
		if got := c.classify(model, "svm", text).Scores; tc.was != nil && !slices.Equal(got, svm) {
			t.Errorf("%s: svm scores %v, and scored %v", name, got, svm)
		}
		for _, story := range reports("b", 40, 4) {
			if got := c.classify(model, "auto", *story.Text).Predicted; got[0] != story.Labels[0] {
				t.Errorf("%s: a story of %v is now taken for %v", name, story.Labels, got)
			}
		}
	}
}

func TestAnArrivalIsNotScoredByItsOwnCorrection(t *testing.T) {
	c := newCorpus(t)
	c.commit(reports("a", 40, 2)...)
	model, f := c.fit(nil), follow(c)
	f.last = nil
	c.commit(doc("x", "c0-1 c0-2 c0-3"), relabel("x", "c1"))
	if got := f.run(model); len(got) != 1 || got[0].Predicted[0] != "c0" || f.cursor.Recent != "0" {
		t.Errorf("predicted %+v, and scored %q", got, f.cursor.Recent)
	}
}

// Two documents in three have their category's own word. The rest have only a word that tells nothing.
func TestConfidenceIsCalibratedWithTooManyCategoriesToFit(t *testing.T) {
	c := newCorpus(t)
	var edits []testbed.Edit
	for i := range 6 * 2100 {
		text := fmt.Sprintf("common own%d", i/6)
		if i%3 == 0 {
			text = "common"
		}
		edits = append(edits, doc(fmt.Sprint(i), text, fmt.Sprint(i/6)))
	}
	c.commit(edits...)
	model := reloaded(t, c.fit(nil))
	if got := c.classify(model, "auto", "common own7"); got.Reason != "too-large" || got.Predicted[0] != "7" || got.Confidence < 0.9 {
		t.Errorf("a telling text: %+v", got.Verdict)
	}
	if got := c.classify(model, "auto", "common"); got.Confidence > 0.1 {
		t.Errorf("a text that tells nothing: %+v", got.Verdict)
	}
}

func TestLabelsGivenLaterCountInTheRunningAccuracy(t *testing.T) {
	for _, restarts := range []bool{false, true} {
		c := newCorpus(t)
		c.commit(append(reports("a", 40, 2), doc("x", "c0-1 c0-2"), doc("y", "c1-1 c1-2"), doc("z", "c0-3 c0-4", "c0"))...)
		model, f := c.fit(nil), follow(c)
		// One is confirmed, one is given another label than was predicted, one is corrected, and one is left as it was.
		for _, edit := range []testbed.Edit{relabel("x", "c0"), relabel("y", "c0"), relabel("z", "c1"), relabel("a0", "c0")} {
			if c.commit(edit); restarts {
				f.last = nil
			}
			if events := f.run(model); len(events) > 0 {
				t.Errorf("a correction was published: %+v", events)
			}
		}
		if f.cursor.Recent != "100" {
			t.Errorf("restarts %v: scored %q, want 100", restarts, f.cursor.Recent)
		}
	}
}

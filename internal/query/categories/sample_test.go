package categories

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestALargeCorpusIsSampledAndKeepsItsRareCategories(t *testing.T) {
	c, edits := newCorpus(t), reports("a", 4000, 3)
	for i := range 600 {
		edits = append(edits, doc(fmt.Sprint("both", i), "c0-1 c0-2 c1-1 c1-2", "c0", "c1"))
	}
	c.commit(append(edits, doc("r1", "comet tail", "rare"), doc("r2", "comet orbit", "rare"))...)
	const room = 12_000
	model, err := fitWithin(t.Context(), c.source(), classify.FitOptions{}, room)
	testbed.Must(t, err)
	model = reloaded(t, model)
	// No document takes less room than 12.
	if d := model.Describe(c.snapshot); d.Reason != "sampled" || d.Sample < 300 || d.Sample > room/12 || d.Documents != 4602 || d.Stale {
		t.Errorf("described as %+v", d)
	}
	if !model.learnt("r1", []string{"rare"}) || !model.learnt("r2", []string{"rare"}) {
		t.Error("the rare category lost an example")
	}
	for text, want := range map[string][]string{"comet": {"rare"}, "c2-1 c2-3": {"c2"}, "c0-1 c0-2 c1-1 c1-2": {"c0", "c1"}} {
		if got := c.classify(model, "auto", text); got.Reason != "sampled" || !slices.Equal(slices.Sorted(slices.Values(got.Predicted)), want) {
			t.Errorf("%s: got %+v, want %v", text, got.Verdict, want)
		}
	}
}

func TestCountsAlonePredictSeveralLabels(t *testing.T) {
	c := newCorpus(t)
	var edits []testbed.Edit
	for i := range 4 * 2100 {
		own, next := fmt.Sprint(i/4), fmt.Sprint((i/4+1+i%3)%2100)
		if edits = append(edits, doc(fmt.Sprint(i), "own"+own, own)); i%4 == 0 {
			edits = append(edits, doc(fmt.Sprint("both", i), "own"+own+" own"+next, own, next))
		}
	}
	c.commit(edits...)
	model := reloaded(t, c.fit(nil))
	for text, want := range map[string][]string{"own7": {"7"}, "own70 own90": {"70", "90"}} {
		if got := c.classify(model, "auto", text); got.Reason != "too-large" || !slices.Equal(slices.Sorted(slices.Values(got.Predicted)), want) {
			t.Errorf("%s: got %+v, want %v", text, got.Verdict, want)
		}
	}
}

func TestARefitWaitsUntilEnoughLabelsHaveChanged(t *testing.T) {
	c, fitted := newCorpus(t), time.Unix(1e9, 0)
	c.commit(reports("a", 200, 2)...)
	model := c.fit(nil)
	if due := model.refitAt(fitted, c.commit(reports("b", 3, 2)...)); !due.After(fitted) {
		t.Errorf("3 more than 200 are due at %v", due)
	}
	if due := model.refitAt(fitted, c.commit(testbed.Edit{ID: "a0", Delete: true})); !due.Equal(fitted) {
		t.Errorf("4 changes in 200 are due at %v", due)
	}
}

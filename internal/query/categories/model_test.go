package categories

import (
	"errors"
	"reflect"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/classify"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func reloaded(t *testing.T, model *Model) *Model {
	t.Helper()
	data, err := model.Encode()
	testbed.Must(t, err)
	loaded, err := Decode(data)
	testbed.Must(t, err)
	return loaded
}

func TestAModelSurvivesStorage(t *testing.T) {
	c := newCorpus(t)
	c.commit(append(reports("a", 90, 3), doc("both", "c0-1 c1-1", "c0", "c1"), doc("odd", "x", "", "a.b *>\n"))...)
	model := c.fit(nil)
	model.fit.Changes, model.fit.Weighted.Pruned = 7, true
	if loaded := reloaded(t, model); !reflect.DeepEqual(loaded, model) {
		t.Errorf("stored\n%+v\nloaded\n%+v", model.fit.Constants, loaded.fit.Constants)
	}

	declined := reloaded(t, &Model{fit: classify.Model{TooLarge: true}, asOf: 1})
	if reply := c.classify(declined, "auto", "c1-1"); reply.Reason != "too-large" || reply.ModelAsOf != 0 || reply.Predicted[0] != "c1" {
		t.Errorf("a declined fit answers %+v", reply.Classification)
	}
}

func TestADamagedModelIsRefused(t *testing.T) {
	c := newCorpus(t)
	c.commit(reports("a", 6, 2)...)
	model := c.fit(nil)
	data, err := model.Encode()
	testbed.Must(t, err)
	if _, err := Decode(data[:len(data)/2]); !errors.Is(err, columnar.ErrDamaged) {
		t.Errorf("half a model: %v", err)
	}
	model.fit.Weighted.Weights.Columns[0] = 99
	data, err = model.Encode()
	testbed.Must(t, err)
	if _, err := Decode(data); !errors.Is(err, classify.ErrDamagedModel) {
		t.Errorf("a weight for no label: %v", err)
	}
}

func TestAModelFollowsItsTermsToNewIDs(t *testing.T) {
	c := newCorpus(t)
	apple, _ := c.commit(doc("1", "apple", "fruit"), doc("2", "pear", "fruit"), doc("3", "bolt", "metal"), doc("4", "nut", "metal")).Terms.ID("apple")
	model := c.fit(nil)
	want := c.classify(model, "svm", "apple").Scores

	c.commit(testbed.Edit{ID: "1", Delete: true})
	if rivet, _ := c.commit(doc("5", "rivet", "metal")).Terms.ID("rivet"); rivet != apple {
		t.Fatalf("the test needs rivet to take apple's id, %d, but it has %d", apple, rivet)
	}
	if got := c.classify(model, "svm", "rivet").Explanation.Terms[0]; got.Weight != 0 {
		t.Errorf("rivet has apple's weight: %+v", got)
	}
	c.commit(doc("6", "apple", "fruit"))
	if got := c.classify(model, "svm", "apple").Scores; !slices.Equal(got, want) {
		t.Errorf("apple scores %v under its new id, and scored %v", got, want)
	}
}

func TestOnlyLabelledChangesMakeAModelStale(t *testing.T) {
	for name, tc := range map[string]struct {
		edit  testbed.Edit
		stale bool
	}{
		"an unlabelled arrival": {doc("new", "x"), false},
		"an unlabelled removal": {testbed.Edit{ID: "u", Delete: true}, false},
		"a labelled arrival":    {doc("new", "x", "A"), true},
		"a labelled removal":    {testbed.Edit{ID: "a", Delete: true}, true},
		"a new text":            {doc("a", "y", "A"), true},
		"a correction":          {relabel("a", "B"), true},
		"a first label":         {relabel("u", "B"), true},
		"a label withdrawn":     {doc("a", "x"), true},
	} {
		c := newCorpus(t)
		c.commit(doc("a", "x", "A"), doc("b", "y", "B"), doc("u", "z"))
		if model := c.fit(nil); model.Stale(c.commit(tc.edit)) != tc.stale {
			t.Errorf("%s: want stale to be %v", name, tc.stale)
		}
	}
}

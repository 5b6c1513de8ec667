package topics_test

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/retrieval"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func countsOf(t *testing.T, lines string) *counts.Snapshot {
	return testbed.Counts(t, testbed.Settings(t, "trees"), []byte(lines))
}

const trees = `{"id":"a","text":"oak oak oak"}
{"id":"b","text":"oak oak oak oak"}
{"id":"c","text":"elm elm"}`

var unweighted = lsi.Options{Scheme: lsi.Scheme{Weighting: lsi.None, MinDF: 1}, Rank: lsi.Rank{Fixed: 2}}

func reloaded(t *testing.T, snapshot *counts.Snapshot, o lsi.Options) (fitted, loaded *topics.Model) {
	fitted, err := topics.Fit(t.Context(), snapshot, "", topics.Bounds{}, retrieval.Fit, o)
	testbed.Must(t, err)
	data, err := fitted.Encode()
	testbed.Must(t, err)
	loaded, err = topics.Decode(data)
	testbed.Must(t, err)
	return fitted, loaded
}

func TestAModelSurvivesStorage(t *testing.T) {
	byRule, err := topics.Options(schema.DefaultModel())
	testbed.Must(t, err)
	byRule.MinDF, byRule.MaxRank, byRule.Estimate = 1, 1, true
	for _, o := range []lsi.Options{unweighted, byRule} {
		fitted, loaded := reloaded(t, countsOf(t, trees), o)
		loaded.Terms = fitted.Terms // Ids are not stored.
		if !reflect.DeepEqual(fitted.Model, loaded.Model) {
			t.Errorf("%+v was loaded as %+v", fitted.Model, loaded.Model)
		}
	}
	if _, loaded := reloaded(t, countsOf(t, `{"text":""}`), unweighted); loaded.Reason() != "the documents hold no terms" {
		t.Errorf("an empty model was loaded as %+v", loaded.Model)
	}
}

func TestDimensionsSurviveStorage(t *testing.T) {
	measured := &lsi.Dimensions{
		Scheme: lsi.Scheme{Weighting: lsi.GFIDF, MinDF: 3, Normalize: true}, PL: 4, AMDL: 5, PA: 6, Estimated: true,
		Documents: 7, Terms: 8, Scree: []lsi.ScreePoint{{Dimension: 1, Value: 2.5, Null: 1.5}}, Reason: "why",
	}
	data, err := topics.EncodeDimensions(measured)
	testbed.Must(t, err)
	if loaded, err := topics.DecodeDimensions(data); err != nil || !reflect.DeepEqual(loaded, measured) {
		t.Errorf("got %+v, %v", loaded, err)
	}
	if _, err := topics.Decode(data); !errors.Is(err, columnar.ErrDamaged) {
		t.Errorf("read as a model, it gives %v", err)
	}
}

func TestAModelWhosePartsDisagreeIsRefused(t *testing.T) {
	fitted, _ := reloaded(t, countsOf(t, trees), unweighted)
	fitted.Loadings = fitted.Loadings[1:]
	data, err := fitted.Encode()
	testbed.Must(t, err)
	if _, err := topics.Decode(data); !errors.Is(err, lsi.ErrInvalidModel) {
		t.Errorf("got %v", err)
	}
}

func TestTheTermTableWeighsAsThePostingsDo(t *testing.T) {
	snapshot := countsOf(t, `{"id":"a","tags":["all"],"text":"oak oak oak ash"}
{"id":"gone","text":"oak yew yew"}
{"id":"b","tags":["all"],"text":"oak elm"}
{"id":"c","tags":["all"],"text":"elm elm"}
{"id":"gone","delete":true}`)
	for _, weighting := range lsi.Weightings() {
		o := unweighted
		o.Weighting = weighting
		byTable, err := topics.Fit(t.Context(), snapshot, "", topics.Bounds{}, lsi.Fit, o)
		testbed.Must(t, err)
		byPostings, err := topics.Fit(t.Context(), snapshot, "all", topics.Bounds{}, lsi.Fit, o)
		testbed.Must(t, err)
		if len(byTable.Global) != 3 || !reflect.DeepEqual(byTable.Model, byPostings.Model) {
			t.Errorf("got %+v, want %+v", byTable.Model, byPostings.Model)
		}
	}
}

func TestATermIDOutsideTheTableIsDamage(t *testing.T) {
	snapshot := countsOf(t, trees)
	snapshot.Terms = countsOf(t, `{"text":"oak"}`).Terms
	_, fitErr := topics.Fit(t.Context(), snapshot, "", topics.Bounds{}, retrieval.Fit, unweighted)
	_, weighErr := topics.Fit(t.Context(), snapshot, "", topics.Bounds{}, topics.Weigh, unweighted)
	_, measureErr := topics.Measure(t.Context(), snapshot, topics.Bounds{}, unweighted)
	_, indexErr := snapshot.Indexes(t.Context())
	for work, err := range map[string]error{"fit": fitErr, "weigh": weighErr, "measure": measureErr, "index": indexErr} {
		if !errors.Is(err, columnar.ErrDamaged) {
			t.Errorf("%s gave %v", work, err)
		}
	}
}

// The model's axes are oak, with σ = 5, and elm, with σ = 2.
func TestVectorsFollowTermsWhateverTheirIDs(t *testing.T) {
	_, model := reloaded(t, countsOf(t, trees), unweighted)
	later := countsOf(t, `{"id":"x","text":"ash"}
{"id":"y","text":"elm elm elm oak"}`)
	view, err := model.View(t.Context(), later, 1)
	testbed.Must(t, err)
	got := map[string][2]float64{}
	note := func(name string, vector []float32) {
		got[name] = [2]float64{math.Round(1e4*float64(vector[0])) / 1e4, math.Round(1e4*float64(vector[1])) / 1e4}
	}
	for ref, vector := range view.DocumentVectors() {
		note(ref.ID(), vector)
	}
	for id, vector := range view.TermVectors() {
		note(later.Terms.Name(id).Term, vector)
	}
	if want := map[string][2]float64{"x": {0, 0}, "y": {1, 3}, "oak": {5, 0}, "elm": {0, 2}}; !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

// The first dimension is (2·oak + elm)/√5, and the third (−oak + 2·elm)/√5.
func TestTypicalDocumentsAreTheSameFoldedOrNot(t *testing.T) {
	const fitted = `{"id":"both","text":"oak oak elm"}
{"id":"oak","text":"oak"}
{"id":"elm","text":"elm"}
{"id":"ash","text":"ash ash"}
`
	o := unweighted
	o.Rank.Fixed = 3
	_, model := reloaded(t, countsOf(t, fitted), o)
	later := countsOf(t, fitted+`{"id":"elm","delete":true}
{"id":"z","text":"elm"}
{"id":"y","text":"elm"}
{"id":"x","text":"elm"}
{"id":"unknown","text":"yew"}`)
	unfolded := model.Unfolded(later)
	if model.Folded() {
		t.Error("the model is folded before any view needs it")
	}
	folded, err := model.View(t.Context(), later, 1)
	testbed.Must(t, err)
	want := []string{"both 1.000 oak 0.894 ", "ash 1.000 ", "x 0.894 y 0.894 oak -0.447 "}
	for _, view := range []*topics.View{unfolded, folded} {
		for dimensions := range len(want) + 1 {
			typical, err := view.Typical(t.Context(), 2, dimensions)
			testbed.Must(t, err)
			got := make([]string, len(typical))
			for j, hits := range typical {
				for _, hit := range hits {
					got[j] += fmt.Sprintf("%s %.3f ", view.Document(hit.Ref).ID(), hit.Score)
				}
			}
			if !slices.Equal(got, want[:dimensions]) {
				t.Errorf("folded %t: got %q, want %q", view == folded, got, want[:dimensions])
			}
		}
	}
}

// A model that has followed every commit must answer as one that meets the last for the first time.
func TestFollowingCommitsEqualsStartingAfresh(t *testing.T) {
	random, words := rand.New(rand.NewPCG(1, 0)), strings.Fields("oak elm ash yew fir pine teak larch beech birch")
	lines := trees + "\n" + `{"id":"d","text":"ash yew fir pine teak"}`
	fitted, follower := reloaded(t, countsOf(t, lines), unweighted)
	stored, err := fitted.Encode()
	testbed.Must(t, err)
	typical := func(model *topics.Model, snapshot *counts.Snapshot) string {
		view := model.Unfolded(snapshot)
		hits, err := view.Typical(t.Context(), 1, 2)
		testbed.Must(t, err)
		return fmt.Sprint(hits, maps.Collect(view.TermVectors()))
	}
	for range 60 {
		if id := 'a' + random.Int32N(6); random.IntN(3) == 0 {
			lines += fmt.Sprintf("\n"+`{"id":"%c","delete":true}`, id)
		} else {
			lines += fmt.Sprintf("\n"+`{"id":"%c","text":"%s %s"}`, id, words[random.IntN(len(words))], words[random.IntN(len(words))])
		}
		fresh, err := topics.Decode(stored)
		testbed.Must(t, err)
		snapshot := countsOf(t, lines)
		if got, want := typical(follower, snapshot), typical(fresh, snapshot); got != want {
			t.Fatalf("after\n%s\ngot %s, want %s", lines, got, want)
		}
	}
}

package categories

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// follower is the predictions job, without a broker.
type follower struct {
	*corpus
	cursor Cursor
	last   *Predictor
}

func follow(c *corpus) *follower {
	return &follower{corpus: c, cursor: CursorAt(c.snapshot.Tally), last: New(c.source(), nil, nil)}
}

func (f *follower) run(model *Model) []schema.Prediction {
	now := New(f.source(), model, f.last)
	predictions := slices.Collect(now.Arrivals(&f.cursor, f.last, 2))
	f.last = now
	return predictions
}

// Each document has a word of its own and a label drawn at random, so only a
// classifier that has already learnt from it can do better than guess.
func TestNoDocumentIsScoredAfterItIsLearnt(t *testing.T) {
	for _, size := range []int{1, 10, 150} {
		for _, restarts := range []bool{false, true} {
			random, f := rand.New(rand.NewPCG(5, 6)), follow(newCorpus(t))
			var model *Model
			for sent := 0; sent < 300; {
				var edits []testbed.Edit
				for range size {
					sent++
					edits = append(edits, doc(fmt.Sprint(sent), fmt.Sprint("shared own", sent), fmt.Sprint(random.IntN(4))))
				}
				// The fit often wins the race with the predictions.
				if f.commit(edits...); sent%30 == 0 {
					model = f.fit(model)
				}
				if restarts {
					f.last = nil
				}
				f.run(model)
			}
			if got := f.cursor.Accuracy(); got.Documents != 299 || got.Accuracy > 0.35 {
				t.Errorf("%d a commit, restarts %v: %+v, want about 0.25 of 299", size, restarts, got)
			}
			if got := Replay(f.snapshot); got.Documents != 299 || got.Accuracy > 0.35 || !got.Replayed {
				t.Errorf("replayed: %+v", got)
			}
		}
	}
}

func TestOneLargeBatchTeachesAsItGoes(t *testing.T) {
	f := follow(newCorpus(t))
	f.commit(reports("a", 200, 4)...)
	predictions := f.run(nil)
	// The first has no answer, and the next three are each the first of their category.
	if got := f.cursor.Accuracy(); predictions[0].Reason != "no-labels" || got.Documents != 199 || got.Accuracy != 196.0/199 {
		t.Errorf("the first is %+v, and the accuracy %+v", predictions[0], got)
	}
}

func TestDriftShowsInTheRecentAccuracy(t *testing.T) {
	var c Cursor
	for i := range 4000 {
		labels := []string{"A"}
		switch {
		case i >= 3900:
			labels = []string{"B"}
		case i >= 3600:
			labels = []string{"B", "A"}
		}
		c.record([]string{"A"}, labels)
	}
	var stored Cursor
	data, err := json.Marshal(c)
	testbed.Must(t, errors.Join(err, json.Unmarshal(data, &stored)))
	want := schema.RunningAccuracy{
		Accuracy: 0.6, Documents: 1000, OverallAccuracy: 0.9, OverallDocuments: 4000, BestLabelAccuracy: 0.9, OverallBestLabelAccuracy: 0.975,
	}
	if got := *stored.Accuracy(); got != want {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

func TestADocumentSentAgainIsNoTest(t *testing.T) {
	for _, fitted := range []bool{false, true} {
		c, edits := newCorpus(t), reports("a", 40, 2)
		c.commit(edits...)
		var model *Model
		f := follow(c)
		if fitted {
			model, f.last = c.fit(nil), nil
		}
		c.commit(edits[0], doc("new", "c1-1", "c1"))
		if predictions := f.run(model); len(predictions) != 2 || f.cursor.Scored != 1 {
			t.Errorf("fitted %v: %d events, %d scored", fitted, len(predictions), f.cursor.Scored)
		}
	}
}

func TestAReusedIDDoesNotMisleadTheOlderCounts(t *testing.T) {
	c := newCorpus(t)
	c.commit(doc("1", "apple", "fruit"), doc("2", "pear", "fruit"), doc("3", "bolt", "metal"))
	f := follow(c)
	c.commit(testbed.Edit{ID: "1", Delete: true})
	c.commit(doc("4", "rivet", "metal"))
	if got := f.run(nil)[0]; got.Reason != "no-known-terms" {
		t.Errorf("rivet was taken for apple: %+v", got)
	}
}

func TestANewCategoryIsPredictedInItsOwnCommit(t *testing.T) {
	c := newCorpus(t)
	c.commit(reports("a", 90, 3)...)
	model, f := c.fit(nil), follow(c)
	c.commit(doc("first", "oak elm common1", "trees"), doc("next", "oak oak elm common2"))
	got := f.run(model)
	if got[0].Predicted[0] == "trees" || !slices.Equal(got[1].Predicted, []string{"trees"}) || got[1].Reason != "new-category" {
		t.Errorf("got %+v", got)
	}
	if !slices.Equal(got[1].Keywords, []string{"oak", "elm"}) || got[1].ModelAsOf != 1 || got[1].Seq != 2 {
		t.Errorf("got %+v", got[1])
	}
}

func TestEveryLiveArrivalIsPredictedThroughCrashes(t *testing.T) {
	for seed := range uint64(20) {
		random, c := rand.New(rand.NewPCG(seed, 1)), newCorpus(t)
		f, owed := follow(c), map[string]bool{}
		for range 30 {
			edits := make([]testbed.Edit, 1+random.IntN(8))
			for i := range edits {
				if edits[i] = testbed.RandomEdit(random, 15); edits[i].Bad == "" && edits[i].Relabel == nil {
					owed[edits[i].ID] = !edits[i].Delete
				}
			}
			c.commit(edits...)
			now, crashed := New(c.source(), nil, f.last), false
			for p := range now.Arrivals(&f.cursor, f.last, 2) {
				if owed[p.ID] = false; random.IntN(5) == 0 {
					crashed = true
					break
				}
			}
			if f.last = now; crashed {
				f.last = nil
			}
		}
		for _, p := range f.run(nil) {
			owed[p.ID] = false
		}
		for id, missed := range owed {
			if missed {
				t.Errorf("seed %d: %s got no prediction", seed, id)
			}
		}
		for ref := range c.snapshot.Documents.All() {
			c.commit(relabel(ref.ID(), "corrected"))
		}
		if again := f.run(nil); len(again) > 0 {
			t.Errorf("seed %d: a correction was taken for an arrival: %+v", seed, again[0])
		}
	}
}

func TestUnlabelledCommitsRebuildNothing(t *testing.T) {
	c := newCorpus(t)
	c.commit(reports("a", 20, 2)...)
	model := c.fit(nil)
	before := New(c.source(), model, nil)
	if after := New(c.sourceOf(c.commit(doc("u", "novel words"))), model, before); after.classifier != before.classifier {
		t.Error("an unlabelled document rebuilt the classifier")
	}
	if after := New(c.sourceOf(c.commit(relabel("u", "c0"))), model, before); after.counts == before.counts {
		t.Error("a correction kept the old counts")
	}
}

package categories

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
)

func TestNextListsUncertainDocumentsThatAreUnlikeEachOther(t *testing.T) {
	c, edits := newCorpus(t), reports("a", 80, 4)
	for i := range 8 {
		edits = append(edits, doc(fmt.Sprint("first", i), "c0-1 c1-1"), doc(fmt.Sprint("second", i), "c2-1 c3-1"))
	}
	for i := range 4 {
		edits = append(edits, doc(fmt.Sprint("clear", i), fmt.Sprintf("c%d-2 c%[1]d-3 c%[1]d-4", i)))
	}
	c.commit(edits...)
	p := New(c.source(), c.fit(nil), nil)
	got, err := p.next(t.Context(), c.snapshot.Documents, 2)
	testbed.Must(t, err)
	ids := []string{got[0].ID, got[1].ID}
	if slices.Sort(ids); !strings.HasPrefix(ids[0], "first") || !strings.HasPrefix(ids[1], "second") {
		t.Errorf("got %+v", got)
	}
	if all, err := p.next(t.Context(), c.snapshot.Documents, 0); err != nil || len(all) != 20 {
		t.Errorf("listed %d of 20: %v", len(all), err)
	}
}

// Each wrong document has many words of its own, so a model that had learnt from it would agree with it.
func TestSuspectsAreJudgedByModelsThatLackThem(t *testing.T) {
	c, edits := newCorpus(t), reports("a", 90, 3)
	for i := range 3 {
		text := fmt.Sprintf("c%d-1 c%[1]d-2", i)
		for word := range 20 {
			text += fmt.Sprintf(" own%d-%d", i, word)
		}
		edits = append(edits, doc(fmt.Sprint("wrong", i), text, fmt.Sprint("c", (i+1)%3)))
	}
	c.commit(append(edits, doc("only", "comet", "rare"))...)
	a, err := newAudit(t.Context(), c.source(), c.fit(nil), 1)
	testbed.Must(t, err)
	all := a.among(c.snapshot.Documents, 0)
	if len(all) != 93 {
		t.Fatalf("judged %d, want all but the only example of its category", len(all))
	}
	for i, suspect := range all {
		if wrong := strings.HasPrefix(suspect.ID, "wrong"); wrong != (i < 3) || wrong != (suspect.Score > 0) || wrong && suspect.Predicted[0] != "c"+suspect.ID[5:] {
			t.Errorf("at %d: %+v", i, suspect)
		}
	}
	if got := a.among(c.commit(relabel(all[0].ID, all[0].Predicted...)).Documents, 1); got[0].ID != all[1].ID {
		t.Errorf("after a correction, the first is %+v", got)
	}
}

package stories

import (
	"context"
	"fmt"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestAMergeIsToldOnceToThoseWhoHeardOfTheBreak(t *testing.T) {
	snapshot, _ := testbed.CountLines(t, `{"text":"ash"}`)
	ledger, err := newLedger().with(store.Journal{Rows: 301}, version1)
	testbed.Must(t, err)
	d := describer{snapshot: snapshot, find: func(context.Context, counts.Ref) (counts.Text, bool, error) { return counts.Text{}, false, nil }}
	history := []schema.StoryEvent{{Event: schema.StoryBroke, Story: schema.Story{ID: 3}}, {Event: schema.StoryMerged, Story: schema.Story{ID: 3}}}
	for sent, want := range []string{"", "3 merged into 1", ""} {
		events, err := d.events(t.Context(), ledger, ledger.since(0), history[:sent])
		got := ""
		for _, event := range events {
			got += fmt.Sprint(event.ID, " ", event.Event, " into ", event.Into)
		}
		if err != nil || got != want {
			t.Errorf("after %d events come %q, want %q: %v", sent, got, want, err)
		}
	}
}

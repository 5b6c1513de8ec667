package themes

import (
	"os"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/testing/testbed"
)

// The fixture has the terms ash, elm and oak at weight 1. Theme 4 points at ash, and theme 7 at elm and oak, which make a phrase.
func TestAVersion1ModelAssignsAndNames(t *testing.T) {
	data, err := os.ReadFile("testdata/v1.themes")
	testbed.Must(t, err)
	model, err := decode(data)
	testbed.Must(t, err)
	snapshot, _ := testbed.CountLines(t, `{"text":"ash"}`+"\n"+`{"text":"oak"}`+"\n"+`{"text":"ash elm oak"}`+"\n"+`{"text":"yew"}`)
	reply := model.list(snapshot, snapshot.Documents, groups.Request{Examples: 1})
	var got []string
	for _, theme := range reply.Themes {
		got = append(got, theme.Name, theme.Examples[0].Preview)
	}
	if !slices.Equal(got, []string{"elm oak", "ash elm oak", "ash", "ash"}) || reply.Themes[0].ID != 7 || reply.Themes[0].Documents != 2 || reply.Unassigned != 1 {
		t.Errorf("got %+v", reply)
	}
}

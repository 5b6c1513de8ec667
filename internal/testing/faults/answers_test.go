//go:build slow && linux

package faults

import (
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/remote"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func ask[Q query.Request, R any](r *trial, question query.Question[Q, R], request Q) *R {
	r.t.Helper()
	reply, err := remote.Ask(r.t.Context(), r.corpus.Conn(), r.corpus.Name(), question, request)
	testbed.Must(r.t, err)
	return reply
}

// checkAnswers compares the documents that a search, the themes and the stories count with recounts.
func (r *trial) checkAnswers() {
	const word = "w1"
	found, holders := ask(r, search.Search, schema.SearchQuery{Text: new(word)}), 0
	for _, document := range r.recount(found.AsOf).Documents {
		if document.Words[word] > 0 {
			holders++
		}
	}
	if *found.Matches != holders {
		r.t.Fatalf("as of %d a search matched %d documents, and should match %d", found.AsOf, *found.Matches, holders)
	}

	all := schema.GroupsQuery{List: schema.List{Top: new(0)}}
	subjects := ask(r, themes.Themes, all)
	counted := subjects.Unassigned
	for _, theme := range subjects.Themes {
		counted += theme.Documents
	}
	if want := len(r.recount(subjects.AsOf).Documents); counted != want || subjects.Unassigned < 0 {
		r.t.Fatalf("as of %d the themes count %d documents, %d of them unassigned, and should count %d", subjects.AsOf, counted, subjects.Unassigned, want)
	}
	events := ask(r, stories.Stories, all)
	live := r.recount(events.AsOf).Documents
	for _, story := range events.Stories {
		for _, example := range story.Examples {
			if _, found := live[example.ID]; !found {
				r.t.Fatalf("as of %d story %d shows %s, which is gone", events.AsOf, story.ID, example.ID)
			}
		}
	}
	if events.Documents != len(live) {
		r.t.Fatalf("as of %d the stories count %d documents, and should count %d", events.AsOf, events.Documents, len(live))
	}
}

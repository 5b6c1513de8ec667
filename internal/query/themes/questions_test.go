package themes_test

import (
	"fmt"
	"reflect"
	"testing"
	"time"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/questions"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/stage/embedded"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// unattended returns an empty corpus that is counted but runs no job, and a function that commits a message to it.
func unattended(t *testing.T) (c *query.Corpus, commit func(lines string)) {
	t.Helper()
	ctx, env := t.Context(), testbed.Env(t, testbed.Broker(t))
	env.Unattended = func() bool { return true }
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, questions.NewCorpus("news", analyzer))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = stages.Stop(nil) })
	return &query.Corpus{Corpus: corpus, Reader: store.NewReader(corpus), Alive: ctx}, func(lines string) {
		t.Helper()
		seq, err := corpus.Docs.Publish(ctx, store.NewID(), []byte(lines))
		testbed.Must(t, err)
		_, err = corpus.Counts.Committed(ctx, seq)
		testbed.Must(t, err)
	}
}

// A filter that chooses every document but one counts afresh, where the whole corpus reuses the counts of segments.
func TestReusedCountsFollowRemovalsAndArrivals(t *testing.T) {
	c, commit := unattended(t)
	commit(examples.News)
	ask := func(q schema.GroupsQuery) *schema.Themes {
		t.Helper()
		reply, err := themes.Themes.Answer(t.Context(), c, q)
		testbed.Must(t, err)
		return reply
	}
	for round, listed := range []int{3, 3, 3, 5, 5, 5} {
		q := schema.GroupsQuery{Examples: &listed}
		gone := ask(q).Themes[0].Examples[0]
		commit(fmt.Sprintf(`{"id":"new%d","time":%q,"text":%q}`, round, gone.Time.AddDate(0, 0, 20*(round%2)).Format(time.RFC3339), gone.Preview))
		want := ask(schema.GroupsQuery{Examples: &listed, Filter: schema.Filter{Where: "-id:" + gone.ID}})
		commit(fmt.Sprintf(`{"id":%q,"delete":true}`, gone.ID))
		if got := ask(q); got.Unassigned != want.Unassigned || !reflect.DeepEqual(got.Themes, want.Themes) {
			t.Fatalf("round %d has\n%+v\nwant\n%+v", round, got.Themes, want.Themes)
		}
	}
}

func TestThemesFittedInAnOutdatedSpaceAreFittedAgain(t *testing.T) {
	ctx := t.Context()
	c, commit := unattended(t)
	empty, err := topics.RecentSpace(ctx, c)
	testbed.Must(t, err)
	commit(examples.News)
	testbed.Must(t, themes.FitIn(ctx, c, empty))

	if due, err := themes.Themes.Score.Due(ctx, c); due.IsZero() || err != nil {
		t.Errorf("the job will not fit them again (%v)", err)
	}
	reply, err := themes.Themes.Answer(ctx, c, schema.GroupsQuery{})
	if testbed.Must(t, err); len(reply.Themes) == 0 {
		t.Errorf("there are no themes, since %s", reply.Reason)
	}
}

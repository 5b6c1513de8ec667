package themes_test

import (
	"testing"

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

func TestThemesFittedInAnOutdatedSpaceAreFittedAgain(t *testing.T) {
	ctx, env := t.Context(), testbed.Env(t, testbed.Broker(t))
	env.Unattended = func() bool { return true } // So that no job runs.
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	corpus := testbed.Corpus(t, env, questions.NewCorpus("news", analyzer))
	stages, err := embedded.StartStages(env)
	testbed.Must(t, err)
	t.Cleanup(func() { _ = stages.Stop(nil) })
	c := &query.Corpus{Corpus: corpus, Reader: store.NewReader(corpus), Alive: ctx}

	empty, err := topics.RecentSpace(ctx, c)
	testbed.Must(t, err)
	seq, err := corpus.Docs.Publish(ctx, store.NewID(), []byte(examples.News))
	testbed.Must(t, err)
	_, err = corpus.Counts.Committed(ctx, seq)
	testbed.Must(t, err)
	testbed.Must(t, themes.FitIn(ctx, c, empty))

	if due, err := themes.Themes.Score.Due(ctx, c); due.IsZero() || err != nil {
		t.Errorf("the job will not fit them again (%v)", err)
	}
	reply, err := themes.Themes.Answer(ctx, c, schema.GroupsQuery{})
	if testbed.Must(t, err); len(reply.Themes) == 0 {
		t.Errorf("there are no themes, since %s", reply.Reason)
	}
}

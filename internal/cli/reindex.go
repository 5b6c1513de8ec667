package cli

import (
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type reindexCommand struct {
	Analyzer         analyzerFlags `embed:""`
	Stem             bool          `group:"analyzer" help:"Stem words, undoing --no-stem."`
	DefaultStopWords bool          `group:"analyzer" help:"Go back to the language's built-in stop list."`
	NoStripHTML      bool          `name:"no-strip-html" group:"analyzer" help:"Count markup as text, undoing --strip-html."`
	Phrases          *bool         `negatable:"" group:"analyzer" help:"Keep which terms stand side by side, for the phrases command."`
}

func (reindexCommand) Help() string {
	return `A flag that is left out keeps its value, and the corpus moves to the newest version of the analyzer. Feeds and queries go on meanwhile, and the corpus switches in one step at the end. Stopping the command before that leaves the corpus as it was.

    fqstream reindex --add-stop-words said,reuter
    fqstream reindex --language de --phrases`
}

func (c *reindexCommand) change() (change schema.Reindex, err error) {
	f := c.Analyzer
	change = schema.Reindex{
		Language: f.Language, Tokenizer: f.Tokenizer, Phrases: c.Phrases, DefaultStopWords: c.DefaultStopWords, AddStopWords: f.addedStopWords(),
	}
	if change.Stem, err = either("stem", c.Stem, f.NoStem); err != nil {
		return change, err
	}
	if change.StripHTML, err = either("strip-html", f.StripHTML, c.NoStripHTML); err != nil || f.StopWords == "" {
		return change, err
	}
	words, err := f.listedStopWords()
	change.StopWords = &words
	return change, err
}

// either returns what a flag and its opposite say, or nil if both were left out.
func either(flag string, on, off bool) (*bool, error) {
	switch {
	case on && off:
		return nil, usageError("--%s and --no-%[1]s contradict each other: give one", flag)
	case on || off:
		return &on, nil
	}
	return nil, nil
}

func (c *reindexCommand) Run(a *app) error {
	change, err := c.change()
	if err != nil {
		return err
	}
	var result *schema.Reindexed
	err = a.withCorpus(func(s *session, corpus *store.Corpus) (err error) {
		var percent atomic.Int64
		defer s.status.Percent("reindexing", percent.Load)()
		result, err = corpus.Reindex(s.ctx, change, func(done, total uint64) {
			percent.Store(int64(99 * done / max(total, 1))) // The switch is still to come.
		})
		return err
	})
	if err == nil {
		show(a, result, func(r *schema.Reindexed) {
			a.page.Line("Reindexed corpus %q: %s and %s, as of message %s.",
				r.Corpus, render.Counted(r.Documents, "document"), render.Counted(r.Terms, "term"), render.Count(r.AsOf))
		})
	}
	return err
}

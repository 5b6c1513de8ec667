package cli

import (
	"errors"
	"fmt"
	"strings"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type repairCommand struct {
	AssumeSettings bool        `help:"If nothing remains of the corpus's settings, take those of the flags. Give the flags that it was made with."`
	Corpus         corpusFlags `embed:""`
}

func (repairCommand) Help() string {
	return `It restores the corpus's settings and its newest whole commit, and says what is lost. Verify then passes, though the lost messages stay in the count of gaps.

  fqstream repair --corpus news`
}

func (c *repairCommand) Run(a *app) error {
	settings, err := c.Corpus.newCorpus(a.corpusName())
	if err != nil {
		return err
	}
	var assumed *schema.Corpus
	if c.AssumeSettings {
		assumed = &settings
	}
	var result *store.Repair
	// The session's own context ends when its stages meet the damage.
	err = a.connected(toRead, func(s *session) error {
		defer s.status.Spin("repairing")()
		if corpus, err := s.open(); err == nil {
			_, _ = corpus.Counts.CaughtUp(s.ctx) // Counting finds the gaps, unless damage stops it.
		}
		result, err = s.catalog.Repair(a.ctx, a.corpusName(), assumed)
		return err
	})
	if errors.Is(err, store.ErrNoSettings) {
		return fmt.Errorf("%w: give --assume-settings, with the flags that it was made with", err)
	}
	if err != nil {
		return err
	}
	show(a, result, func(r *store.Repair) {
		for _, action := range r.Actions {
			a.page.Line("%s", action)
		}
		outcome := "Nothing was lost."
		var lost []string
		if r.LostMessages > 0 {
			lost = append(lost, render.Counted(r.LostMessages, "confirmed message"))
		}
		if r.LostTexts > 0 {
			lost = append(lost, "the text of "+render.Counted(r.LostTexts, "document"))
		}
		if lost != nil {
			outcome = fmt.Sprintf("It has lost %s: feed those documents again.", strings.Join(lost, " and "))
		} else if r.MayHaveLostMore {
			outcome = "How many later messages were confirmed is not known: feed the latest documents again."
		} else if len(r.Actions) == 0 {
			outcome = "It needed no repair."
		}
		a.page.Line("Corpus %q has %s, as of message %s. %s", r.Corpus, render.Counted(r.Documents, "document"), render.Count(r.AsOf), outcome)
	})
	return nil
}

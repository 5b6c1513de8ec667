package cli

import (
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/query/documents"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type getCommand struct {
	ID string `arg:"" help:"The document's id."`
}

func (getCommand) Help() string {
	return `Control characters are spelt out. With --json the title and text are exactly as they were sent.

    fqstream get T1082
    fqstream get T1082 --json | jq -r .text`
}

func (c *getCommand) Run(a *app) error {
	if !utf8.ValidString(c.ID) {
		return usageError("the id is not valid UTF-8: check the terminal's encoding")
	}
	return askAndShow(a, documents.Get, schema.GetQuery{ID: schema.Name(c.ID)}, a.page.Document)
}

type compactCommand struct{}

func (compactCommand) Help() string {
	return `It stores the live documents again, and returns when the text and previews of the others have left the broker's files. Feeds and queries go on meanwhile.

    fqstream delete T1082 && fqstream compact`
}

func (*compactCommand) Run(a *app) error {
	var header schema.Header
	err := a.withCorpus(func(s *session, corpus *store.Corpus) error {
		defer s.status.Spin("compacting")()
		manifest, err := corpus.Counts.Compact(s.ctx)
		header = corpus.Header(manifest.Compacted)
		return err
	})
	if err == nil {
		show(a, header, func(h schema.Header) {
			a.page.Line("Corpus %q holds no text of a document that was removed by message %d, but for the previews in past events.", h.Corpus, h.AsOf)
		})
	}
	return err
}

package cli

import (
	"cmp"
	"context"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type deleteCommand struct {
	IDs []string `arg:"" name:"id" help:"The documents' ids. An unknown one is no error."`
}

func (c *deleteCommand) Run(a *app) error {
	type deleted struct {
		schema.Header
		Accepted int `json:"accepted"`
	}
	result := deleted{Accepted: len(c.IDs)}
	err := a.withCorpus(func(s *session, corpus *store.Corpus) error {
		seq, err := c.publish(s.ctx, corpus)
		if err != nil {
			return err
		}
		manifest, err := corpus.Counts.Committed(s.ctx, seq)
		result.Header = corpus.Header(manifest.Tally.AsOf)
		return err
	})
	if err == nil {
		show(a, result, func(d deleted) {
			a.page.Line("Corpus %q now has no document with %s, as of message %d.", d.Corpus, english.PluralWord(d.Accepted, "that id", "those ids"), d.AsOf)
		})
	}
	return err
}

func (c *deleteCommand) publish(ctx context.Context, corpus *store.Corpus) (uint64, error) {
	type removal struct {
		ID     string `json:"id"`
		Delete bool   `json:"delete"`
	}
	for _, id := range c.IDs {
		if limit := corpus.Settings().Limits.NameBytes; id == "" || len(id) > limit || !utf8.ValidString(id) {
			return 0, usageError("%.60q is not an id: give 1 to %d bytes of UTF-8", id, limit)
		}
	}
	publisher := feed.NewPublisher(ctx, corpus)
	publisher.Unhurried = true
	var err error
	for _, id := range c.IDs {
		line, encodeErr := query.Encode(removal{ID: id, Delete: true})
		if err = cmp.Or(encodeErr, publisher.Add(line)); err != nil {
			break
		}
	}
	progress, closeErr := publisher.Close()
	return progress.LastSeq, cmp.Or(err, closeErr)
}

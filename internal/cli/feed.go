package cli

import (
	"cmp"
	"context"
	"fmt"
	"sync"
	"unicode/utf8"

	"github.com/dustin/go-humanize/english"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/client"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/source"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// inputFlags name the documents that a command reads.
type inputFlags struct {
	Paths []string `arg:"" name:"path" help:"JSON Lines files, gzipped or not; - is standard input."`
}

func (f inputFlags) open(a *app) (*source.Source, error) { return source.Open(f.Paths, a.stdin) }

type feedCommand struct {
	Input  inputFlags  `embed:""`
	Corpus corpusFlags `embed:""`
}

func (feedCommand) Help() string {
	return `Each line is a document, {"id": "a1", "text": "…", "labels": ["…"]}; a correction, {"id": "a1", "relabel": ["…"]}; or a removal, {"id": "a1", "delete": true}. A known id replaces its document. A missing corpus is made, except under --nats.

    fqstream feed news.jsonl.gz
    tail -f feed.jsonl | fqstream feed --corpus live -`
}

// fed is the outcome of a feed.
type fed struct {
	schema.Header
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
}

func (f fed) err() error {
	if f.Rejected > 0 {
		return errRejections
	}
	return nil
}

func (c *feedCommand) Run(a *app) error {
	settings, err := c.Corpus.newCorpus(a.corpusName())
	if err != nil {
		return err
	}
	input, err := c.Input.open(a)
	if err != nil {
		return err
	}
	var result fed
	err = a.connected(toCreate, func(s *session) error {
		corpus, err := c.find(s, settings)
		if err == nil {
			result, err = s.feed(corpus, input)
		}
		return err
	})
	if err != nil {
		return err
	}
	show(a, result, func(f fed) {
		a.page.Line("Accepted %s and rejected %s; corpus %q is as of message %d.", render.Counted(f.Accepted, "line"), render.Count(f.Rejected), f.Corpus, f.AsOf)
	})
	return result.err()
}

// find makes no corpus on a shared broker, where a misspelt name would leave one that nobody watches.
func (c *feedCommand) find(s *session, settings schema.Corpus) (*store.Corpus, error) {
	if s.Remote.URL == "" {
		corpus, _, err := c.Corpus.ensure(s, settings)
		return corpus, err
	}
	corpus, err := s.open()
	if err != nil {
		return nil, err
	}
	return corpus, c.Corpus.check(corpus.Settings())
}

// feeding is a feed under way. Its reader may outlive it, blocked on a pipe.
type feeding struct {
	*session
	feeder *client.Feeder

	mu       sync.Mutex
	rejected int
	over     bool
}

// feed publishes the input, and waits until it is committed.
func (s *session) feed(corpus *store.Corpus, input *source.Source) (fed, error) {
	before, err := retry(s, corpus.Manifest)
	if err != nil {
		return fed{}, err
	}
	// What was read before an interruption is still published, unless a second signal comes.
	publishing, stopPublishing := context.WithCancel(context.WithoutCancel(s.ctx))
	defer stopPublishing()
	f := &feeding{session: s, feeder: client.NewFeeder(publishing, corpus)}
	stopBar := s.status.Bytes("feeding", input.Size(), input.BytesRead)
	defer stopBar()
	read := make(chan error, 1)
	go func() { read <- input.Each(corpus.Settings().Limits, f.record) }()
	var readErr error
	select {
	case readErr = <-read:
	case <-f.feeder.Failed():
	case <-s.ctx.Done():
		readErr = context.Cause(s.ctx)
	}
	progress, err := f.feeder.Close()
	rejected := f.finish()
	stopBar()
	if err = cmp.Or(err, readErr); err != nil {
		if progress.Lines > 0 {
			err = fmt.Errorf("%w (the broker has confirmed the first %s, which will be counted)", err, render.Counted(progress.Lines, "line"))
		}
		return fed{}, err
	}

	defer s.status.Spin("counting")()
	after, err := client.Committed(s.ctx, corpus, progress.LastSeq)
	if err != nil {
		return fed{}, err
	}
	if oversized := after.Tally.OversizedTerms - before.Tally.OversizedTerms; oversized > 0 {
		s.status.Note("Left out %s longer than %d bytes.", render.Counted(oversized, "term"), corpus.Settings().Limits.TermBytes)
	}
	return fed{Header: corpus.Header(after.Tally.AsOf), Accepted: progress.Lines - rejected, Rejected: rejected}, nil
}

// shownRejections keeps a wholly wrong file from scrolling a terminal away.
const shownRejections = 20

func (f *feeding) record(record source.Record) error {
	refusal, err := f.feeder.Feed(record)
	if refusal == nil || err != nil {
		return err
	}
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.rejected++; !f.over && (f.rejected <= shownRejections || !f.status.AtTerminal()) {
		f.status.Note("%s:%d: %s", refusal.File, refusal.Line, refusal.Reason)
	}
	return nil
}

func (f *feeding) finish() (rejected int) {
	f.mu.Lock()
	defer f.mu.Unlock()
	if f.over = true; f.rejected > shownRejections && f.status.AtTerminal() {
		f.status.Note("… and %s more: see `fqstream rejected`, or send standard error to a file.", render.Count(f.rejected-shownRejections))
	}
	return f.rejected
}

type deleteCommand struct {
	IDs []string `arg:"" name:"id" help:"The documents' ids. An unknown one is no error."`
}

func (c *deleteCommand) Run(a *app) error {
	type deleted struct {
		schema.Header
		Accepted int `json:"accepted"`
	}
	result := deleted{Accepted: len(c.IDs)}
	err := a.connected(toRead, func(s *session) error {
		corpus, err := s.open()
		if err != nil {
			return err
		}
		seq, err := c.publish(s.ctx, corpus)
		if err != nil {
			return err
		}
		manifest, err := client.Committed(s.ctx, corpus, seq)
		result.Header = corpus.Header(manifest.Tally.AsOf)
		return err
	})
	if err == nil {
		show(a, result, func(d deleted) {
			a.page.Line("Corpus %q has no document with %s, as of message %d.", d.Corpus, english.PluralWord(d.Accepted, "that id", "those ids"), d.AsOf)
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
	publisher := client.NewPublisher(ctx, corpus)
	var err error
	for _, id := range c.IDs {
		line, encodeErr := api.Encode(removal{ID: id, Delete: true})
		if err = cmp.Or(encodeErr, publisher.Add(line)); err != nil {
			break
		}
	}
	progress, closeErr := publisher.Close()
	return progress.LastSeq, cmp.Or(err, closeErr)
}

type rejectedCommand struct {
	List listFlags `embed:""`
}

func (c *rejectedCommand) Run(a *app) error {
	return askAndShow(a, api.Rejected, c.List.list(), a.page.Rejections)
}

package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"golang.org/x/term"

	"github.com/fqstream/fqstream/internal/feed"
	"github.com/fqstream/fqstream/internal/feed/source"
	"github.com/fqstream/fqstream/internal/query/operations"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/schema"
)

type feedCommand struct {
	Paths     []string       `arg:"" optional:"" name:"path" help:"Files or folders of JSON Lines, JSON, CSV, TSV, text, RSS, Atom, mail, .xlsx or Parquet; - is standard input."`
	DryRun    bool           `help:"Show how the files are read, and which records would be rejected; publish nothing."`
	Following followFlags    `embed:""`
	Labels    labelFlags     `embed:""`
	Files     source.Options `embed:""`
	Corpus    corpusFlags    `embed:""`
}

func (feedCommand) Help() string {
	return `In JSON Lines, each line is a document, {"id": "a1", "text": "…", "labels": ["…"]}; a correction, {"id": "a1", "relabel": ["…"]}; or a removal, {"id": "a1", "delete": true}. A known id replaces its document. A missing corpus is made, except under --nats.

    fqstream feed news.jsonl.gz
    fqstream feed --dry-run tickets.csv --text-field body --time-field opened
    fqstream feed --follow https://example.org/news.rss --poll 10m
    tail -f feed.jsonl | fqstream feed --corpus live -`
}

// Validate is called by the parser.
func (c *feedCommand) Validate() error {
	if (len(c.Paths) == 0) == (len(c.Following.Follow) == 0) {
		return errors.New("give either paths to read, with - for standard input, or --follow URL")
	}
	return nil
}

// fed is the outcome of a feed.
type fed struct {
	schema.Header
	Accepted int `json:"accepted"`
	Rejected int `json:"rejected"`
	// Replaced counts the records that replaced a document, of this feed or an earlier one.
	Replaced int `json:"replaced"`
	labelMishaps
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
	if len(c.Paths) == 0 {
		return c.follow(a, settings)
	}
	input, err := inputFlags{c.Paths, c.Files}.open(a)
	if err != nil {
		return err
	}
	if c.DryRun {
		return a.rehearse(settings, input)
	}
	var result fed
	err = a.connected(toCreate, func(s *session) error {
		corpus, err := c.find(s, settings)
		if err == nil {
			result, err = s.feed(corpus, input, c.Labels)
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
	return corpus, c.Corpus.checkAgainst(s, corpus)
}

// feeding is a feed under way. Its reader may outlive it, blocked on a pipe.
type feeding struct {
	feeder     *feed.Feeder
	rejections rejections
	// last is where the latest record began. Only the reader may use it until it has ended.
	last source.Record
}

// feed publishes the input, and waits until it is committed.
func (s *session) feed(corpus *store.Corpus, input *source.Source, labels labelFlags) (fed, error) {
	before, err := retry(s, corpus.Counts.Manifest)
	if err != nil {
		return fed{}, err
	}
	// What was read before an interruption is still published, if that is quick.
	publishing, stopPublishing := context.WithCancelCause(context.WithoutCancel(s.ctx))
	defer stopPublishing(nil)
	defer context.AfterFunc(s.ctx, func() {
		time.AfterFunc(broker.Grace, func() { stopPublishing(context.Cause(s.ctx)) })
	})()
	f := &feeding{feeder: feed.NewFeeder(publishing, corpus), rejections: rejections{status: s.status}}
	doubts := feed.NewDoubts()
	f.feeder.KeepLabels, f.feeder.SetsClock, f.feeder.Doubts = labels.KeepLabels, before.Tally.NextRow == 0, doubts
	size := input.Size()
	f.feeder.Unhurried = size >= 0
	if size < 0 && term.IsTerminal(int(os.Stdin.Fd())) {
		size = 0 // No bar, which would draw over what is being typed.
	}
	stopBar := s.status.Bytes("feeding", size, input.BytesRead)
	defer stopBar()
	read := make(chan error, 1)
	go func() { read <- input.Each(corpus.Settings().Limits, f.record) }()
	var (
		readErr error
		last    source.Record
	)
	select {
	case readErr = <-read:
		last = f.last
	case <-f.feeder.Failed():
	case <-s.ctx.Done():
		readErr = context.Cause(s.ctx)
	}
	progress, err := f.feeder.Close()
	rejected := f.rejections.finish("see `fqstream rejected`, or send standard error to a file")
	stopBar()
	if err != nil || readErr != nil {
		return fed{}, &partialFeed{cause: cmp.Or(err, readErr), confirmed: progress.Lines, last: last, inDoubt: err != nil}
	}

	s.warnOfInput(input, doubts)
	defer s.status.Spin("counting")()
	after, err := corpus.Counts.Committed(s.ctx, progress.LastSeq)
	if err != nil {
		return fed{}, err
	}
	s.noteDropped(after.Tally.Late-before.Tally.Late, after.Tally.Duplicates-before.Tally.Duplicates)
	if oversized := after.Tally.OversizedTerms - before.Tally.OversizedTerms; oversized > 0 {
		s.status.Note("Left out %s longer than %d bytes.", render.Counted(oversized, "term"), corpus.Settings().Limits.TermBytes)
	}
	if doubts.Dated > 0 && after.Tally.Clock == schema.ClockArrival && corpus.Settings().Counting.Clock == "" {
		s.status.Note("Ignored the time of %s, since this corpus's first document had none. To use times, feed a new corpus with --clock document.",
			render.Counted(doubts.Dated, "document"))
	}
	accepted := progress.Lines - rejected
	// The tally also counts what other producers sent meanwhile, and an aggregator of the first release keeps none.
	replaced := int(after.Tally.Replaced - min(before.Tally.Replaced, after.Tally.Replaced))
	mishaps := s.noteLabelMishaps(before.Tally, after.Tally)
	return fed{Header: corpus.Header(after.Tally.AsOf), labelMishaps: mishaps, Accepted: accepted, Rejected: rejected, Replaced: min(replaced, accepted)}, nil
}

// warnOfInput says what may be amiss in files that have been read.
func (a *app) warnOfInput(input *source.Source, doubts *feed.Doubts) {
	var warnings []string
	for _, layout := range input.Layouts() {
		warnings = append(warnings, layout.Warnings...)
	}
	if hidden := len(warnings) - shownFiles; hidden > 0 {
		warnings = append(warnings[:shownFiles], fmt.Sprintf("… and %s more; --dry-run --json lists them all.", render.Count(hidden)))
	}
	for _, warning := range append(warnings, doubts.Warnings()...) {
		a.status.Note("%s", warning)
	}
}

func (f *feeding) record(record source.Record) error {
	refusal, err := f.feeder.Feed(record)
	if f.last = record; refusal != nil && err == nil {
		f.rejections.note(refusal.File, refusal.Line, refusal.Reason)
	}
	return err
}

// partialFeed is the failure of a feed that had begun. It says what the corpus has received.
type partialFeed struct {
	cause     error
	confirmed int
	// last is the last record that was read, if the reading has ended.
	last source.Record
	// inDoubt says that a message went unconfirmed, which the broker may have stored all the same.
	inDoubt bool
}

func (p *partialFeed) Unwrap() error { return p.cause }

func (p *partialFeed) Error() string {
	const again = "Feeding again is safe for records with ids; the others would count twice"
	first := render.Counted(p.confirmed, "record")
	switch {
	case p.confirmed == 0 && p.inDoubt:
		return fmt.Sprintf("%v. The broker confirmed no record", p.cause)
	case p.confirmed == 0:
		return fmt.Sprintf("%v. Nothing was published", p.cause)
	case p.inDoubt:
		return fmt.Sprintf("%v. Published: the first %s, and perhaps one more message, which the broker did not confirm. %s", p.cause, first, again)
	case p.last.File != "":
		first += fmt.Sprintf(", up to and including the one at %s, line %d", p.last.File, p.last.Line)
	}
	return fmt.Sprintf("%v. Published: the first %s. Not published: everything after that. %s", p.cause, first, again)
}

// rejections counts and reports refused records, from a reader that may outlive its command.
type rejections struct {
	status *render.Status
	mu     sync.Mutex
	count  int
	over   bool
}

// shownRejections keeps a wholly wrong file from scrolling a terminal away.
const shownRejections = 20

func (r *rejections) note(file string, line int, reason string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.count++; !r.over && (r.count <= shownRejections || !r.status.AtTerminal()) {
		r.status.Note("%s:%d: %s", file, line, reason)
	}
}

// finish returns the count, and gives the advice on finding those that were not shown.
func (r *rejections) finish(advice string) int {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.over = true; r.count > shownRejections && r.status.AtTerminal() {
		r.status.Note("… and %s more: %s.", render.Count(r.count-shownRejections), advice)
	}
	return r.count
}

type rejectedCommand struct {
	List listFlags `embed:""`
}

func (c *rejectedCommand) Run(a *app) error {
	return askAndShow(a, operations.Rejected, c.List.list(), a.page.Rejections)
}

// inputFlags name the documents that a command reads, and say how to read them.
type inputFlags struct {
	Paths []string       `arg:"" name:"path" help:"Files or folders of JSON Lines, JSON, CSV, TSV, text, RSS, Atom, mail, .xlsx or Parquet; - is standard input."`
	Files source.Options `embed:""`
}

func (f inputFlags) open(a *app) (*source.Source, error) {
	if err := f.Files.Validate(); err != nil {
		return nil, usageError("%v", err)
	}
	return source.Open(f.Paths, a.stdin, f.Files)
}

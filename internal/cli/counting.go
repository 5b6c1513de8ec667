package cli

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"strings"

	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// countingFlags say what a corpus counts. They are nil where they were left out.
type countingFlags struct {
	Clock      *string `enum:"document,arrival" placeholder:"document|arrival" group:"counting" help:"Whose time a document has: its own, or the broker's. By default, its own if the first is dated."`
	Dedupe     *bool   `group:"counting" help:"Drop a document that has the same words as a live one, each as often."`
	Phrases    *bool   `group:"counting" help:"Keep which terms stand side by side, for the phrases command."`
	NoKeepText *bool   `group:"counting" help:"Keep only counts and a short preview of each document, and not its text."`

	Window          *schema.Duration `placeholder:"SPAN" group:"settings" help:"Keep only the documents within this span of the newest, such as 90m, 24h or 7d; 0 keeps all."`
	WindowDocuments *uint64          `placeholder:"N" group:"settings" help:"Keep only the N most recently written documents; 0 keeps all."`
}

func given[T any](flag *T, otherwise T) T {
	if flag != nil {
		return *flag
	}
	return otherwise
}

// Validate is called by the parser.
func (f countingFlags) Validate() error {
	if given(f.Window, 0) < 0 {
		return fmt.Errorf("--window is %s: give a positive span, or 0 for none", f.Window)
	}
	return nil
}

func (f countingFlags) over(counting schema.Counting) schema.Counting {
	return schema.Counting{
		Clock: given(f.Clock, counting.Clock), Dedupe: given(f.Dedupe, counting.Dedupe), Phrases: given(f.Phrases, counting.Phrases),
		KeepText: !given(f.NoKeepText, !counting.KeepText), FirstWindow: f.overWindow(counting.FirstWindow),
	}
}

func (f countingFlags) overWindow(window schema.Window) schema.Window {
	return schema.Window{Span: given(f.Window, window.Span), Documents: given(f.WindowDocuments, window.Documents)}
}

func countingSettings(counting schema.Counting) [][2]string {
	return [][2]string{
		{"clock", cmp.Or(counting.Clock, "left to the first document")},
		{"dedupe", strconv.FormatBool(counting.Dedupe)},
		{"phrases", strconv.FormatBool(counting.Phrases)},
		{"keep-text", strconv.FormatBool(counting.KeepText)},
	}
}

func windowSettings(window schema.Window) [][2]string {
	pairs := [][2]string{{"window", "none"}, {"window-documents", "none"}}
	if window.Span > 0 {
		pairs[0][1] = window.Span.String()
	}
	if window.Documents > 0 {
		pairs[1][1] = strconv.FormatUint(window.Documents, 10)
	}
	return pairs
}

// checkFixed refuses a flag that contradicts what never changes.
func (f countingFlags) checkFixed(config schema.Config) error {
	has := config.Settings.Counting
	has.Clock = config.Clock
	wanted, remedy := f.over(has), "feed a new corpus, since this is fixed for good"
	if has.KeepText && wanted.Clock == has.Clock && wanted.Dedupe == has.Dedupe && wanted.Phrases != has.Phrases {
		remedy = useReindex
	}
	return contradiction(config.Corpus, countingSettings(has), countingSettings(wanted), remedy)
}

func (f countingFlags) check(config schema.Config) error {
	return cmp.Or(f.checkFixed(config), contradiction(config.Corpus, windowSettings(config.Window), windowSettings(f.overWindow(config.Window)), useConfigSet))
}

// changeWindow publishes a control record, if the flags ask for one, and waits until it is in force.
func (f countingFlags) changeWindow(s *session, corpus *store.Corpus) error {
	if f.Window == nil && f.WindowDocuments == nil {
		return nil
	}
	id, control := store.NewID(), head.Control{Version: head.ControlVersion, WindowSpan: f.Window, WindowDocuments: f.WindowDocuments}
	seq, err := retry(s, func(ctx context.Context) (uint64, error) { return corpus.Docs.PublishControl(ctx, id, control) })
	if err != nil {
		return fmt.Errorf("change the window: %w", err)
	}
	defer s.status.Spin("changing the window")()
	_, err = corpus.Counts.Committed(s.ctx, seq)
	return err
}

// noteDropped mentions the documents that were dropped during a feed.
func (s *session) noteDropped(late, duplicates uint64) {
	var dropped []string
	if late > 0 {
		dropped = append(dropped, render.Counted(late, "late document"))
	}
	if duplicates > 0 {
		dropped = append(dropped, render.Counted(duplicates, "duplicate"))
	}
	if dropped != nil {
		s.status.Note("Dropped %s.", strings.Join(dropped, " and "))
	}
}

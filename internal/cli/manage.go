package cli

import (
	"bufio"
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"runtime"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/backup"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// nameArgument lets a command that is about a whole corpus name it without a flag.
type nameArgument struct {
	Name *string `arg:"" optional:"" help:"The corpus, instead of --corpus."`
}

func (n nameArgument) choose(a *app) error {
	if n.Name == nil {
		return nil
	}
	if a.corpusGiven && a.Corpus != *n.Name {
		return usageError("%.70q and --corpus %s name two different corpora: give one", *n.Name, a.Corpus)
	}
	a.Corpus = *n.Name
	return schema.CheckCorpusName(a.Corpus)
}

type createCommand struct {
	Which  nameArgument `embed:""`
	Corpus corpusFlags  `embed:""`
}

func (createCommand) Help() string {
	return `If the corpus exists and no flag contradicts it, nothing changes.

    fqstream create tickets --language de`
}

func (c *createCommand) Run(a *app) error {
	if err := c.Which.choose(a); err != nil {
		return err
	}
	settings, err := c.Corpus.newCorpus(a.corpusName())
	if err != nil {
		return err
	}
	return a.showConfig(toCreate, func(s *session) (*store.Corpus, error) {
		corpus, created, err := c.Corpus.ensure(s, settings)
		if err == nil && !created {
			a.status.Note("Corpus %q exists already.", corpus.Name())
		}
		return corpus, err
	})
}

type configCommand struct {
	Show configShowCommand `cmd:"" default:"1" help:"Show a corpus's settings."`
	Set  configSetCommand  `cmd:"" help:"Change a corpus's settings."`
}

type configShowCommand struct{}

func (*configShowCommand) Run(a *app) error { return a.showConfig(toRead, (*session).open) }

type configSetCommand struct {
	ExcludeTerms *[]string   `placeholder:"WORD" group:"settings" help:"Hide these words from every list of terms and from alerts, in place of those hidden before; \"\" hides none."`
	Corpus       corpusFlags `embed:""`
}

func (configSetCommand) Help() string {
	return `Running workers follow the change within seconds.

    fqstream config set --period terms=10s --size terms=500
    fqstream config set --window 7d
    fqstream config set --off terms
    fqstream config set --exclude-terms said,reuter
    fqstream config set --max-bytes 2GiB`
}

func (c *configSetCommand) Run(a *app) error {
	return a.showConfig(toRead, func(s *session) (*store.Corpus, error) {
		corpus, err := s.open()
		if err != nil {
			return nil, err
		}
		config, err := retry(s, corpus.Config)
		if err = cmp.Or(err, c.Corpus.Counting.checkFixed(config)); err != nil {
			return nil, err
		}
		corpus, err = retry(s, func(ctx context.Context) (*store.Corpus, error) {
			return s.catalog.Update(ctx, a.corpusName(), func(corpus *schema.Corpus) error {
				return cmp.Or(c.Corpus.Analyzer.check(*corpus), c.Corpus.Settings.apply(corpus), hide(corpus, c.ExcludeTerms))
			})
		})
		if err != nil {
			return nil, err
		}
		return corpus, c.Corpus.Counting.changeWindow(s, corpus)
	})
}

// showConfig shows the settings of the corpus that find returns.
func (a *app) showConfig(why purpose, find func(*session) (*store.Corpus, error)) error {
	var config schema.Config
	err := a.connected(why, func(s *session) error {
		corpus, err := find(s)
		if err != nil {
			return err
		}
		config, err = retry(s, corpus.Config)
		return err
	})
	if err == nil {
		show(a, config, func(config schema.Config) {
			counting := config.Settings.Counting
			counting.Clock = config.Clock
			a.page.Pairs(slices.Concat(fixed(config.Settings), countingSettings(counting), windowSettings(config.Window), changeable(config.Settings)))
		})
	}
	return err
}

// fixed lists the settings that `config set` cannot change.
func fixed(corpus schema.Corpus) [][2]string {
	analyzer, limits := corpus.Analyzer, corpus.Limits
	size := func(bytes int) string { return humanize.IBytes(uint64(bytes)) }
	return [][2]string{
		{"corpus", corpus.Name},
		{"incarnation", corpus.Incarnation},
		{"tokenizer", fmt.Sprintf("%s (analyzer version %d)", analyzer.Tokenizer, analyzer.Version)},
		{"language", analyzer.Language},
		{"stem", strconv.FormatBool(analyzer.Stem)},
		{"stop-words", render.Counted(len(analysis.StopWords(analyzer)), "word")},
		{"strip-html", strconv.FormatBool(analyzer.StripHTML)},
		{"limits", fmt.Sprintf("document %s, term %s, id or label %s, %s, meta %s, depth %d",
			size(limits.DocumentBytes), size(limits.TermBytes), size(limits.NameBytes), render.Counted(limits.Labels, "label"), size(limits.MetaBytes), limits.Depth)},
		{"text limits", fmt.Sprintf("%s normalized, %s, %s different, %s labels × words",
			size(limits.NormalizedBytes), render.Counted(limits.Tokens, "word"), render.Count(limits.Terms), render.Count(limits.Cells))},
	}
}

type corporaCommand struct{}

type corpusSummary struct {
	Name        string `json:"name"`
	Incarnation string `json:"incarnation"`
	AsOf        uint64 `json:"as_of"`
	Language    string `json:"language"`
	Documents   uint64 `json:"documents"`
	Terms       uint64 `json:"terms"`
	// Problem says why the corpus cannot be read.
	Problem string `json:"problem,omitzero"`
}

type corpusList struct {
	Corpora []corpusSummary `json:"corpora"`
}

func (*corporaCommand) Run(a *app) error {
	var list corpusList
	err := a.connected(toRead, func(s *session) (err error) {
		// The session's own context ends if the default corpus is damaged.
		list.Corpora, err = store.Retry(a.ctx, s.conn, func(ctx context.Context) ([]corpusSummary, error) { return summarize(ctx, s.catalog) })
		return err
	})
	if err != nil && !errors.Is(err, errNoStore) {
		return err
	}
	show(a, list, func(list corpusList) {
		if len(list.Corpora) == 0 {
			a.page.Line("No corpora.")
			return
		}
		var rows [][]string
		for _, c := range list.Corpora {
			if c.Problem != "" {
				defer a.page.Line("%s", c.Problem)
				continue
			}
			rows = append(rows, []string{c.Name, c.Language, render.Count(c.Documents), render.Count(c.Terms), render.Count(c.AsOf)})
		}
		a.page.Table([]render.Column{
			render.Text("corpus"), render.Text("language"), render.Number("documents"), render.Number("terms"), render.Number("as of"),
		}, rows)
	})
	return nil
}

func summarize(ctx context.Context, catalog *store.Catalog) ([]corpusSummary, error) {
	names, err := catalog.Names(ctx)
	if err != nil {
		return nil, err
	}
	var summaries []corpusSummary
	for _, name := range names {
		var manifest store.Manifest
		corpus, err := catalog.Open(ctx, name)
		if err == nil {
			manifest, err = corpus.Counts.Manifest(ctx)
		}
		switch {
		case store.Permanent(err):
			summaries = append(summaries, corpusSummary{Name: name, Problem: err.Error()})
		case err == nil:
			settings, tally := corpus.Settings(), manifest.Tally
			summaries = append(summaries, corpusSummary{name, settings.Incarnation, tally.AsOf, settings.Analyzer.Language, tally.Documents, tally.Terms, ""})
		case !schema.HasCode(err, schema.CodeNotFound):
			return nil, err
		}
	}
	return summaries, nil
}

type dropCommand struct {
	Which nameArgument `embed:""`
	Yes   bool         `short:"y" help:"Do not ask first at a terminal."`
}

func (c *dropCommand) Run(a *app) error {
	if err := c.Which.choose(a); err != nil {
		return err
	}
	if !c.Yes && a.status.AtTerminal() && term.IsTerminal(int(os.Stdin.Fd())) && !a.confirm("Remove corpus %q for good? Type y to go on.", a.corpusName()) {
		return errors.New("nothing was removed")
	}
	if err := a.connected(toRead, func(s *session) error { return s.catalog.Drop(a.ctx, a.corpusName()) }); err != nil {
		return err
	}
	type dropped struct {
		Dropped string `json:"dropped"`
	}
	show(a, dropped{a.corpusName()}, func(d dropped) { a.page.Line("Dropped corpus %q.", d.Dropped) })
	return nil
}

func (a *app) confirm(format string, args ...any) bool {
	a.status.Note(format, args...)
	answer := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.stdin).ReadString('\n') // No answer is a no.
		answer <- strings.ToLower(strings.TrimSpace(line))
	}()
	select {
	case word := <-answer:
		return word == "y" || word == "yes"
	case <-a.ctx.Done():
		return false
	}
}

type versionCommand struct{}

func (*versionCommand) Run(a *app) error {
	type version struct {
		Version string         `json:"version"`
		Go      string         `json:"go"`
		Formats map[string]int `json:"formats"`
	}
	v := version{Version: "(devel)", Go: runtime.Version(), Formats: map[string]int{
		"analyzer": analysis.Version, "corpus": schema.CorpusVersion, "manifest": schema.ManifestVersion,
		"envelope": schema.EnvelopeVersion, "message": schema.MessageVersion, "control": head.ControlVersion, "backup": backup.Version,
	}}
	if build, ok := debug.ReadBuildInfo(); ok {
		v.Version = cmp.Or(build.Main.Version, v.Version)
	}
	show(a, v, func(v version) {
		a.page.Line("fqstream %s, built with %s", v.Version, v.Go)
		for _, name := range slices.Sorted(maps.Keys(v.Formats)) {
			a.page.Line("%s format %d", name, v.Formats[name])
		}
	})
	return nil
}

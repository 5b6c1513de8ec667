package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/fqstream/fqstream/internal/cli/export"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/query/themes"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

type exportCommand struct {
	Table  string      `arg:"" enum:"documents,terms,counts,themes,stories,document-vectors,term-vectors" help:"documents, terms, counts, themes, stories, document-vectors or term-vectors."`
	Format string      `enum:",arrow,csv,jsonl" default:"" placeholder:"arrow|csv|jsonl" help:"By default the output's extension decides, and otherwise it is jsonl."`
	Output string      `short:"o" placeholder:"FILE" help:"Write this file instead of standard output."`
	Fresh  freshFlags  `embed:""`
	Model  modelFlags  `embed:""`
	Filter filterFlags `embed:""`
}

func (exportCommand) Help() string {
	return `All rows come from one snapshot. In CSV, text that a spreadsheet would run as a formula gets a leading '.

    fqstream export counts --output counts.arrow
    fqstream export documents --where storm --since 7d --output storm.csv
    fqstream export terms --format csv | head
    fqstream export document-vectors --rank 50 --output vectors.csv`
}

var exportExtensions = map[string]export.Format{
	".arrow": export.Arrow, ".feather": export.Arrow, ".csv": export.CSV, ".jsonl": export.JSONL, ".ndjson": export.JSONL, "": export.JSONL,
}

func (c *exportCommand) toFile() bool { return c.Output != "" && c.Output != "-" }

func (c *exportCommand) format(a *app) (export.Format, error) {
	format := cmp.Or(export.Format(c.Format), exportExtensions[strings.ToLower(filepath.Ext(c.Output))])
	switch {
	case format == "":
		return "", usageError("the name %s does not say which format to write: give --format arrow, csv or jsonl", c.Output)
	case !c.toFile() && a.JSON && format != export.JSONL:
		return "", usageError("--json keeps standard output for JSON: give --output for the %s", format)
	}
	return format, nil
}

type exported struct {
	schema.Header
	Rows   int64  `json:"rows"`
	Output string `json:"output"`
}

func (c *exportCommand) Run(a *app) error {
	format, err := c.format(a)
	if err != nil {
		return err
	}
	output, fill := os.Stdout, func(write func(io.Writer) error) error { return writeSafely(os.Stdout, write) }
	if c.toFile() {
		file, err := createOutput(c.Output, 0o666)
		if err != nil {
			return err
		}
		defer file.discard()
		output, fill = file.File, file.fill
	}
	if format == export.Arrow && render.TerminalWidth(output) > 0 {
		return usageError("an Arrow file is not for a terminal: give --output, or redirect it")
	}
	var table export.Table
	err = a.connected(toRead, func(s *session) (err error) {
		if table, err = c.load(s); errors.Is(err, store.ErrReindexed) {
			table, err = c.load(s)
		}
		return err
	})
	if err != nil {
		return err
	}
	result := exported{Header: table.Header, Output: c.Output}
	err = fill(func(to io.Writer) (err error) {
		result.Rows, err = table.Write(a.ctx, to, format)
		return err
	})
	if err == nil && c.toFile() {
		show(a, result, func(e exported) {
			a.page.Line("Wrote %s to %s, as of message %d.", render.Counted(int(e.Rows), "row"), e.Output, e.AsOf)
		})
	}
	return err
}

// load reads counts straight from the store, which spares a scorer the work of turning them all into JSON.
func (c *exportCommand) load(s *session) (export.Table, error) {
	if of, isVectors := strings.CutSuffix(c.Table, "-vectors"); isVectors {
		request := schema.VectorsQuery{Of: of + "s", Filter: c.Filter.filter(), ModelChoice: c.Model.choice()}
		request.Fresh = c.Fresh.wanted(s)
		vectors, err := ask(s, topics.Vectors, request)
		if err != nil {
			return export.Table{}, err
		}
		if vectors.Reason != "" {
			s.status.Note("Note: %s.", vectors.Reason)
		}
		return export.Vectors(vectors), nil
	}
	if err := c.prepare(s); err != nil {
		return export.Table{}, err
	}
	scorer, err := s.reading()
	if err != nil {
		return export.Table{}, err
	}
	chosen, err := filter.New(c.Filter.filter())
	if err != nil {
		return export.Table{}, err
	}
	return retry(s, func(ctx context.Context) (table export.Table, err error) {
		if c.Table == "terms" && chosen.All() { // This needs no document.
			snapshot, err := scorer.Reader.Snapshot(ctx, store.NeedTerms)
			if err != nil {
				return table, err
			}
			return export.Terms(scorer.Header(snapshot.Tally.AsOf), snapshot), nil
		}
		err = scorer.WithDocuments(ctx, store.NeedDocuments, append(chosen.Models(), groupFields[c.Table]), func(all filter.Corpus) error {
			choice, err := chosen.Choose(ctx, all)
			if err == nil {
				s.warn(choice.Warning())
				table, err = c.tableOf(ctx, scorer, all, choice.Documents)
			}
			return err
		})
		return table, err
	})
}

// groupFields holds the field of filters that each of these tables lists.
var groupFields = map[string]string{"themes": filter.Theme, "stories": filter.Story}

// prepare has a scorer make the model that the table needs, if any.
func (c *exportCommand) prepare(s *session) (err error) {
	request := schema.GroupsQuery{List: schema.List{Top: new(1)}, Fresh: c.Fresh.wanted(s)}
	switch c.Table {
	case "themes":
		_, err = ask(s, themes.Themes, request)
	case "stories":
		request.Fresh = true
		_, err = ask(s, stories.Stories, request)
	}
	return err
}

// tableOf returns a table of the chosen documents, which can be written once the store is shut.
func (c *exportCommand) tableOf(ctx context.Context, scorer *query.Corpus, corpus filter.Corpus, chosen *counts.Documents) (export.Table, error) {
	all := corpus.Snapshot
	header, snapshot := scorer.Header(all.Tally.AsOf), &counts.Snapshot{Terms: all.Terms, Documents: chosen}
	switch c.Table {
	case "terms":
		return export.Terms(header, all.Only(chosen)), nil
	case "themes", "stories":
		return export.Groups(header, c.Table, groupFields[c.Table], chosen, corpus.Values(groupFields[c.Table])), nil
	case "counts":
		return export.Counts(header, snapshot), nil
	}
	texts := scorer.Reader.Texts(all)
	return export.Documents(header, snapshot, func(ref counts.Ref) (counts.Text, bool, error) { return texts.Find(ctx, ref) }), texts.FetchAll(ctx)
}

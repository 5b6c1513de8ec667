// Package cli is the command line of fqstream and of the three worker programs.
package cli

import (
	"cmp"
	"context"
	"errors"
	"io"
	"os"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/store/broker"
	"github.com/fqstream/fqstream/schema"
)

// globals are the flags that every command takes.
type globals struct {
	Data     string `placeholder:"DIR" group:"common" help:"The store's folder (default ./fqstream-data). If another process holds it, the command talks to that process."`
	Corpus   string `placeholder:"NAME" group:"common" help:"The corpus (default \"default\")."`
	JSON     bool   `group:"common" help:"Write JSON alone to standard output."`
	LogLevel string `placeholder:"LEVEL" enum:",debug,info,warn,error" default:"" group:"common" help:"Log debug, info, warn or error and above."`

	Local  cacheFlags    `embed:"" group:"common"`
	Remote broker.Remote `embed:"" group:"broker"`

	// corpusGiven says that Corpus came from the flag, and not from its variable.
	corpusGiven bool
}

type commands struct {
	Globals globals `embed:""`

	Run   runCommand   `cmd:"" group:"start" help:"Feed files, and print a report of them."`
	Serve serveCommand `cmd:"" group:"start" help:"Run the broker and all stages until stopped."`

	Feed     feedCommand     `cmd:"" group:"feed" help:"Publish documents, and wait until they are counted."`
	Delete   deleteCommand   `cmd:"" group:"feed" help:"Remove documents."`
	Relabel  relabelCommand  `cmd:"" group:"feed" help:"Correct a document's labels."`
	Rejected rejectedCommand `cmd:"" group:"feed" help:"List the lines that were refused, and why."`
	Analyze  analyzeCommand  `cmd:"" group:"feed" help:"Show the terms of a text."`

	Stats       statsCommand       `cmd:"" group:"ask" help:"Show a corpus's totals."`
	Themes      themesCommand      `cmd:"" group:"ask" help:"Show the lasting subjects."`
	Stories     storiesCommand     `cmd:"" group:"ask" help:"Show the events that most documents report."`
	Terms       termsCommand       `cmd:"" group:"ask" help:"Rank representative terms."`
	Categories  categoriesCommand  `cmd:"" group:"ask" help:"Show each category's size and terms."`
	Phrases     phrasesCommand     `cmd:"" group:"ask" help:"Rank the pairs of words that go together."`
	Keyphrases  keyphrasesCommand  `cmd:"" group:"ask" help:"Show the best phrases of a text, a stored document or each document of a file."`
	Classify    classifyCommand    `cmd:"" group:"ask" help:"Say which category a text, or each document of a file, belongs to."`
	Predict     predictCommand     `cmd:"" group:"ask" help:"Classify the documents that are already stored."`
	Predictions predictionsCommand `cmd:"" group:"ask" help:"List the service's latest predictions."`
	Review      reviewCommand      `cmd:"" group:"ask" help:"Find the documents to label next, and the labels to check."`
	Dimensions  dimensionsCommand  `cmd:"" group:"ask" help:"Estimate how many latent dimensions the corpus has."`
	Topics      topicsCommand      `cmd:"" group:"ask" help:"Show the topics of the LSI model."`
	Search      searchCommand      `cmd:"" group:"ask" help:"Find documents, or list those that a filter chooses."`
	Timeline    timelineCommand    `cmd:"" group:"ask" help:"Chart the chosen documents over time."`
	Contrast    contrastCommand    `cmd:"" group:"ask" help:"Show the terms that set the chosen documents apart."`
	Get         getCommand         `cmd:"" group:"ask" help:"Show a document as it was sent."`
	Similar     similarCommand     `cmd:"" group:"ask" help:"Find the documents nearest to one."`
	Related     relatedCommand     `cmd:"" group:"ask" help:"Find the terms nearest to one."`
	Trends      trendsCommand      `cmd:"" group:"ask" help:"Show the terms that are rising."`
	Alerts      alertsCommand      `cmd:"" group:"ask" help:"List the latest alerts that a running service published."`
	Monitor     monitorCommand     `cmd:"" group:"ask" help:"Be told when a filter matches, spikes or falls silent."`
	Eval        evalCommand        `cmd:"" group:"ask" help:"Measure quality on your own test data."`
	Watch       watchCommand       `cmd:"" group:"ask" help:"Follow scores as they change."`

	Create  createCommand  `cmd:"" group:"manage" help:"Make a corpus."`
	Corpora corporaCommand `cmd:"" group:"manage" help:"List the corpora."`
	Config  configCommand  `cmd:"" group:"manage" help:"Show or change a corpus's settings."`
	Drop    dropCommand    `cmd:"" group:"manage" help:"Remove a corpus and all that it holds."`
	Status  statusCommand  `cmd:"" group:"manage" help:"Show the workers, each stage's lag, the models' ages and the storage."`
	Backup  backupCommand  `cmd:"" group:"manage" help:"Copy a corpus to a file, while it is being fed if need be."`
	Restore restoreCommand `cmd:"" group:"manage" help:"Make a corpus from a backup."`
	Compact compactCommand `cmd:"" group:"manage" help:"Rid the store of the text of removed documents."`
	Reindex reindexCommand `cmd:"" group:"manage" help:"Analyze the kept text again, with other stop words or another language."`
	Verify  verifyCommand  `cmd:"" group:"manage" help:"Check every stored object, and recount from the postings."`
	Repair  repairCommand  `cmd:"" group:"manage" help:"Rebuild a damaged corpus from what remains, and say what is lost."`
	Probe   probeCommand   `cmd:"" group:"manage" help:"Ask a process whether it is ready, for a container's health check."`
	Export  exportCommand  `cmd:"" group:"manage" help:"Write a table as Arrow, CSV or JSON Lines."`
	Version versionCommand `cmd:"" group:"manage" help:"Show the version of the program and of its formats."`

	Documents documentsCommand `cmd:"" group:"papers" help:"Rank documents by feature quantity."`
	Compare   compareCommand   `cmd:"" group:"papers" help:"Compare tf-idf with tfkli, by term frequency."`
	Weights   weightsCommand   `cmd:"" group:"papers" help:"Show a term's weight in each document."`

	Translations translationsCommand `cmd:"" group:"papers" help:"Pair the terms of two corpora whose documents translate each other."`
}

type evalCommand struct {
	Categories evalCategoriesCommand `cmd:"" help:"Classify labelled documents, and report how well that went."`
	Search     evalSearchCommand     `cmd:"" help:"Measure search against relevance judgments."`
}

func (commands) Help() string {
	return `Examples:

    fqstream run examples/news.jsonl
    fqstream feed --corpus news today.jsonl.gz
    fqstream terms --corpus news --category sport

Every flag has a variable: FQSTREAM_CORPUS for --corpus, and so on. The exit status is 0 on success, 1 on failure, 2 for wrong usage, and 3 if some lines were rejected and the rest counted.`
}

var groups = []kong.Group{
	{Key: "start", Title: "Start:"},
	{Key: "feed", Title: "Feed:"},
	{Key: "ask", Title: "Ask:"},
	{Key: "manage", Title: "Manage:"},
	{Key: "papers", Title: "Papers:"},
	{Key: "filter", Title: "Choosing documents:"},
	{Key: "files", Title: "Reading files:"},
	{Key: "model", Title: "The LSI model:"},
	{Key: "analyzer", Title: "Analyzer (changed only by `reindex`):"},
	{Key: "counting", Title: "Counting (fixed when the corpus is made):"},
	{Key: "settings", Title: "Corpus settings (changed only by `config set`):"},
	{Key: "common", Title: "Common flags:"},
	{Key: "broker", Title: "A running broker:"},
}

// app is what a command runs with.
type app struct {
	globals
	ctx    context.Context
	stdin  io.Reader
	page   *render.Page
	status *render.Status
}

// Main runs the fqstream program, and returns its exit status.
func Main() int {
	var root commands
	return program("fqstream", "Exact, live text analytics on a stream of documents.", &root,
		func(ctx context.Context, parsed *kong.Context, status *render.Status) error {
			if err := root.Globals.settle(parsed); err != nil {
				return err
			}
			a := &app{globals: root.Globals, stdin: os.Stdin, page: render.NewPage(os.Stdout), status: status}
			a.page.Place = root.Globals.place()
			a.ctx = store.WithDomain(ctx, a.domain())
			err := parsed.Run(a)
			return cmp.Or(a.page.Flush(), err)
		})
}

// settle checks the flags. It lets --data or --nats overrule the other one's variable.
func (g *globals) settle(parsed *kong.Context) error {
	given := map[string]bool{}
	for _, step := range parsed.Path {
		if step.Flag != nil {
			given[step.Flag.Name] = true
		}
	}
	if given["data"] && given["nats"] {
		return usageError("--data and --nats name two different places: give one")
	}
	if given["data"] {
		g.Remote.URL = ""
	}
	if g.corpusGiven = given["corpus"]; g.corpusGiven {
		return schema.CheckCorpusName(g.Corpus) // An empty one is a script's unset variable, which must not mean the default.
	}
	return schema.CheckCorpusName(g.corpusName())
}

// place returns the flags with which another command reaches the same corpus. It leaves out an address that may hold a password.
func (g *globals) place() (flags []string) {
	if g.Remote.URL == "" && g.Data != "" {
		flags = append(flags, "--data", g.Data)
	} else if g.Remote.URL != "" && !strings.Contains(g.Remote.URL, "@") {
		flags = append(flags, "--nats", g.Remote.URL)
	}
	if g.Corpus != "" {
		flags = append(flags, "--corpus", g.Corpus)
	}
	return flags
}

func (g *globals) corpusName() string { return cmp.Or(g.Corpus, "default") }
func (g *globals) dataDir() string    { return cmp.Or(g.Data, "./fqstream-data") }

// logger logs at the level of --log-level, or else at the given one.
func (a *app) logger(level zerolog.Level) zerolog.Logger {
	return newLogger(a.status, a.LogLevel, level)
}

// show writes a result: as JSON under --json, and otherwise for people.
func show[T any](a *app, result T, forPeople func(T)) {
	if a.JSON {
		render.JSON(a.page, result)
	} else {
		forPeople(result)
	}
}

func usageError(format string, args ...any) error {
	return schema.Errorf(schema.CodeBadRequest, format, args...)
}

// errRejections ends a command that has already listed the lines that it refused.
var errRejections = errors.New("some lines were rejected")

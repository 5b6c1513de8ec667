package cli

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"regexp"
	"strings"
	"syscall"
	"time"

	"github.com/alecthomas/kong"
	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/heap"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/schema"
)

// The exit statuses.
const (
	exitOK = iota
	exitFailure
	exitUsage
	exitRejections
)

const envPrefix = "FQSTREAM"

var errInterrupted = errors.New("interrupted")

// program parses the arguments into grammar, calls run until a signal comes, and reports its error.
func program[G any](name, description string, grammar *G, run func(context.Context, *kong.Context, *render.Status) error) int {
	heap.Tune()
	status := render.NewStatus(os.Stderr)
	unsetEmptyVariables()
	parser := kong.Must(grammar, kong.Name(name), kong.Description(description), kong.DefaultEnvars(envPrefix),
		kong.ExplicitGroups(groups), kong.ConfigureHelp(kong.HelpOptions{Compact: true, FlagsLast: true, WrapUpperBound: 110}))
	args := os.Args[1:]
	if len(parser.Model.Children) > 0 {
		args = spellOutHelp(args)
	}
	parsed, err := parser.Parse(args)
	if err != nil {
		if failed, ok := errors.AsType[*kong.ParseError](err); ok && failed.Context != nil && failed.Context.Selected() != nil {
			name = failed.Context.Selected().FullPath()
		}
		status.Note("%s: %s; see `%s --help`", parser.Model.Name, withoutSecrets(err.Error()), name)
		return exitUsage
	}
	ctx, stop := interruptible()
	defer stop()
	if err = run(ctx, parsed, status); err == nil {
		return exitOK
	}
	if errors.Is(err, errRejections) {
		return exitRejections
	}
	status.Note("%s: %v", name, err)
	if schema.HasCode(err, schema.CodeBadRequest) {
		return exitUsage
	}
	return exitFailure
}

// spellOutHelp accepts the other ways in which people ask for help or the version.
func spellOutHelp(args []string) []string {
	switch {
	case len(args) == 0:
		return []string{"--help"}
	case args[0] == "help":
		return append(args[1:], "--help")
	case args[0] == "--version":
		return append([]string{"version"}, args[1:]...)
	}
	return args
}

// unsetEmptyVariables treats an empty variable as absent, as compose files and shells make many.
func unsetEmptyVariables() {
	for _, entry := range os.Environ() {
		if name, value, _ := strings.Cut(entry, "="); value == "" && strings.HasPrefix(name, envPrefix+"_") {
			_ = os.Unsetenv(name) // It fails only for a name that could not have been set.
		}
	}
}

// interruptible returns a context that the first signal ends. A second one kills the process.
func interruptible() (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(context.Background())
	signals := make(chan os.Signal, 1)
	signal.Notify(signals, os.Interrupt, syscall.SIGTERM)
	go func() {
		defer signal.Stop(signals)
		select {
		case <-signals:
			cancel(errInterrupted)
		case <-ctx.Done():
		}
	}()
	return ctx, func() { cancel(nil) }
}

// newLogger writes lines for people at a terminal, and JSON elsewhere.
func newLogger(status *render.Status, chosen string, level zerolog.Level) zerolog.Logger {
	if parsed, err := zerolog.ParseLevel(chosen); chosen != "" && err == nil {
		level = parsed
	}
	log := zerolog.New(status)
	if status.AtTerminal() {
		log = zerolog.New(zerolog.ConsoleWriter{Out: status, TimeFormat: time.TimeOnly, NoColor: os.Getenv("NO_COLOR") != ""})
	}
	return log.Level(level).With().Timestamp().Logger()
}

// The parser quotes an argument whose flag was forgotten. Of a URL only the scheme and the host are sure to be no secret.
var (
	quotedURL    = regexp.MustCompile(`(\w://)(?:[^\s"]*@)?([^\s"/?#]*)[^\s"]*`)
	quotedSecret = regexp.MustCompile(`whsec_[\w+/=]+`)
)

func withoutSecrets(message string) string {
	return quotedSecret.ReplaceAllString(quotedURL.ReplaceAllString(message, "$1$2"), "whsec_…")
}

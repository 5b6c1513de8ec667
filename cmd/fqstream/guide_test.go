package main

import (
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"
)

// shownAddress is where the guides say that an example program listens. A test gives it a free port instead.
const shownAddress = "127.0.0.1:8090"

var (
	consoleBlock = regexp.MustCompile("(?ms)^```console ?(\\w*)\n(.*?)^```$")
	prompt       = regexp.MustCompile(`(?m)^\$ `)
	writing      = regexp.MustCompile(`^fqstream (feed|relabel|monitor add) `)
	shellWord    = regexp.MustCompile(`'[^']*'|\S+`)
)

// reader follows a guide as a person would.
type reader struct {
	ts      *testscript.TestScript
	address string // What shownAddress stands for.
}

// guide runs the commands in a page's console blocks, and expects the output that the page shows, where …
// stands for any text. A block that names a terminal, as in "console second", starts a program that keeps
// running, or shows more of its output. There ⏎ presses Enter, and the lines may come in any order.
func guide(ts *testscript.TestScript, args []string) {
	blocks := consoleBlock.FindAllStringSubmatch(ts.ReadFile(args[0]), -1)
	if len(blocks) == 0 {
		ts.Fatalf("%s has no console block", args[0])
	}
	r := reader{ts, shownAddress}
	for _, block := range blocks {
		terminal, text := block[1], strings.ReplaceAll(block[2], "\\\n", "")
		if terminal != "" {
			r.inTerminal(terminal, text)
			continue
		}
		for _, step := range prompt.Split(text, -1)[1:] {
			line, shown, _ := strings.Cut(step, "\n")
			r.run(r.words(line), `\A`+r.pattern(shown)+`\z`)
		}
	}
}

func (r *reader) run(words []string, pattern string) {
	if _, serving := started(r.ts)["serve"]; serving && !writing.MatchString(strings.Join(words, " ")) { // A service gets to the answer in its own time.
		await(r.ts, append([]string{pattern}, words...))
		return
	}
	r.ts.Check(r.ts.Exec(words[0], words[1:]...))
	if !regexp.MustCompile(pattern).MatchString(r.ts.ReadFile("stdout")) {
		r.ts.Fatalf("the output of %q is not what the page shows", words)
	}
}

func (r *reader) inTerminal(name, text string) {
	for line := range strings.Lines(text) {
		switch words := r.words(line); {
		case strings.HasPrefix(line, "$ fqstream serve"):
			serve(r.ts, words[3:])
		case strings.HasPrefix(line, "$ go run "):
			build(r.ts, []string{"../" + words[3]})
			start(r.ts, []string{name, r.ts.MkAbs("bin/" + path.Base(words[3])), "-listen", "127.0.0.1:0"})
			r.address = poll(r.ts, `127\.0\.0\.1:\d+`, func() (string, bool) { return r.ts.ReadFile(name + ".out"), true })[0]
		case line == "⏎\n":
			_, err := io.WriteString(started(r.ts)[name].keyboard, "\n")
			r.ts.Check(err)
		default:
			awaitFile(r.ts, []string{"^" + r.pattern(line), name + ".out"})
		}
	}
}

func (r *reader) words(line string) []string {
	words := shellWord.FindAllString(strings.ReplaceAll(line, shownAddress, r.address), -1)
	for i, word := range words {
		words[i] = strings.Trim(word, "'")
	}
	return words
}

// pattern turns shown output into a regular expression. A line of … alone stands for any number of lines.
func (r *reader) pattern(shown string) string {
	var pattern strings.Builder
	for line := range strings.Lines(strings.ReplaceAll(shown, shownAddress, r.address)) {
		if line == "…\n" {
			pattern.WriteString(`(?:.*\n)*`)
		} else {
			pattern.WriteString(strings.ReplaceAll(regexp.QuoteMeta(line), "…", ".*"))
		}
	}
	return pattern.String()
}

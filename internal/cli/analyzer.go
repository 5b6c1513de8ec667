package cli

import (
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fqstream/fqstream/internal/query/terms"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// analyzerFlags are empty where they were left out.
type analyzerFlags struct {
	Language     string `placeholder:"CODE" group:"analyzer" help:"ISO 639-1 code of the stop list and stemmer (default en), or none."`
	NoStem       bool   `group:"analyzer" help:"Keep words unstemmed."`
	StopWords    string `placeholder:"none|FILE" group:"analyzer" help:"Drop no words, or those of a file, one a line, instead of the built-in list."`
	AddStopWords string `placeholder:"WORD,…" group:"analyzer" help:"Drop these words too, besides those of the list."`
	StripHTML    bool   `name:"strip-html" group:"analyzer" help:"Count only the visible text of HTML."`
	Tokenizer    string `placeholder:"whitespace" group:"analyzer" help:"Split on white space and do nothing else."`
}

// settings returns the analyzer that the flags describe.
func (f analyzerFlags) settings() (schema.Analyzer, error) { return f.settingsAt(analysis.Version) }

func (f analyzerFlags) settingsAt(version int) (schema.Analyzer, error) {
	listed, err := f.listedStopWords()
	if err != nil {
		return schema.Analyzer{}, err
	}
	options := analysis.Options{
		Version: version, Language: f.Language, Tokenizer: f.Tokenizer, NoStem: f.NoStem, StripHTML: f.StripHTML,
		ReplaceStopWords: f.StopWords != "", StopWords: append(listed, f.addedStopWords()...),
	}
	settings, err := analysis.Settings(options)
	if err != nil {
		return settings, usageError("%v", err)
	}
	return settings, nil
}

// listedStopWords returns the words of --stop-words.
func (f analyzerFlags) listedStopWords() ([]string, error) {
	if f.StopWords == "" || f.StopWords == "none" {
		return nil, nil
	}
	words, err := readStopWords(f.StopWords)
	if err != nil {
		return nil, fmt.Errorf("--stop-words: %w", err)
	}
	return words, nil
}

func (f analyzerFlags) addedStopWords() []string {
	return strings.Fields(strings.ReplaceAll(f.AddStopWords, ",", " "))
}

func readStopWords(path string) ([]string, error) {
	// The list is stored in one message, with the corpus's other settings.
	const limit = 256 << 10
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }() // Nothing was written.
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), limit+1))
	switch {
	case err != nil:
		return nil, err
	case len(text) > limit:
		return nil, fmt.Errorf("%s is larger than the limit of 256 KiB: list fewer words", path)
	case !utf8.Valid(text):
		return nil, fmt.Errorf("%s is not valid UTF-8: save it as UTF-8", path)
	}
	return strings.Fields(string(text)), nil
}

const useReindex = "change it with `fqstream reindex`"

// check refuses a flag that contradicts the corpus's analyzer.
func (f analyzerFlags) check(corpus schema.Corpus) error {
	stored := corpus.Analyzer
	contradiction := func(flag, has string) error {
		if corpus.Counting.KeepText {
			return fmt.Errorf("%s contradicts corpus %q, which %s; leave the flag out, or %s", flag, corpus.Name, has, useReindex)
		}
		return fmt.Errorf("%s contradicts corpus %q, which %s; its analyzer cannot change, so leave the flag out or use another --corpus", flag, corpus.Name, has)
	}
	switch {
	case f.Tokenizer != "" && !strings.EqualFold(f.Tokenizer, stored.Tokenizer):
		return contradiction("--tokenizer "+f.Tokenizer, "has the "+stored.Tokenizer+" tokenizer")
	case f.Language != "" && !strings.EqualFold(f.Language, stored.Language):
		return contradiction("--language "+f.Language, "has the language "+stored.Language)
	case f.NoStem && stored.Stem:
		return contradiction("--no-stem", "stems")
	case f.StripHTML && !stored.StripHTML:
		return contradiction("--strip-html", "counts markup as text")
	case f.StopWords == "" && f.AddStopWords == "":
		return nil
	}
	f.Language, f.Tokenizer = stored.Language, stored.Tokenizer
	if f.StopWords == "" { // The corpus may have any list that holds the added words.
		f.StopWords = "none"
		added, err := f.settingsAt(stored.Version)
		own, _ := analysis.SplitStopWords(stored) // A built-in word still counts in capitals.
		for _, word := range added.StopWords {
			if !slices.Contains(own, word) {
				return contradiction("--add-stop-words "+f.AddStopWords, fmt.Sprintf("counts %q", word))
			}
		}
		return err
	}
	given, err := f.settingsAt(stored.Version)
	if err == nil && !slices.Equal(given.StopWords, stored.StopWords) {
		return contradiction("--stop-words "+f.StopWords, fmt.Sprintf("has another list, of %d words", len(analysis.StopWords(stored))))
	}
	return err
}

type analyzeCommand struct {
	Text     []string      `arg:"" help:"The text."`
	Analyzer analyzerFlags `embed:""`
}

func (analyzeCommand) Help() string {
	return `With analyzer flags it needs no corpus. Without them it uses the corpus's analyzer if there is one, and the default otherwise.

    fqstream analyze "The acquirers are acquiring"
    fqstream analyze --language de --no-stem "Fußball und Häuser"`
}

func (c *analyzeCommand) Run(a *app) error {
	text := strings.Join(c.Text, " ")
	if !utf8.ValidString(text) {
		return usageError("the text is not valid UTF-8: check the terminal's encoding")
	}
	forPeople := func(result *schema.Analysis) { a.page.Line("%s", strings.Join(result.Terms, " ")) }
	if c.Analyzer == (analyzerFlags{}) {
		err := askAndShow(a, terms.Analyze, schema.AnalyzeQuery{Query: schema.Query{MinAsOf: new(uint64(0))}, Text: text}, forPeople)
		if absent := errors.Is(err, errNoStore) || schema.HasCode(err, schema.CodeNotFound); !absent || a.Corpus != "" {
			return err
		}
	}
	settings, err := c.Analyzer.settings()
	if err != nil {
		return err
	}
	analyzer, err := analysis.New(settings, document.DefaultLimits.TermBytes)
	if err != nil {
		return err
	}
	show(a, &schema.Analysis{Header: schema.Header{Version: schema.MessageVersion}, Terms: analyzer.Terms(text)}, forPeople)
	return nil
}

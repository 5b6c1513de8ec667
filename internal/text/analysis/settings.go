package analysis

import (
	"cmp"
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fqstream/fqstream/schema"
)

const (
	languageDefault  = "en"
	languageJapanese = "ja"
	languageTurkish  = "tr"
	languageNone     = "none"
)

// stopLists has a file of function words for every language but "none". The
// Japanese one is short on purpose: auxiliaries such as です and ます mark a
// text's register, and classifiers do worse without them.
//
//go:embed stopwords/*.txt
var stopLists embed.FS

// Options is a user's choice of analyzer. The zero value is the default.
type Options struct {
	// Language is one of [Languages], in any letter case; "" means "en".
	Language string
	// Tokenizer is "unicode" or "whitespace"; "" means "unicode".
	Tokenizer string
	NoStem    bool
	// StopWords are added to the language's built-in list.
	StopWords []string
	// ReplaceStopWords leaves the built-in list out, even if StopWords is empty.
	ReplaceStopWords bool
	// StripHTML counts only what [Analyzer.Visible] leaves of a text.
	StripHTML bool
}

// Languages returns the valid language codes in order, and then "none".
func Languages() []string {
	codes := append(slices.Collect(maps.Keys(stemmers)), languageJapanese)
	slices.Sort(codes)
	return append(codes, languageNone)
}

// Settings validates options and returns the settings to store. They are
// canonical: options that mean the same give equal settings.
func Settings(options Options) (schema.Analyzer, error) {
	tokenizer := cmp.Or(options.Tokenizer, schema.TokenizerUnicode)
	if err := checkTokenizer(tokenizer); err != nil {
		return schema.Analyzer{}, err
	}
	if tokenizer == schema.TokenizerWhitespace {
		return whitespaceSettings(options)
	}
	language := cmp.Or(strings.ToLower(options.Language), languageDefault)
	if err := checkLanguage(language); err != nil {
		return schema.Analyzer{}, err
	}
	entries := options.StopWords
	if !options.ReplaceStopWords && language != languageNone {
		builtIn, err := stopLists.ReadFile("stopwords/" + language + ".txt")
		if err != nil {
			return schema.Analyzer{}, fmt.Errorf("read the built-in stop list: %w", err)
		}
		entries = append(strings.Fields(string(builtIn)), entries...)
	}
	stopWords, err := canonicalStopWords(entries, language)
	if err != nil {
		return schema.Analyzer{}, err
	}
	return schema.Analyzer{
		Version:   Version,
		Tokenizer: tokenizer,
		Language:  language,
		Stem:      !options.NoStem && language != languageNone,
		StopWords: stopWords,
		StripHTML: options.StripHTML,
	}, nil
}

func whitespaceSettings(options Options) (schema.Analyzer, error) {
	if options.Language != "" && !strings.EqualFold(options.Language, languageNone) {
		return schema.Analyzer{}, fmt.Errorf("the whitespace tokenizer only splits, so it cannot apply language %q: "+
			"leave the language out, give none, or use the unicode tokenizer", options.Language)
	}
	if len(options.StopWords) > 0 {
		return schema.Analyzer{}, errors.New("the whitespace tokenizer only splits, so it cannot drop stop words: " +
			"leave the list out, or use the unicode tokenizer")
	}
	return schema.Analyzer{
		Version:   Version,
		Tokenizer: schema.TokenizerWhitespace,
		Language:  languageNone,
		StopWords: []string{},
		StripHTML: options.StripHTML,
	}, nil
}

// canonicalStopWords spells each entry as a scan would before stemming, so that
// "E.g." stops "e.g". An entry with no letter or digit is left out.
func canonicalStopWords(entries []string, language string) ([]string, error) {
	normalizer := newNormalizer(language)
	stopWords := make([]string, 0, len(entries))
	for _, entry := range entries {
		if !utf8.ValidString(entry) {
			return nil, fmt.Errorf("stop word %q is not valid UTF-8: save the list in that encoding", entry)
		}
		text := normalizer.normalize([]byte(entry))
		word := strings.TrimFunc(string(text), isOutsideWords)
		if start, end, found := findURL(text); found {
			word = string(text[start:end])
		}
		if strings.ContainsFunc(word, isLetterOrDigit) {
			stopWords = append(stopWords, normalizer.fold(word))
		}
	}
	slices.Sort(stopWords)
	return slices.Compact(stopWords), nil
}

// isOutsideWords reports whether r can neither begin nor end a word.
func isOutsideWords(r rune) bool {
	return !isLetterOrDigit(r) && !unicode.In(r, unicode.M, unicode.Pc, unicode.Cf)
}

func checkTokenizer(name string) error {
	if name != schema.TokenizerUnicode && name != schema.TokenizerWhitespace {
		return fmt.Errorf("unknown tokenizer %q: use %s or %s", name, schema.TokenizerUnicode, schema.TokenizerWhitespace)
	}
	return nil
}

func checkLanguage(code string) error {
	if _, ok := stemmers[code]; !ok && code != languageJapanese && code != languageNone {
		return fmt.Errorf("unknown language %q: use one of %s", code, strings.Join(Languages(), ", "))
	}
	return nil
}

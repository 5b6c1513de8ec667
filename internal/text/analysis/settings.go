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
	// Version is that of the rules; 0 means [Version].
	Version int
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
	version := cmp.Or(options.Version, Version)
	stopWords, err := stopList(options, newNormalizer(version, language), language)
	if err != nil {
		return schema.Analyzer{}, err
	}
	return schema.Analyzer{
		Version:   version,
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
		Version:   cmp.Or(options.Version, Version),
		Tokenizer: schema.TokenizerWhitespace,
		Language:  languageNone,
		StopWords: []string{},
		StripHTML: options.StripHTML,
	}, nil
}

// builtInFollows parts a stored stop list: the user's words come before it, and the built-in ones after.
// A key of their own would be lost whenever a client of the first release changed another setting.
const builtInFollows = "--"

func stopList(options Options, normalizer normalizer, language string) ([]string, error) {
	own, err := canonicalStopWords(options.StopWords, normalizer)
	if err != nil || options.ReplaceStopWords || language == languageNone {
		return own, err
	}
	file, err := stopLists.ReadFile("stopwords/" + language + ".txt")
	if err != nil {
		return nil, fmt.Errorf("read the built-in stop list: %w", err)
	}
	if normalizer.first {
		return canonicalStopWords(append(strings.Fields(string(file)), options.StopWords...), normalizer)
	}
	builtIn, err := canonicalStopWords(strings.Fields(string(file)), normalizer)
	builtIn = slices.DeleteFunc(builtIn, func(word string) bool {
		_, found := slices.BinarySearch(own, word)
		return found
	})
	return slices.Concat(own, []string{builtInFollows}, builtIn), err
}

// SplitStopWords returns the words of a stop list that always stop, and the built-in ones, which count when they are in capitals.
// Under [FirstVersion] all words always stop.
func SplitStopWords(settings schema.Analyzer) (own, builtIn []string) {
	if at := slices.Index(settings.StopWords, builtInFollows); at >= 0 {
		return settings.StopWords[:at:at], settings.StopWords[at+1:]
	}
	return settings.StopWords, nil
}

// StopWords returns all the words of a stop list.
func StopWords(settings schema.Analyzer) []string {
	return slices.Concat(SplitStopWords(settings))
}

// canonicalStopWords spells each entry as a scan would before stemming, so that
// "E.g." stops "e.g". An entry with no letter or digit is left out.
func canonicalStopWords(entries []string, normalizer normalizer) ([]string, error) {
	stopWords := make([]string, 0, len(entries))
	for _, entry := range entries {
		if !utf8.ValidString(entry) {
			return nil, fmt.Errorf("stop word %q is not valid UTF-8: save the list in that encoding", entry)
		}
		text := normalizer.normalize([]byte(entry))
		word := strings.TrimFunc(string(text), isOutsideWords)
		if !normalizer.first {
			if word = strings.Trim(word, "_"); symbolLen(text, 0) == len(text) {
				word = string(text)
			}
		}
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

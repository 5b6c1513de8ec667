package analysis

import (
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/schema"
)

func TestSettingsAreCanonical(t *testing.T) {
	stored := func(tokenizer, language string, stem bool, stopWords ...string) schema.Analyzer {
		return schema.Analyzer{
			Version: 2, Tokenizer: tokenizer, Language: language, Stem: stem,
			StopWords: append([]string{}, stopWords...),
		}
	}
	for _, c := range []struct {
		options Options
		want    schema.Analyzer
	}{
		{Options{ReplaceStopWords: true}, stored("unicode", "en", true)},
		{Options{Language: "None"}, stored("unicode", "none", false)},
		{Options{Language: "DE", NoStem: true, ReplaceStopWords: true}, stored("unicode", "de", false)},
		{Options{Tokenizer: "whitespace"}, stored("whitespace", "none", false)},
		{Options{Tokenizer: "whitespace", Language: "NONE", ReplaceStopWords: true}, stored("whitespace", "none", false)},
		{
			Options{Language: "none", StopWords: []string{"\ufeffThe\r", "ＴＨＥ", "", "--", "Don’t", "E.g.", "Maß", "http://a.org/"}},
			stored("unicode", "none", false, "don't", "e.g", "http://a.org/", "mass", "the"),
		},
		{
			Options{Language: "tr", ReplaceStopWords: true, StopWords: []string{"MI", "Mİ"}},
			stored("unicode", "tr", true, "mi", "mı"),
		},
	} {
		if got, err := Settings(c.options); err != nil || !reflect.DeepEqual(got, c.want) {
			t.Errorf("Settings(%+v) = %#v, %v, want %#v", c.options, got, err, c.want)
		}
	}
}

func TestSettingsErrors(t *testing.T) {
	for want, options := range map[string]Options{
		`unknown language "english": use one of ar, da,`:       {Language: "english"},
		`unknown tokenizer "ngram": use unicode or whitespace`: {Tokenizer: "ngram"},
		`cannot apply language "en"`:                           {Tokenizer: "whitespace", Language: "en"},
		"cannot drop stop words":                               {Tokenizer: "whitespace", StopWords: []string{"the"}},
		"not valid UTF-8":                                      {StopWords: []string{"f\xfcr"}},
	} {
		if _, err := Settings(options); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Settings(%+v) gave error %v, want %q", options, err, want)
		}
	}
}

func TestNewErrors(t *testing.T) {
	for _, c := range []struct {
		settings     schema.Analyzer
		maxTermBytes int
		want         string
	}{
		{schema.Analyzer{Version: 3, Tokenizer: "unicode", Language: "en"}, 64, "unknown analyzer version 3"},
		{schema.Analyzer{Version: 1, Tokenizer: "ngram", Language: "en"}, 64, `unknown tokenizer "ngram"`},
		{schema.Analyzer{Version: 1, Tokenizer: "unicode", Language: "xx"}, 64, `unknown language "xx"`},
		{schema.Analyzer{Version: 1, Tokenizer: "unicode", Language: "en"}, 0, "must be at least 1"},
	} {
		if _, err := New(c.settings, c.maxTermBytes); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("New(%+v, %d) gave error %v, want %q", c.settings, c.maxTermBytes, err, c.want)
		}
	}
}

func TestLanguages(t *testing.T) {
	want := strings.Fields("ar da de en es fi fr ga hu it ja nl no pt ro ru sv ta tr none")
	if got := Languages(); !slices.Equal(got, want) {
		t.Errorf("Languages() = %q, want %q", got, want)
	}
}

func TestTheUsersStopWordsAreKeptApart(t *testing.T) {
	for version, apart := range map[int]bool{FirstVersion: false, Version: true} {
		plain, _ := Settings(Options{Version: version})
		added, _ := Settings(Options{Version: version, StopWords: []string{"US", "oak"}})
		own, builtIn := SplitStopWords(added)
		if len(StopWords(added)) != len(StopWords(plain))+1 || slices.Equal(own, []string{"oak", "us"}) != apart {
			t.Errorf("version %d has %d words of the user's and %d built in", version, len(own), len(builtIn))
		}
	}
}

// An entry that the tokenizer would split or respell could never match.
func TestBuiltInStopWordsAreStopped(t *testing.T) {
	for language := range stemmers {
		a := newAnalyzer(t, Options{Language: language}, testTermBytes)
		if len(a.stopWords) < 40 {
			t.Errorf("%s has only %d stop words", language, len(a.stopWords))
		}
		if left := a.Terms(strings.Join(slices.Collect(maps.Keys(a.stopWords)), " ")); len(left) > 0 {
			t.Errorf("%s: the stop list gives the terms %q", language, left)
		}
	}
}

package analysis

import (
	"reflect"
	"testing"

	"github.com/fqstream/fqstream/schema"
)

func TestAChangeGivesWhatTheSameOptionsWouldAtCreation(t *testing.T) {
	said, whitespace := []string{"said"}, schema.TokenizerWhitespace
	for name, tc := range map[string]struct {
		from   Options
		change schema.Reindex
		want   Options
	}{
		"nothing":            {Options{Language: "de", NoStem: true, StopWords: said, StripHTML: true}, schema.Reindex{}, Options{Language: "de", NoStem: true, StopWords: said, StripHTML: true}},
		"added words add up": {Options{StopWords: said}, schema.Reindex{AddStopWords: []string{"Reuter"}}, Options{StopWords: []string{"said", "reuter"}}},
		"list follows":       {Options{StopWords: said}, schema.Reindex{Language: "fr"}, Options{Language: "fr", StopWords: said}},
		"own list stays":     {Options{StopWords: said, ReplaceStopWords: true}, schema.Reindex{Language: "fr"}, Options{Language: "fr", StopWords: said, ReplaceStopWords: true}},
		"no list stays":      {Options{ReplaceStopWords: true}, schema.Reindex{Stem: new(false)}, Options{NoStem: true, ReplaceStopWords: true}},
		"list replaced":      {Options{StopWords: []string{"reuter"}}, schema.Reindex{StopWords: &said}, Options{StopWords: said, ReplaceStopWords: true}},
		"list put back":      {Options{StopWords: said, ReplaceStopWords: true}, schema.Reindex{DefaultStopWords: true}, Options{}},
		"newest version":     {Options{Version: FirstVersion, StopWords: said}, schema.Reindex{}, Options{StopWords: said}},
		"first language":     {Options{Language: "none"}, schema.Reindex{Language: "en"}, Options{}},
		"to white space":     {Options{StopWords: said, StripHTML: true}, schema.Reindex{Tokenizer: whitespace}, Options{Tokenizer: whitespace, StripHTML: true}},
		"from white space":   {Options{Tokenizer: whitespace}, schema.Reindex{Tokenizer: schema.TokenizerUnicode}, Options{}},
	} {
		from, _ := Settings(tc.from)
		want, _ := Settings(tc.want)
		if got, err := Changed(from, tc.change); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: got %+v and %v, want %+v", name, got, err, want)
		}
	}
}

func TestAChangeKeepsTheUsersStopWords(t *testing.T) {
	for _, options := range []Options{{StopWords: []string{"us", "C++"}}, {StopWords: []string{"us"}, ReplaceStopWords: true}, {Language: "none"}} {
		old, _ := Settings(options)
		options.Language, options.StopWords = "de", append(options.StopWords, "die")
		want, _ := Settings(options)
		if got, err := Changed(old, schema.Reindex{Language: "de", AddStopWords: []string{"DIE"}}); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%+v: got %v, %v", options, got, err)
		}
	}
}

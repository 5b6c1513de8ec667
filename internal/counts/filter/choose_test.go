package filter_test

import (
	"context"
	"encoding/json"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

const handLines = `{"id":"a","time":"2025-03-01","title":"Storm","text":"Harbour closed, and ferries wait","labels":["weather","travel"],"tags":["US Airways"]}
{"id":"b","time":"2025-03-02","text":"The storm harbours a grudge","labels":["weather"],"meta":{"author":"ann","n":1.0,"user":{"name":"Zoë"}}}
{"id":"c","time":"2025-03-03","text":"My card is NOT... working","tags":["north","say \"hi\""],"meta":{"author":["bob","ann"],"n":"1","ok":true}}
{"id":"d","time":"2025-03-04","text":"Not mine: the card works","tags":["north"],"meta":{"author":"anne","n":9007199254740993,"a b":"c"}}
{"id":"e","time":"2025-03-05","text":"To be or not to be","labels":["Travel"]}
{"id":"f","time":"2025-03-06","text":"A harbinger: see https://example.org/"}`

// handCorpus has a model that predicts "billing" for the documents with a tag.
func handCorpus(t testing.TB, keepText bool) filter.Corpus {
	analyzer, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	settings, texts := store.DefaultSettings("hand", analyzer), map[string]counts.Text{}
	settings.Counting.KeepText = keepText
	for line := range strings.Lines(handLines) {
		var sent struct{ ID, Title, Text string }
		testbed.Must(t, json.Unmarshal([]byte(line), &sent))
		texts[sent.ID] = counts.Text{Title: []byte(sent.Title), Body: []byte(sent.Text)}
	}
	snapshot := testbed.Counts(t, settings, []byte(handLines))
	var inOrder []counts.Text
	for ref := range snapshot.Documents.All() {
		text := texts[ref.ID()]
		text.Written = ref.Written()
		inOrder = append(inOrder, text)
	}
	var packer counts.TextPacker
	packer.Add(inOrder)
	stored, _, err := packer.Encode()
	testbed.Must(t, err)
	part, err := counts.DecodeTextPart(stored)
	testbed.Must(t, err)
	find := func(context.Context, counts.Ref) (*counts.TextPart, error) { return part, nil }
	findText := func(_ context.Context, ref counts.Ref) (counts.Text, bool, error) { return texts[ref.ID()], true, nil }
	predict := func(ref counts.Ref, dst []string) []string {
		if len(ref.Tags(nil)) > 0 {
			return append(dst, "billing")
		}
		return dst
	}
	return filter.Corpus{
		Settings: settings, Snapshot: snapshot, TextParts: func() filter.FindTextPart { return find },
		Texts:  func(*[]byte) filter.FindText { return findText },
		Models: map[string]filter.Model{filter.Predicted: {Values: predict, Names: []string{"billing"}}},
	}
}

// choose returns the chosen documents' ids, joined.
func choose(t *testing.T, corpus filter.Corpus, keys schema.Filter) (ids, warning string, err error) {
	f, err := filter.New(keys)
	if err != nil {
		return "", "", err
	}
	choice, err := f.Choose(t.Context(), corpus)
	if err != nil {
		return "", "", err
	}
	for ref := range choice.Documents.All() {
		ids += ref.ID()
	}
	return ids, choice.Warning(), nil
}

func TestEachClauseByHand(t *testing.T) {
	corpus := handCorpus(t, true)
	for where, want := range map[string]string{
		`storms HARBOUR`: "ab", `storm AND ferry`: "a", `storm -ferry`: "b", `NOT NOT storm`: "ab", `*`: "abcdef",
		`card OR storm ferry`: "acd", `(card OR storm) ferry`: "a", `NOT storm OR grudge`: "bcdef", `-(storm OR card)`: "ef",
		`harb*`: "abf", `HARBO*`: "ab", `term:ferri`: "a", `term:grud*`: "b",
		`"not working"`: "c", `“not worked”`: "c", `"card works"`: "d", `"or not to be"`: "e", `"not"`: "cde",
		`"storm harbour"`: "b", // In a, they are in the title and the text.
		`label:weather`:   "ab", `label:travel`: "a", `label:*`: "abe", `-tag:*`: "bef", `label:wea*`: "ab",
		`tag:"US Airways"`: "a", filter.Clause(filter.Tag, `say "hi"`): "c", `id:c OR id:f`: "cf",
		`meta.author:ann`: "bc", `meta.author:ann*`: "bcd", `meta.n:1`: "bc", `meta.n:9007199254740993`: "d", `meta.n:9007199254740992`: "",
		`meta.user.name:Zoë`: "b", `meta.ok:true`: "c", `meta."a b":c`: "d", `meta.n:*`: "bcd",
		`predicted:billing -storm`: "cd",
	} {
		if got, warning, err := choose(t, corpus, schema.Filter{Where: where}); got != want || warning != "" || err != nil {
			t.Errorf("%s chooses %q, and should choose %q (warning %q, error %v)", where, got, want, warning, err)
		}
	}
}

func TestAPeriodIncludesOnlyItsStart(t *testing.T) {
	corpus := handCorpus(t, true)
	for keys, want := range map[schema.Filter]string{
		{Since: "2025-03-02", Until: "2025-03-04"}: "bc",
		{Since: "2025-03-05T01:00:00+01:00"}:       "ef",
		{Until: "1740873600"}:                      "a", // 2 March.
		{Since: "3d", Until: "1d", Where: "-id:c"}: "d",
		{Since: "2026-01-01"}:                      "",
	} {
		if got, _, err := choose(t, corpus, keys); got != want || err != nil {
			t.Errorf("%+v chooses %q, and should choose %q (%v)", keys, got, want, err)
		}
	}
}

func TestAYearOrABareNumberGetsAWarning(t *testing.T) {
	corpus := handCorpus(t, true)
	for keys, want := range map[schema.Filter]string{
		{Since: "2025"}: "since is 2025, which counts seconds", {Until: "20250301"}: "until is 20250301", {Since: "7"}: "a span as 7d",
		{Since: "0"}: "", {Since: "1740873600"}: "", {Since: "1970-01-02"}: "", {Since: "7d"}: "",
	} {
		if _, got, err := choose(t, corpus, keys); !strings.Contains(got, want) || (got == "") != (want == "") || err != nil {
			t.Errorf("%+v warns %q, and should warn %q (%v)", keys, got, want, err)
		}
	}
}

func TestALikelySlipGetsAWarning(t *testing.T) {
	corpus := handCorpus(t, true)
	for where, want := range map[string]string{
		`label:wether`:      `no document has the label "wether" (did you mean "weather"?)`,
		`tag:airways`:       `did you mean "US Airways"?`,
		`meta.authro:ann`:   `the key "authro" in its meta (did you mean "author"?)`,
		`predicted:biling`:  `did you mean "billing"?`,
		`stomr`:             `no document has the word "stomr" (did you mean`,
		`storm or card`:     `write AND, OR and NOT in capitals`,
		`storm || card`:     `the operators are AND, OR and NOT`,
		`ferries*`:          `its term is "ferri"`,
		`card label:travel`: ``, // Both exist, though never together.
	} {
		if _, got, err := choose(t, corpus, schema.Filter{Where: where}); !strings.Contains(got, want) || (got == "") != (want == "") || err != nil {
			t.Errorf("%s warns %q, and should warn %q (%v)", where, got, want, err)
		}
	}
}

func TestAFilterThatCannotBeAnsweredSaysWhy(t *testing.T) {
	corpus := handCorpus(t, false)
	for where, want := range map[string]string{`the of`: "only stop words", `"not working"`: "--no-keep-text"} {
		if _, _, err := choose(t, corpus, schema.Filter{Where: where}); !schema.HasCode(err, schema.CodeBadRequest) || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gives %v, and should mention %q", where, err, want)
		}
	}
	if got, _, err := choose(t, corpus, schema.Filter{Where: `"storm"`}); got != "ab" || err != nil {
		t.Errorf("one quoted word needs no text, but chooses %q (%v)", got, err)
	}
}

package filter_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/schema"
)

func TestAFaultIsMarked(t *testing.T) {
	for where, want := range map[string]string{
		`(oil OR "gas`:    "character 9: this quote is never closed: `(oil OR ▶\"gas`",
		`oil (gas`:        "never closed: `oil ▶(gas`",
		`oil) gas`:        "closes nothing: `oil▶) gas`",
		`oil OR`:          "missing: `oil OR▶`",
		`AND oil`:         "missing: `▶AND oil`",
		`oil ()`:          "missing: `oil (▶)`",
		`NOT`:             "missing: `NOT▶`",
		`é h*r`:           "character 4: a * can only end a word: `é h▶*r`",
		`"a b"*`:          "cannot follow a phrase",
		`label:(a OR b)`:  "as in label:a OR label:b: `label:▶(a OR b)`",
		`oil lable:x`:     "no field \"lable\" (did you mean label?): `oil ▶lable:x`",
		`author:ann`:      "meta.KEY",
		"oil \xff":        "not valid UTF-8",
		nested(101):       "nests more than 100 deep",
		nested(100_000):   "nests more than 100 deep",
		times("a ", 1e4):  "more than 1000 clauses",
		times("a* ", 101): "more than 100 phrases and prefixes",
		times("a", 1<<20): "the limit is 262144",
	} {
		_, err := filter.New(schema.Filter{Where: where})
		if !schema.HasCode(err, schema.CodeBadRequest) || !strings.Contains(err.Error(), want) || len(err.Error()) > 400 {
			t.Errorf("%.40q gives %.500v, and should give a short bad_request with %q", where, err, want)
		}
	}
	if _, err := filter.New(schema.Filter{Where: nested(100)}); err != nil {
		t.Errorf("a filter at the limit is refused: %v", err)
	}
}

var times = strings.Repeat

func nested(depth int) string { return times("(", depth) + "oil" + times(")", depth) }

func TestAWrongPeriodIsRefused(t *testing.T) {
	for _, keys := range []schema.Filter{{Since: "yesterday"}, {Since: "3M"}, {Until: "-7d"}, {Since: "2025-03-02", Until: "2025-03-01"}, {Since: "1d", Until: "7d"}} {
		if _, err := filter.New(keys); !schema.HasCode(err, schema.CodeBadRequest) {
			t.Errorf("%+v gives %v", keys, err)
		}
	}
}

// Any text is refused as bad usage, or is a filter whose negation chooses exactly the other documents.
func FuzzFilter(f *testing.F) {
	for _, seed := range []string{
		`storm -"not working" (label:weather OR tag:"US Airways")`, `harb* AND NOT meta.author:ann`, `meta."a b":1e0 id:* “card”`,
		`(oil OR "gas`, `a\"b "c\"d" - -- * https://x.org/a`, `term:ferri* predicted:billing`, "\xff", `the OR -the`,
	} {
		f.Add(seed)
	}
	corpus := handCorpus(f, true)
	f.Fuzz(func(t *testing.T, text string) {
		if _, err := filter.New(schema.Filter{Where: filter.Clause(filter.Tag, text)}); err != nil && utf8.ValidString(text) && len(text) < 1<<16 {
			t.Fatalf("the clause for the tag %q does not parse: %v", text, err)
		}
		ids, _, err := choose(t, corpus, schema.Filter{Where: text})
		if err != nil && !schema.HasCode(err, schema.CodeBadRequest) {
			t.Fatalf("%q gives %v", text, err)
		}
		if err != nil || text == "" || strings.Count(text, "(") >= 100 || len(text) > 1<<16 {
			return
		}
		others, _, err := choose(t, corpus, schema.Filter{Where: "NOT (" + text + ")"})
		if both := slices.Sorted(strings.SplitSeq(ids+others, "")); err != nil || strings.Join(both, "") != "abcdef" {
			t.Fatalf("%q chooses %q, and its negation %q (%v)", text, ids, others, err)
		}
	})
}

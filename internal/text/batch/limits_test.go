package batch

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

func tightCounter(t *testing.T, options analysis.Options) (*Counter, *Checker) {
	t.Helper()
	analyzer, err := analysis.Settings(options)
	if err != nil {
		t.Fatal(err)
	}
	corpus := schema.Corpus{Analyzer: analyzer, Limits: document.DefaultLimits, Counting: schema.Counting{Phrases: true}}
	corpus.Limits.NormalizedBytes, corpus.Limits.Tokens, corpus.Limits.Terms, corpus.Limits.Cells = 200_000, 40_000, 100, 150
	counter, err := NewCounter(corpus)
	if err != nil {
		t.Fatal(err)
	}
	return counter, NewChecker(corpus)
}

func numberedWords(prefix string, count int) string {
	var text strings.Builder
	for i := range count {
		fmt.Fprintf(&text, "%s%d ", prefix, i)
	}
	return text.String()
}

func TestCostlyDocumentsAreRefusedByName(t *testing.T) {
	var han strings.Builder
	for i := range 200 {
		han.WriteRune(rune(0x4e00 + i))
	}
	for _, c := range []struct {
		name    string
		options analysis.Options
		line    string
		limit   string
	}{
		{name: "terms at the limit", line: `{"text":"` + numberedWords("w", 100) + `"}`},
		{name: "title and text together", line: `{"title":"oak","text":"` + numberedWords("w", 100) + `"}`, limit: "(terms)"},
		{name: "pairs", line: `{"text":"` + han.String() + `"}`, limit: "(terms)"},
		{name: "Japanese", options: analysis.Options{Language: "ja"}, line: `{"text":"` + han.String() + `"}`, limit: "(terms)"},
		{name: "tokens at the limit, in several pieces", line: `{"text":"` + strings.Repeat("oak ", 40_000) + `"}`},
		{name: "tokens", line: `{"text":"` + strings.Repeat("oak ", 40_001) + `"}`, limit: "(tokens)"},
		{name: "expansion", line: `{"text":"` + strings.Repeat(`\ufdfa`, 7000) + `"}`, limit: "(normalized_bytes)"},
		{name: "expansion of entities", options: analysis.Options{StripHTML: true}, line: `{"text":"` + strings.Repeat("&#xfdfa;", 7000) + `"}`, limit: "(normalized_bytes)"},
		{name: "markup", options: analysis.Options{StripHTML: true}, line: `{"text":"<p ` + numberedWords("w", 200) + `>oak"}`},
		{name: "cells at the limit", line: `{"labels":[1,2,3],"text":"` + numberedWords("w", 50) + `"}`},
		{name: "cells", line: `{"labels":[1,2,3],"text":"` + numberedWords("w", 51) + `"}`, limit: "(cells)"},
	} {
		t.Run(c.name, func(t *testing.T) {
			counter, checker := tightCounter(t, c.options)
			var want string
			if _, err := checker.Check([]byte(c.line), time.Now()); err != nil {
				want = err.Error()
			}
			if (want == "") != (c.limit == "") || !strings.Contains(want, c.limit) {
				t.Fatalf("a sender is told %q, and the limit is %q", want, c.limit)
			}
			raw := Raw{Data: []byte("{\"id\":1,\"delete\":true}\n" + c.line)}
			for _, m := range counter.Count(raw, raw).Messages { // The second finds the cache warm.
				var got string
				if m.Rejected > 0 {
					got = m.Rejections[0].Reason
				}
				if got != want || len(m.Lines)+int(m.Rejected) != 2 {
					t.Errorf("the counter keeps %d lines and says %q, want %q", len(m.Lines), got, want)
				}
			}
		})
	}
}

func TestAMessageIsBoundedWhateverItsBatch(t *testing.T) {
	var lines []string
	for _, prefix := range []string{"x", "x", "y", "z"} {
		lines = append(lines, `{"text":"`+numberedWords(prefix, 60)+`"}`)
	}
	raw := Raw{Data: []byte(strings.Join(append(lines, `{"id":1,"delete":true}`), "\n"))}
	counter, _ := tightCounter(t, analysis.Options{})
	for _, m := range slices.Concat(counter.Count(raw).Messages, counter.Count(raw, raw).Messages) {
		if len(m.Lines) != 4 || m.Rejected != 1 || m.Rejections[0].Line != 4 || !strings.Contains(m.Rejections[0].Reason, "smaller message") {
			t.Errorf("%d lines are kept, and these refused: %+v", len(m.Lines), m.Rejections)
		}
	}
}

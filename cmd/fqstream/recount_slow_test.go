//go:build slow

package main

import (
	"compress/gzip"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// wordsByID reads a public corpus with the standard library alone.
func wordsByID(t *testing.T, path string) map[string][]string {
	t.Helper()
	file, err := os.Open(path)
	testbed.Must(t, err)
	defer func() { testbed.Must(t, file.Close()) }()
	unzipped, err := gzip.NewReader(file)
	testbed.Must(t, err)
	words := map[string][]string{}
	for lines := json.NewDecoder(unzipped); lines.More(); {
		var line struct{ ID, Title, Text string }
		testbed.Must(t, lines.Decode(&line))
		words[line.ID] = strings.Fields(line.Title + " " + line.Text)
	}
	return words
}

// plainScores sums Eq. 19 cell by cell, where the product uses the closed form of Eq. 12.
func plainScores(documents map[string][]string) map[string]schema.Term {
	terms, tokens := map[string]schema.Term{}, 0.0
	frequencies := map[string]uint64{}
	for _, words := range documents {
		for _, word := range words {
			frequencies[word]++
			tokens++
		}
	}
	for _, words := range documents {
		counts := map[string]float64{}
		for _, word := range words {
			counts[word]++
		}
		for word, f := range counts {
			cell := f / tokens * math.Log(f*tokens/(float64(frequencies[word])*float64(len(words))))
			terms[word] = schema.Term{Frequency: frequencies[word], Documents: terms[word].Documents + 1, Score: terms[word].Score + cell}
		}
	}
	return terms
}

func TestSlowRealCorporaEqualAPlainRecount(t *testing.T) {
	for _, name := range []string{"reuters/all.jsonl.gz", "arxiv/part-00.jsonl.gz"} {
		t.Run(name, func(t *testing.T) {
			path, data := filepath.Join(os.Getenv("FQTEST_CORPORA"), name), t.TempDir()
			documents := wordsByID(t, path)
			run := func(input string, args ...string) []byte {
				var complaints strings.Builder
				program := exec.Command("fqstream", append(args, "--data", data, "--json")...)
				program.Stdin, program.Stderr = strings.NewReader(input), &complaints
				output, err := program.Output()
				if err != nil || complaints.Len() > 0 {
					t.Fatalf("%s: %v\n%s", args[0], err, &complaints)
				}
				return output
			}
			compare := func(when string) {
				var got schema.Terms
				testbed.Must(t, json.Unmarshal(run("", "terms", "--top", "0"), &got))
				want := plainScores(documents)
				if len(got.Terms) != len(want) || len(want) < 10_000 {
					t.Fatalf("%s there are %d terms, and the recount has %d", when, len(got.Terms), len(want))
				}
				for _, g := range got.Terms {
					if w := want[g.Term]; g.Frequency != w.Frequency || g.Documents != w.Documents || math.Abs(g.Score-w.Score) > 1e-9*w.Score {
						t.Fatalf("%s a term is %+v, and the recount has %+v", when, g, w)
					}
				}
			}
			run("", "feed", "--tokenizer", "whitespace", path)
			compare("after one feed")

			// Every document is replaced by itself, and then about half are deleted, which forces compaction.
			run("", "feed", path)
			var deletions strings.Builder
			for id, words := range documents {
				if len(words)%2 == 0 {
					fmt.Fprintf(&deletions, "{\"id\": %q, \"delete\": true}\n", id)
					delete(documents, id)
				}
			}
			run(deletions.String(), "feed", "-")
			compare("after replacements and deletions")
		})
	}
}

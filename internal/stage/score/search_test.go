package score_test

import (
	"fmt"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/query/search"
	"github.com/fqstream/fqstream/internal/query/topics"
	"github.com/fqstream/fqstream/schema"
)

// plainBM25 scores one word from the texts themselves.
func plainBM25(texts map[string][]string, word string) map[string]float64 {
	var tokens float64
	scores := map[string]float64{}
	for id, words := range texts {
		tokens += float64(len(words))
		for _, w := range words {
			if w == word {
				scores[id]++
			}
		}
	}
	n, holders := float64(len(texts)), float64(len(scores))
	for id, f := range scores {
		scores[id] = math.Log(1+(n-holders+0.5)/(holders+0.5)) * f * 2.2 / (f + 1.2*(0.25+0.75*float64(len(texts[id]))*n/tokens))
	}
	return scores
}

// The vocabulary moves on each round, so terms die and their ids are used again, while segments merge.
func TestSearchFollowsEditsAsARecountDoes(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	random, texts := rand.New(rand.NewPCG(4, 0)), map[string][]string{}
	for round := range 12 {
		var lines []string
		for range 30 {
			id := fmt.Sprint("d", random.IntN(25))
			if delete(texts, id); random.IntN(4) == 0 {
				lines = append(lines, fmt.Sprintf(`{"id":%q,"delete":true}`, id))
				continue
			}
			for range 1 + random.IntN(6) {
				texts[id] = append(texts[id], fmt.Sprint("w", 3*round+random.IntN(8)))
			}
			lines = append(lines, fmt.Sprintf(`{"id":%q,"text":%q}`, id, strings.Join(texts[id], " ")))
		}
		if s.send(lines...); round%4 == 0 {
			askTickets(s, topics.Topics, freshTopics)
		}
		for number := range 3*round + 8 {
			word := fmt.Sprint("w", number)
			want := plainBM25(texts, word)
			_, lexical := s.searchFor(word, schema.ModeBM25)
			if len(lexical.Hits) != len(want) || slices.ContainsFunc(lexical.Hits, func(hit schema.Hit) bool { return math.Abs(hit.Score-want[hit.ID]) > 1e-12 }) {
				t.Fatalf("round %d, %s: got %+v, want %v", round, word, lexical.Hits, want)
			}
			ids, _ := s.searchFor(word, schema.ModeHybrid)
			if slices.ContainsFunc(ids, func(id string) bool { return texts[id] == nil }) ||
				slices.ContainsFunc(lexical.Hits, func(hit schema.Hit) bool { return !slices.Contains(ids, hit.ID) }) {
				t.Fatalf("round %d, %s: hybrid search finds %v, and the word is in %v", round, word, ids, want)
			}
		}
	}
}

func TestATagSearchesAsIfNothingElseExisted(t *testing.T) {
	s := tickets(t)
	s.addProcess()
	random := rand.New(rand.NewPCG(5, 0))
	line := func(id int, tag string) string {
		var words []string
		for range 8 {
			words = append(words, fmt.Sprint("w", id%3*4+random.IntN(6)))
		}
		return fmt.Sprintf(`{"id":"%s%d","text":%q,"tags":[%[1]q]}`, tag, id, strings.Join(words, " "))
	}
	var ours, others []string
	for id := range 30 {
		ours, others = append(ours, line(id, "ours")), append(others, line(id*3, "other"))
	}
	scores := func(mode, tag string) map[string]float64 {
		query := schema.SearchQuery{Text: new("w1 w4"), Mode: mode, Tag: tag, ModelChoice: schema.ModelChoice{Fresh: true}, List: schema.List{Top: new(0)}}
		byID := map[string]float64{}
		for _, hit := range askTickets(s, search.Search, query).Hits {
			byID[hit.ID] = hit.Score
		}
		return byID
	}
	s.send(ours...)
	alone := map[string]map[string]float64{schema.ModeHybrid: nil, schema.ModeLSI: nil, schema.ModeCosine: nil, schema.ModeBM25: nil}
	for mode := range alone {
		alone[mode] = scores(mode, "")
	}
	s.send(others...)
	for mode, want := range alone {
		got := scores(mode, "ours")
		if len(want) < 10 || !maps.EqualFunc(got, want, func(a, b float64) bool { return math.Abs(a-b) < 1e-4 }) {
			t.Errorf("%s: got %v, want %v", mode, got, want)
		}
	}
}

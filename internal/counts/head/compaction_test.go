package head

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/schema"
)

// TestTermPartsCostTheSameInAnyVocabulary takes the worst case, in which no two commits change the same term.
func TestTermPartsCostTheSameInAnyVocabulary(t *testing.T) {
	for _, test := range []struct {
		changes []int
		// mostWrites bounds how often a changed row is written. A whole table for each three of changes adds a third.
		mostWrites float64
	}{
		{[]int{150_000}, 1.4},
		{[]int{1000, 1000, 1000, 150_000}, 1.4},
		{[]int{1000}, 5},
	} {
		for _, live := range []int{400_000, 4_000_000, 40_000_000} {
			chain, changed, written := []int{live}, 0, 0
			for commit := 0; changed < 20*live; commit++ {
				rows := test.changes[commit%len(test.changes)]
				changed += rows
				kept := termPartsToKeep(chain, rows, live)
				for _, absorbed := range chain[kept:] {
					rows = min(rows+absorbed, live)
				}
				chain, written = append(chain[:kept], rows), written+rows
				if most := 3*live/100_000 + 16; len(chain) > most {
					t.Fatalf("changes of %v rows to %d terms made %d parts, want at most %d", test.changes, live, len(chain), most)
				}
			}
			if writes := float64(written) / float64(changed); writes > test.mostWrites {
				t.Errorf("changes of %v rows to %d terms were written %.2f times, want at most %v", test.changes, live, writes, test.mostWrites)
			}
		}
	}
}

func TestALargeVocabularyIsRewrittenInSeveralParts(t *testing.T) {
	const documents, words = 270, 1000
	f := newFeed(t, schema.Counting{})
	var first *counts.TermPart
	for version := 0; ; version++ {
		for id := range documents {
			var text strings.Builder
			for word := range words {
				// The last word of each document is new in each version.
				fmt.Fprintf(&text, "d%dw%dv%d ", id, word, version*(word/(words-1)))
			}
			f.send(fmt.Sprintf(`{"id":%d,"text":%q}`, id, text.String()))
		}
		checkpoint := f.Seal()
		if version == 0 {
			first = checkpoint.TermParts[0]
		}
		if checkpoint.TermParts[0] == first && version < 10 {
			continue
		}
		if recount := counts.Verify(checkpoint); len(checkpoint.TermParts) != 2 || recount.Terms != documents*words || len(recount.Problems) > 0 {
			t.Fatalf("version %d has %d parts and the recount %+v, want 2 parts of %d terms", version, len(checkpoint.TermParts), recount, documents*words)
		}
		terms, _ := new(counts.Terms).With(checkpoint.TermParts, checkpoint.Tally.TermSlots)
		for id := range documents {
			_, hasOld := terms.ID(fmt.Sprintf("d%dw999v%d", id, version-1))
			if _, hasNew := terms.ID(fmt.Sprintf("d%dw999v%d", id, version)); hasOld || !hasNew {
				t.Fatalf("document %d: its old word is known: %v; its new one: %v", id, hasOld, hasNew)
			}
		}
		return
	}
}

func TestAFollowerThatSkipsCommitsSeesEveryRemoval(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	f, want := newFeed(t, schema.Counting{}), map[string]bool{}
	followers := map[int]*counts.Documents{1: {}, 3: {}, 17: {}}
	for commit := range 600 {
		for range random.IntN(12) {
			if id := fmt.Sprint("d", random.IntN(150)); random.IntN(3) == 0 {
				f.send(fmt.Sprintf(`{"id":%q,"delete":true}`, id))
				delete(want, id)
			} else {
				f.send(dated(id, 1))
				want[id] = true
			}
		}
		segments := f.Seal().Segments
		for every, documents := range followers {
			if commit%every != 0 {
				continue
			}
			followers[every] = documents.With(segments)
			var got []string
			for ref := range followers[every].All() {
				got = append(got, ref.ID())
			}
			if slices.Sort(got); !slices.Equal(got, slices.Sorted(maps.Keys(want))) {
				t.Fatalf("at commit %d, a follower of one in %d has %v, want %v", commit, every, got, want)
			}
		}
	}
}

func TestTermsThatCameAndWentAreNotStored(t *testing.T) {
	f := newFeed(t, schema.Counting{FirstWindow: schema.Window{Documents: 2}})
	for commit := range 3 {
		for id := range 100 {
			f.send(fmt.Sprintf(`{"id":%d,"text":"common c%dd%[1]d"}`, id, commit))
		}
		if parts := f.Seal().TermParts; len(parts) != 1 || len(parts[0].SummedIDs()) != 3 {
			t.Fatalf("commit %d has %d parts, want one with the window's 3 terms", commit, len(parts))
		}
	}
}

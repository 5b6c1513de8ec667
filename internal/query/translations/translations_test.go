package translations_test

import (
	"cmp"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/query/translations"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/testing/site"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

// sideOf counts documents whose ids are their places, but leaves out the first few.
func sideOf(t *testing.T, documents [][]string, skipped int) translations.Side {
	s, lines := site.Start(t), ""
	for id := skipped; id < len(documents); id++ {
		lines += fmt.Sprintf("{\"id\":%d,\"text\":%q}\n", id, strings.Join(documents[id], " "))
	}
	site.Post[struct{}](s, "docs", lines)
	site.Post[struct{}](s, "stats", "")
	snapshot, err := store.NewReader(s.Corpus).Snapshot(t.Context(), store.NeedDocuments)
	testbed.Must(t, err)
	return translations.Side{Terms: snapshot.Terms, Documents: snapshot.Documents}
}

func TestPairsEqualANaiveCount(t *testing.T) {
	const documents, unshared, words = 200, 20, 40
	random, ours, theirs := rand.New(rand.NewPCG(1, 2)), make([][]string, documents), make([][]string, documents)
	for id := range documents {
		for range 6 {
			word := random.IntN(1 + random.IntN(words))
			ours[id], theirs[id] = append(ours[id], fmt.Sprint("x", word)), append(theirs[id], fmt.Sprint("y", word+random.IntN(2)))
		}
	}
	table := translations.New(sideOf(t, ours, 0), sideOf(t, theirs, unshared))

	quantity := func(x, y string) float64 {
		var px, py, pxy float64
		for id := unshared; id < documents; id++ {
			share := map[bool]float64{true: 1.0 / (documents - unshared)}
			hasX, hasY := slices.Contains(ours[id], x), slices.Contains(theirs[id], y)
			px, py, pxy = px+share[hasX], py+share[hasY], pxy+share[hasX && hasY]
		}
		if pxy == 0 {
			return 0
		}
		return pxy * math.Log2(pxy/px/py)
	}
	highest := map[string]float64{}
	for x := range words {
		for y := range words + 1 {
			if term, score := fmt.Sprint("x", x), quantity(fmt.Sprint("x", x), fmt.Sprint("y", y)); score > highest[term] {
				highest[term] = score
			}
		}
	}
	all, err := table.Best(t.Context(), 0)
	testbed.Must(t, err)
	if len(all.Pairs) != len(highest) || !slices.IsSortedFunc(all.Pairs, func(a, b schema.TranslationPair) int { return cmp.Compare(b.Score, a.Score) }) {
		t.Fatalf("%d terms have a partner, and the list is %v", len(highest), all.Pairs)
	}
	for i, pair := range all.Pairs {
		if math.Abs(pair.Score-highest[pair.Term])+math.Abs(pair.Score-quantity(pair.Term, pair.WithTerm)) > 1e-12 {
			t.Errorf("%+v should score %g", pair, highest[pair.Term])
		}
		if first := table.Of(pair.Term, 3).Pairs[0]; first != pair {
			t.Errorf("asked alone, %+v is %+v", pair, first)
		}
		if some, _ := table.Best(t.Context(), i+1); !slices.Equal(some.Pairs, all.Pairs[:i+1]) {
			t.Errorf("the top %d are %v", i+1, some.Pairs)
		}
	}
}

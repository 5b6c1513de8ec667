package classify

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

func TestLookedUpColumnsEqualThoseOfTheTurnedTable(t *testing.T) {
	const terms = 40
	random := rand.New(rand.NewPCG(1, 2))
	table, text := make([]bag.Category, 12), make([]bag.Posting, terms+2)
	for j := range table { // The first is empty, and the last has every term.
		for term := range uint32(terms) {
			if c, share := &table[j], 1+random.Uint64N(9); random.IntN(len(table)-1) < j {
				c.Terms, c.Shares, c.AllShares = append(c.Terms, term), append(c.Shares, share), c.AllShares+share
			}
		}
	}
	for i, term := range random.Perm(len(text)) {
		text[i] = bag.Posting{Term: uint32(term), Count: 1}
	}
	patient, turned := NewCounts(table).born(), NewCounts(table).born()
	patient.patience.Store(math.MaxInt32)
	turned.patience.Store(0)
	patient.lookUp(text[:terms/2])
	for _, p := range text {
		if got, want := patient.column(p.Term), turned.column(p.Term); !slices.Equal(got.categories, want.categories) || !slices.Equal(got.amplitudes, want.amplitudes) {
			t.Errorf("term %d has %v, want %v", p.Term, got, want)
		}
	}
}

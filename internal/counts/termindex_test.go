package counts

import (
	"math/rand/v2"
	"strconv"
	"testing"
)

// The hashes are few and lie across the table's end, so that searches are long and wrap around.
func TestTheTermIndexAgreesWithAMap(t *testing.T) {
	random, names := rand.New(rand.NewPCG(1, 0)), make([]Name, 200)
	for id := range names {
		names[id].Term = strconv.Itoa(id)
	}
	hash := func(id uint32) uint32 { return 1<<31 | (1<<20 - 20 + id%40) }
	index, held := IndexTerms(nil, nil), map[uint32]bool{}
	for step := range 3000 {
		switch id := random.Uint32N(uint32(len(names))); {
		case random.IntN(2) == 0:
			index.Remove(hash(id), id)
			delete(held, id)
		case !held[id]:
			index.Put(hash(id), id)
			held[id] = true
		}
		for id := range uint32(len(names)) {
			if got, found := index.Get(hash(id), names[id].Term, names); found != held[id] || found && got != id || index.used != len(held) {
				t.Fatalf("step %d: term %d gives %d, %t, among %d; want %t, among %d", step, id, got, found, index.used, held[id], len(held))
			}
		}
	}
}

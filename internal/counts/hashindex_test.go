package counts

import (
	"math/rand/v2"
	"testing"
)

// The hashes are few and lie across the table's end, so that searches are long and wrap around.
func TestTheHashIndexAgreesWithAMap(t *testing.T) {
	const ids = 200
	random := rand.New(rand.NewPCG(1, 0))
	hash := func(id uint32) uint32 { return 1<<31 | (1<<20 - 20 + id%40) }
	index, held := NewHashIndex(0), map[uint32]bool{}
	for step := range 3000 {
		switch id := random.Uint32N(uint32(ids)); {
		case random.IntN(2) == 0:
			index.Remove(hash(id), id)
			delete(held, id)
		case !held[id]:
			index.Put(hash(id), id)
			held[id] = true
		}
		for id := range uint32(ids) {
			if got, found := index.Find(hash(id), func(other uint32) bool { return other == id }); found != held[id] || found && got != id || index.used != len(held) {
				t.Fatalf("step %d: term %d gives %d, %t, among %d; want %t, among %d", step, id, got, found, index.used, held[id], len(held))
			}
		}
	}
}

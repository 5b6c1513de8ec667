package stories

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// ranking is the top stories of some documents, largest first, and how many stories there are in all.
type ranking struct {
	ids     []uint64
	members map[uint64][]counts.Ref
	total   int
}

// rank reads every one of the documents.
func rank(ledger *Ledger, documents *counts.Documents, top int) ranking {
	ids, total := largest(ledger, documents, top)
	return ranking{ids, membersOf(ledger, documents, ids), total}
}

// membersOf returns the documents of some stories. It reads none that is older than they are.
func membersOf(ledger *Ledger, documents *counts.Documents, ids []uint64) map[uint64][]counts.Ref {
	members, first := make(map[uint64][]counts.Ref, len(ids)), uint64(math.MaxUint64)
	for _, id := range ids {
		members[id], first = nil, min(first, ledger.firstRow(id))
	}
	for ref := range documents.From(first) {
		id := ledger.Of(ref)
		if refs, wanted := members[id]; wanted {
			members[id] = append(refs, ref)
		}
	}
	return members
}

// largest returns the top stories of some documents, and how many there are in all. Of two of one size, the later is first.
func largest(ledger *Ledger, documents *counts.Documents, top int) (ids []uint64, total int) {
	all := make([]uint64, 0, documents.Len())
	for ref := range documents.All() {
		if id := ledger.Of(ref); id != 0 {
			all = append(all, id)
		}
	}
	slices.Sort(all)
	best := topk.New(top, func(a, b int) int { return b - a })
	for start, end := 0, 0; start < len(all); start, total = end, total+1 {
		for end < len(all) && all[end] == all[start] {
			end++
		}
		best.Add(start, float64(end-start))
	}
	for _, entry := range best.Best() {
		ids = append(ids, all[entry.Item])
	}
	return ids, total
}

package head

import (
	"cmp"
	"math"
	"runtime"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// vocabulary is the aggregator's changing term table.
type vocabulary struct {
	ids   counts.HashIndex
	names []counts.Name
	sums  []counts.Sums
	votes []vote
	free  []uint32

	changedSums, changedNames idSet
	parts                     []*counts.TermPart
}

// vote is a running majority vote on how to show a term.
type vote struct {
	// leader is a hash of the display form, which spares reading the form itself.
	leader uint32
	// lead is how far it is ahead of its rivals.
	lead uint32
}

// ballot hashes a display form, which is empty if it is the term itself.
func ballot(display string) uint32 {
	const prime = 16777619
	hash := uint32(len(display))
	for _, b := range []byte(display) {
		hash = (hash ^ uint32(b)) * prime
	}
	return hash
}

// idSet is a set of term ids that costs its own size to list and to clear.
type idSet struct {
	holds []bool
	list  []uint32
}

func (s *idSet) add(id uint32) {
	if !s.holds[id] {
		s.holds[id] = true
		s.list = append(s.list, id)
	}
}

// take empties the set, and returns its ids in order.
func (s *idSet) take() []uint32 {
	const sparse = 64
	ids := s.list
	if len(ids)*sparse < len(s.holds) {
		slices.Sort(ids)
	} else {
		ids = ids[:0]
		for id, held := range s.holds {
			if held {
				ids = append(ids, uint32(id))
			}
		}
	}
	for _, id := range ids {
		s.holds[id] = false
	}
	s.list = nil
	return ids
}

func loadVocabulary(parts []*counts.TermPart, slots int) (*vocabulary, error) {
	v := &vocabulary{
		ids: counts.NewHashIndex(slots), names: make([]counts.Name, slots), sums: make([]counts.Sums, slots), votes: make([]vote, slots), parts: parts,
	}
	for _, part := range parts {
		if err := part.Overlay(v.names, v.sums); err != nil {
			return nil, err
		}
	}
	v.changedSums.holds, v.changedNames.holds = make([]bool, slots), make([]bool, slots)
	for id, sums := range slices.Backward(v.sums) {
		// Votes are not stored. This lead keeps one new batch from renaming a common term.
		v.votes[id].lead = uint32(min(sums.Frequency/2, math.MaxInt32))
		if name := v.names[id]; name.Display != name.Term {
			v.votes[id].leader = ballot(name.Display)
		}
		if sums.Documents == 0 {
			v.free = append(v.free, uint32(id))
		} else {
			v.ids.Put(counts.Hash(v.names[id].Term), uint32(id))
		}
	}
	return v, nil
}

// resolveAll returns the ids of a batch's terms, giving one to each that is new, and
// marks their sums as changed. The next seal frees any that no document came to hold.
func (v *vocabulary) resolveAll(terms []batch.Term) []uint32 {
	ids := make([]uint32, len(terms))
	for from := 0; from < len(terms); from += fetchedTogether {
		some := terms[from:min(from+fetchedTogether, len(terms))]
		var hashes [fetchedTogether]uint32
		for i, term := range some {
			hashes[i] = counts.Hash(term.Term)
		}
		v.fetch(hashes[:len(some)])
		for i, term := range some {
			id := v.resolve(hashes[i], term.Term)
			v.changedSums.add(id)
			v.countVotes(id, term)
			ids[from+i] = id
		}
	}
	return ids
}

const fetchedTogether = 128

// fetch reads what these terms will probably need into the processor's cache.
// No branch waits for a read, so they overlap instead of each waiting for memory.
func (v *vocabulary) fetch(hashes []uint32) {
	if len(v.names) == 0 {
		return
	}
	var ids [fetchedTogether]uint32
	for i, hash := range hashes {
		ids[i] = v.ids.Likeliest(hash)
	}
	var sum uint32
	for _, id := range ids[:len(hashes)] {
		sum += v.votes[id].lead + v.sums[id].Documents + uint32(len(v.names[id].Term))
	}
	for _, id := range ids[:len(hashes)] {
		if term := v.names[id].Term; term != "" {
			sum += uint32(term[0])
		}
	}
	runtime.KeepAlive(sum) // Or the compiler would drop the reads.
}

func (v *vocabulary) resolve(hash uint32, term string) uint32 {
	id, known := v.ids.Find(hash, func(id uint32) bool { return v.names[id].Term == term })
	if !known {
		id = v.allocate()
		v.names[id].Term = strings.Clone(term)
		v.ids.Put(hash, id)
	}
	return id
}

func (v *vocabulary) countVotes(id uint32, term batch.Term) {
	known := v.votes[id] != vote{} || v.names[id].Display != ""
	switch running, cast := &v.votes[id], ballot(term.Display); {
	case known && cast == running.leader:
		running.lead = min(running.lead+term.Votes, math.MaxInt32)
	case known && term.Votes <= running.lead:
		running.lead -= term.Votes
	default:
		*running = vote{cast, term.Votes - running.lead}
		v.names[id].Display = cmp.Or(strings.Clone(term.Display), v.names[id].Term)
		v.changedNames.add(id)
	}
}

// add counts a document of this many tokens. Its terms must have been resolved since the last seal.
func (v *vocabulary) add(postings []bag.Posting, tokens uint64) {
	length := counts.LengthOf(tokens)
	for _, p := range postings {
		v.sums[p.Term].Add(uint64(p.Count), length)
	}
}

// subtract undoes add.
func (v *vocabulary) subtract(postings []bag.Posting, tokens uint64) {
	length := counts.LengthOf(tokens)
	for _, p := range postings {
		v.sums[p.Term].Remove(uint64(p.Count), length)
		v.changedSums.add(p.Term)
	}
}

func (v *vocabulary) allocate() uint32 {
	if last := len(v.free) - 1; last >= 0 {
		id := v.free[last]
		v.free = v.free[:last]
		return id
	}
	v.names, v.sums, v.votes = appendDoubling(v.names, counts.Name{}), appendDoubling(v.sums, counts.Sums{}), append(v.votes, vote{})
	v.changedSums.holds, v.changedNames.holds = append(v.changedSums.holds, false), append(v.changedNames.holds, false)
	return uint32(len(v.names) - 1)
}

// appendDoubling copies a long slice twice in all as it grows, where append copies it five times.
func appendDoubling[T any](items []T, item T) []T {
	if len(items) == cap(items) {
		items = slices.Grow(items, len(items)+1)
	}
	return append(items, item)
}

// freeDead frees the ids of terms that no document holds. It runs only when
// sealing, so that between two seals an id means one term.
func (v *vocabulary) freeDead() {
	for _, id := range v.changedSums.list {
		if v.sums[id].Documents == 0 {
			v.ids.Remove(counts.Hash(v.names[id].Term), id)
			v.names[id], v.votes[id] = counts.Name{}, vote{}
			v.free = append(v.free, id)
		}
	}
}

// seal adds a part with the changed rows to the chain.
func (v *vocabulary) seal() {
	if len(v.changedSums.list)+len(v.changedNames.list) == 0 {
		return
	}
	v.freeDead()
	partRows := make([]int, len(v.parts))
	for i, part := range v.parts {
		partRows[i] = len(part.SummedIDs())
	}
	kept := termPartsToKeep(partRows, len(v.changedSums.list), v.ids.Len())
	for _, part := range v.parts[kept:] {
		for _, id := range part.SummedIDs() {
			v.changedSums.add(id)
		}
		for _, id := range part.NamedIDs() {
			v.changedNames.add(id)
		}
	}
	isDead := func(id uint32) bool { return v.sums[id].Documents == 0 }
	named, summed := slices.DeleteFunc(v.changedNames.take(), isDead), v.changedSums.take()
	// A dead term needs a row only to overrule an earlier part.
	if kept == 0 {
		summed = slices.DeleteFunc(summed, isDead)
	}
	v.parts = append(v.parts[:kept:kept], counts.NewTermParts(v.names, v.sums, named, summed)...)
}

// termPartsToKeep returns how much of a chain of term parts with these numbers of rows stays, when
// the next part has changed rows of its own and absorbs the rest.
//
// Small parts merge with others of about their size. Large ones wait until most of the chain is
// overruled and all is rewritten, so that a changed row costs the same in any size of vocabulary.
func termPartsToKeep(partRows []int, changed, liveTerms int) int {
	const (
		settledRows = 150_000
		// mergeRun is the least number of small parts that is worth merging.
		mergeRun       = 8
		rowsPerLiveRow = 4
	)
	total, settled := 0, 0
	for i, rows := range partRows {
		if total += rows; rows >= settledRows {
			settled = i + 1
		}
	}
	// In a small window, more terms may come and go between two seals than the whole table holds.
	if total > rowsPerLiveRow*liveTerms || changed > liveTerms {
		return 0
	}
	kept := len(partRows)
	if kept-settled < mergeRun && changed < settledRows {
		return kept
	}
	for ; kept > settled && partRows[kept-1] <= 2*changed; kept-- {
		changed += partRows[kept-1]
	}
	return kept
}

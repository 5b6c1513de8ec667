package stats

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/text/batch"
)

// vocabulary is the aggregator's changing term table.
type vocabulary struct {
	ids   termIndex
	names []Name
	sums  []Sums
	votes []vote
	free  []uint32
	// fetched is never read. It keeps the compiler from dropping the reads of fetch.
	fetched uint32

	changedSums, changedNames idSet
	parts                     []*TermPart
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

func loadVocabulary(parts []*TermPart, slots int) (*vocabulary, error) {
	terms, err := new(Terms).With(parts, slots)
	if err != nil {
		return nil, err
	}
	v := &vocabulary{ids: indexTerms(terms.Names, terms.Sums), names: terms.Names, sums: terms.Sums, votes: make([]vote, slots), parts: parts}
	v.changedSums.holds, v.changedNames.holds = make([]bool, slots), make([]bool, slots)
	for id, sums := range slices.Backward(v.sums) {
		// Votes are not stored. This lead keeps one new batch from renaming a common term.
		v.votes[id].lead = uint32(min(sums.Frequency/2, math.MaxInt32))
		if name := v.names[id]; name.Display != name.Term {
			v.votes[id].leader = ballot(name.Display)
		}
		if sums.Documents == 0 {
			v.free = append(v.free, uint32(id))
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
			hashes[i] = hashTerm(term.Term)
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
		ids[i] = v.ids.first(hash).id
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
	v.fetched = sum
}

func (v *vocabulary) resolve(hash uint32, term string) uint32 {
	id, known := v.ids.get(hash, term, v.names)
	if !known {
		id = v.allocate()
		v.names[id].Term = strings.Clone(term)
		v.ids.put(hash, id)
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

func (v *vocabulary) allocate() uint32 {
	if last := len(v.free) - 1; last >= 0 {
		id := v.free[last]
		v.free = v.free[:last]
		return id
	}
	v.names, v.sums, v.votes = appendDoubling(v.names, Name{}), appendDoubling(v.sums, Sums{}), append(v.votes, vote{})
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
			v.ids.remove(hashTerm(v.names[id].Term), id)
			v.names[id], v.votes[id] = Name{}, vote{}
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
		partRows[i] = len(part.summedIDs())
	}
	kept := termPartsToKeep(partRows, len(v.changedSums.list), v.ids.used)
	for _, part := range v.parts[kept:] {
		for _, id := range part.summedIDs() {
			v.changedSums.add(id)
		}
		for _, id := range part.namedIDs() {
			v.changedNames.add(id)
		}
	}
	isDead := func(id uint32) bool { return v.sums[id].Documents == 0 }
	named, summed := slices.DeleteFunc(v.changedNames.take(), isDead), v.changedSums.take()
	// A dead term needs a row only to overrule an earlier part.
	if kept == 0 {
		summed = slices.DeleteFunc(summed, isDead)
	}
	v.parts = v.parts[:kept:kept]
	v.appendParts(named, summed)
}

// appendParts writes these ids' rows. Either list may be the longer, since a part's two tables can cover different ids.
// Parts of a bounded size fit in memory that the heap has already.
func (v *vocabulary) appendParts(named, summed []uint32) {
	const mostRows = 1 << 18
	var (
		names []nameRow
		sums  []sumsRow
	)
	for from := 0; from == 0 || from < max(len(named), len(summed)); from += mostRows {
		piece := func(ids []uint32) []uint32 { return ids[min(from, len(ids)):min(from+mostRows, len(ids))] }
		names, sums = slices.Grow(names[:0], len(piece(named))), slices.Grow(sums[:0], len(piece(summed)))
		for _, id := range piece(named) {
			names = append(names, nameRow{id, v.names[id]})
		}
		for _, id := range piece(summed) {
			sums = append(sums, sumsRow{id, v.sums[id]})
		}
		part := &TermPart{names: nameTable.Record(names), sums: sumsTable.Record(sums)}
		part.lendNames(v.names)
		v.parts = append(v.parts, part)
	}
}

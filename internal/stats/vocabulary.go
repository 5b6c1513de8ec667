package stats

import (
	"math"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/batch"
)

// vocabulary is the aggregator's changing term table.
type vocabulary struct {
	ids   map[string]uint32
	names []Name
	sums  []Sums
	// lead is how far each display form is ahead of its rivals in a running majority vote.
	lead []uint32
	free []uint32

	changedSums, changedNames idSet
	parts                     []*TermPart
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
	ids := s.list
	for _, id := range ids {
		s.holds[id] = false
	}
	s.list = nil
	slices.Sort(ids)
	return ids
}

func loadVocabulary(parts []*TermPart, slots int) (*vocabulary, error) {
	terms, err := new(Terms).With(parts, slots)
	if err != nil {
		return nil, err
	}
	v := &vocabulary{ids: terms.liveIDs(), names: terms.Names, sums: terms.Sums, lead: make([]uint32, slots), parts: parts}
	v.changedSums.holds, v.changedNames.holds = make([]bool, slots), make([]bool, slots)
	for id, sums := range slices.Backward(v.sums) {
		// Votes are not stored. This lead keeps one new batch from renaming a common term.
		v.lead[id] = uint32(min(sums.Frequency/2, math.MaxInt32))
		if sums.Documents == 0 {
			v.free = append(v.free, uint32(id))
		}
	}
	return v, nil
}

// resolve returns the id of a batch's term, giving it one if it is new, and counts its votes.
func (v *vocabulary) resolve(term batch.Term) uint32 {
	id, known := v.ids[term.Term]
	if !known {
		id = v.allocate()
		v.names[id].Term = strings.Clone(term.Term)
		v.ids[v.names[id].Term] = id
		v.changedSums.add(id)
	}
	switch name := &v.names[id]; {
	case known && term.Display == name.Display:
		v.lead[id] = min(v.lead[id]+term.Votes, math.MaxInt32)
	case known && term.Votes <= v.lead[id]:
		v.lead[id] -= term.Votes
	default:
		v.lead[id] = term.Votes - v.lead[id]
		if name.Display = name.Term; term.Display != name.Term {
			name.Display = strings.Clone(term.Display)
		}
		v.changedNames.add(id)
	}
	return id
}

func (v *vocabulary) allocate() uint32 {
	if last := len(v.free) - 1; last >= 0 {
		id := v.free[last]
		v.free = v.free[:last]
		return id
	}
	v.names, v.sums, v.lead = append(v.names, Name{}), append(v.sums, Sums{}), append(v.lead, 0)
	v.changedSums.holds, v.changedNames.holds = append(v.changedSums.holds, false), append(v.changedNames.holds, false)
	return uint32(len(v.names) - 1)
}

// freeDead frees the ids of terms that no document holds. It runs only when
// sealing, so that between two seals an id means one term.
func (v *vocabulary) freeDead() {
	for _, id := range v.changedSums.list {
		if v.sums[id].Documents == 0 {
			delete(v.ids, v.names[id].Term)
			v.names[id], v.lead[id] = Name{}, 0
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
	kept := v.partsToKeep()
	for _, part := range v.parts[kept:] {
		for _, id := range part.summedIDs() {
			v.changedSums.add(id)
		}
		for _, id := range part.namedIDs() {
			v.changedNames.add(id)
		}
	}
	names, sums := make([]nameRow, 0, len(v.changedNames.list)), make([]sumsRow, 0, len(v.changedSums.list))
	for _, id := range v.changedNames.take() {
		if v.sums[id].Documents > 0 {
			names = append(names, nameRow{id, v.names[id]})
		}
	}
	for _, id := range v.changedSums.take() {
		// A dead term needs a row only to overrule an earlier part.
		if v.sums[id].Documents > 0 || kept > 0 {
			sums = append(sums, sumsRow{id, v.sums[id]})
		}
	}
	v.parts = append(v.parts[:kept:kept], &TermPart{names: nameTable.Record(names), sums: sumsTable.Record(sums)})
}

// partsToKeep returns how much of the chain stays; the new part absorbs the rest.
// Absorbing only parts of about its own size keeps the chain short while a row
// is rewritten a logarithmic number of times.
func (v *vocabulary) partsToKeep() int {
	const (
		shortChain     = 8
		rowsPerLiveRow = 4
	)
	rows := 0
	for _, part := range v.parts {
		rows += len(part.summedIDs())
	}
	if rows > rowsPerLiveRow*len(v.ids) {
		return 0
	}
	kept := len(v.parts)
	if kept < shortChain {
		return kept
	}
	for absorbed := len(v.changedSums.list); kept > 0 && len(v.parts[kept-1].summedIDs()) <= 2*absorbed; {
		kept--
		absorbed += len(v.parts[kept].summedIDs())
	}
	return kept
}

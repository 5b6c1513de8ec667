package counts

import (
	"hash/maphash"
	"math/bits"
)

// TermIndex finds the id of a term, by open addressing. Unlike a map, it lets a caller
// fetch the memory of many lookups at once. The terms' text stays in the table of names.
type TermIndex struct {
	slots []termSlot
	used  int
}

// termSlot's hash is zero only if it is empty.
type termSlot struct{ hash, id uint32 }

// termSeed differs in every process, so that no text can be written to collide.
var termSeed = maphash.MakeSeed()

// HashTerm returns the hash by which a [TermIndex] knows a term.
func HashTerm(term string) uint32 { return uint32(maphash.String(termSeed, term)) | 1<<31 }

// IndexTerms returns the index of the terms that some document holds.
func IndexTerms(names []Name, sums []Sums) TermIndex {
	index := TermIndex{slots: make([]termSlot, 1<<bits.Len(uint(len(names)*3/2+8)))}
	for id, name := range names {
		if sums[id].Documents > 0 {
			index.Put(HashTerm(name.Term), uint32(id))
		}
	}
	return index
}

func (x *TermIndex) mask() uint32 { return uint32(len(x.slots) - 1) }

// first returns where a search for the hash begins.
func (x *TermIndex) first(hash uint32) termSlot { return x.slots[hash&x.mask()] }

// Len returns the number of terms.
func (x *TermIndex) Len() int { return x.used }

// Likeliest returns the id that a term with this hash probably has, without comparing any text.
func (x *TermIndex) Likeliest(hash uint32) uint32 { return x.first(hash).id }

// Get returns a term's id. names is the table that the ids point into.
func (x *TermIndex) Get(hash uint32, term string, names []Name) (id uint32, found bool) {
	for at := hash; ; at++ {
		slot := x.first(at)
		if slot.hash == 0 || slot.hash == hash && names[slot.id].Term == term {
			return slot.id, slot.hash != 0
		}
	}
}

// Put adds a term that the index lacks.
func (x *TermIndex) Put(hash, id uint32) {
	if x.used++; x.used > len(x.slots)/3*2 {
		old := x.slots
		x.slots = make([]termSlot, 2*len(old))
		for _, slot := range old {
			if slot.hash != 0 {
				x.place(slot)
			}
		}
	}
	x.place(termSlot{hash, id})
}

func (x *TermIndex) place(slot termSlot) {
	at := slot.hash
	for x.first(at).hash != 0 {
		at++
	}
	x.slots[at&x.mask()] = slot
}

// Remove drops a term if the index has it, and moves up those whose search would end at the hole.
func (x *TermIndex) Remove(hash, id uint32) {
	hole := hash
	for ; x.first(hole) != (termSlot{hash, id}); hole++ {
		if x.first(hole).hash == 0 {
			return
		}
	}
	for at := hole + 1; x.first(at).hash != 0; at++ {
		if slot := x.first(at); (at-slot.hash)&x.mask() >= at-hole {
			x.slots[hole&x.mask()], hole = slot, at
		}
	}
	x.slots[hole&x.mask()] = termSlot{}
	x.used--
}

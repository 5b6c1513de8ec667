package counts

import (
	"hash/maphash"
	"math/bits"
)

// HashIndex finds the id of a string, by open addressing. Unlike a map it holds no text, which stays with
// its caller, and it lets that fetch the memory of many lookups at once.
type HashIndex struct {
	slots []hashSlot
	used  int
}

// hashSlot's hash is zero only if it is empty.
type hashSlot struct{ hash, id uint32 }

// hashSeed differs in every process, so that no text can be written to collide.
var hashSeed = maphash.MakeSeed()

// Hash returns the hash by which a [HashIndex] knows a string.
func Hash(text string) uint32 { return uint32(maphash.String(hashSeed, text)) | 1<<31 }

// NewHashIndex returns an empty index with room for this many strings. It grows if it must.
func NewHashIndex(room int) HashIndex {
	return HashIndex{slots: make([]hashSlot, 1<<bits.Len(uint(room*3/2+8)))}
}

func (x *HashIndex) mask() uint32 { return uint32(len(x.slots) - 1) }

// first returns where a search for the hash begins.
func (x *HashIndex) first(hash uint32) hashSlot { return x.slots[hash&x.mask()] }

// Len returns the number of ids.
func (x *HashIndex) Len() int { return x.used }

// Likeliest returns the id that a string with this hash probably has, without comparing any text.
func (x *HashIndex) Likeliest(hash uint32) uint32 { return x.first(hash).id }

// Find returns the first id under this hash that matches.
func (x *HashIndex) Find(hash uint32, matches func(id uint32) bool) (id uint32, found bool) {
	for at := hash; ; at++ {
		slot := x.first(at)
		if slot.hash == 0 || slot.hash == hash && matches(slot.id) {
			return slot.id, slot.hash != 0
		}
	}
}

// Put adds an id.
func (x *HashIndex) Put(hash, id uint32) {
	if x.used++; x.used > len(x.slots)/3*2 {
		old := x.slots
		x.slots = make([]hashSlot, 2*len(old))
		for _, slot := range old {
			if slot.hash != 0 {
				x.place(slot)
			}
		}
	}
	x.place(hashSlot{hash, id})
}

func (x *HashIndex) place(slot hashSlot) {
	at := slot.hash
	for x.first(at).hash != 0 {
		at++
	}
	x.slots[at&x.mask()] = slot
}

// Remove drops an id if the index has it, and moves up those whose search would end at the hole.
func (x *HashIndex) Remove(hash, id uint32) {
	hole := hash
	for ; x.first(hole) != (hashSlot{hash, id}); hole++ {
		if x.first(hole).hash == 0 {
			return
		}
	}
	for at := hole + 1; x.first(at).hash != 0; at++ {
		if slot := x.first(at); (at-slot.hash)&x.mask() >= at-hole {
			x.slots[hole&x.mask()], hole = slot, at
		}
	}
	x.slots[hole&x.mask()] = hashSlot{}
	x.used--
}

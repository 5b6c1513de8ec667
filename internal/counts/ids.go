package counts

import (
	"math/bits"
	"slices"
)

// WithID returns the live document with this id.
func (d *Documents) WithID(id string) (Ref, bool) {
	hash := Hash(id)
	for _, part := range slices.Backward(d.parts) {
		slots := part.Segment.idSlots()
		mask := uint32(len(slots) - 1)
		for at := hash; slots[at&mask] != 0; at++ {
			if ref := (Ref{part.Segment, int(slots[at&mask] - 1)}); ref.Segment.ids.Value(ref.Index) == id && part.Live(ref.Index) {
				return ref, true
			}
		}
	}
	return Ref{}, false
}

// idSlots returns a hash table of the segment's ids, which is made at its first use.
// A slot holds one more than a row's index, or 0 if it is empty.
func (s *Segment) idSlots() []uint32 {
	s.indexed.Do(func() {
		s.slots = make([]uint32, 1<<bits.Len(uint(s.Len()*3/2)))
		mask := uint32(len(s.slots) - 1)
		for i := range s.Len() {
			at := Hash(s.ids.Value(i))
			for s.slots[at&mask] != 0 {
				at++
			}
			s.slots[at&mask] = uint32(i + 1)
		}
	})
	return s.slots
}

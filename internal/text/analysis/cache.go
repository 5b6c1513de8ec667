package analysis

import (
	"encoding/binary"
	"hash/maphash"
	"math"
	"math/bits"
	"math/rand/v2"
	"strings"
)

// Seeds differ in every process, so that no text can be written to collide.
// Ids follow the order of first sight, and do not depend on them.
var (
	longSeed        = maphash.MakeSeed()
	lowSeed, hiSeed = rand.Uint64(), rand.Uint64()
)

const (
	initialSlots = 64 // a power of two

	// Stand-ins for the term of a form that gives no token.
	termStopped   = math.MaxUint32
	termOversized = math.MaxUint32 - 1
	// termCapitals stands for a stop word in capitals, which gives a token unless its line is all capitals.
	termCapitals = math.MaxUint32 - 2

	maxInlineBytes = 15
	longKeyMarker  = 0xff << 56
)

// formKey holds a form of up to maxInlineBytes itself, padded with zeros and
// with its length in the last byte. For a longer form it holds a hash and
// longKeyMarker. So hi is zero only in an empty slot.
type formKey struct{ low, hi uint64 }

// inlineMasks[n] keeps the first n bytes of a key.
var inlineMasks = func() (masks [maxInlineBytes + 1]formKey) {
	for n := range masks {
		masks[n] = formKey{1<<(8*min(n, 8)) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

// inlineKey returns the key of the first n of sixteen little-endian bytes.
func inlineKey(low, hi uint64, n int) formKey {
	mask := &inlineMasks[n&maxInlineBytes]
	return formKey{low & mask.low, hi&mask.hi | uint64(n)<<56}
}

func keyOf(form []byte) formKey {
	if len(form) > maxInlineBytes {
		return formKey{maphash.Bytes(longSeed, form), longKeyMarker}
	}
	var padded [16]byte
	copy(padded[:], form)
	return inlineKey(binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:]), len(form))
}

// inline returns the form that the key holds itself, in buffer.
func (k formKey) inline(buffer *[maxInlineBytes + 1]byte) []byte {
	binary.LittleEndian.PutUint64(buffer[:], k.low)
	binary.LittleEndian.PutUint64(buffer[8:], k.hi)
	return buffer[:buffer[maxInlineBytes]]
}

func (k formKey) hash() uint64 {
	// One folded product clusters keys that differ in few bits; the second
	// multiplication spreads them.
	hi, low := bits.Mul64(k.low^lowSeed, k.hi^hiSeed)
	return (hi ^ low) * 0x9e3779b97f4a7c15 >> 32
}

// entry is what the cache knows of a form.
type entry struct{ term, form uint32 }

type formSlot struct {
	key formKey
	entry
}

const formSlotBytes = 24

// formCache maps forms to entries by open addressing. A short form is found
// without leaving its slot, and no slot holds a pointer for the collector.
type formCache struct {
	slots []formSlot
	list  stringList
	// fetched is never read. It keeps the compiler from dropping the reads of fetch.
	fetched uint64
}

func newFormCache() formCache {
	return formCache{slots: make([]formSlot, initialSlots)}
}

func (c *formCache) get(key formKey, form []byte) (entry, bool) {
	mask := uint64(len(c.slots) - 1)
	for i := key.hash(); ; i++ {
		slot := &c.slots[i&mask]
		if slot.key == key && (key.hi != longKeyMarker || c.list.at(slot.form) == string(form)) {
			return slot.entry, true
		}
		if slot.key.hi == 0 {
			return entry{}, false
		}
	}
}

// fetch reads the words' slots into the processor's cache. No branch waits for one, so the reads overlap.
func (c *formCache) fetch(words []plainWord) {
	slots, sum := c.slots, uint64(0)
	mask := uint32(len(slots) - 1)
	for i := range words {
		slot := &slots[words[i].hash&mask]
		sum += slot.key.low + uint64(slot.form)
	}
	c.fetched = sum
}

// put adds the entry of a form that has just joined the list.
func (c *formCache) put(key formKey, e entry) {
	if crowded(c.list.len(), len(c.slots)) {
		c.grow()
	}
	c.place(formSlot{key, e})
}

// grow doubles the table. It places the earliest forms first: they tend to be the
// commonest, and so get the slots that a look-up tries first.
func (c *formCache) grow() {
	old, early := c.slots, uint32(c.list.len()/4)
	c.slots = make([]formSlot, 2*len(old))
	for _, first := range []bool{true, false} {
		for _, slot := range old {
			if slot.key.hi != 0 && slot.form < early == first {
				c.place(slot)
			}
		}
	}
}

func (c *formCache) place(slot formSlot) {
	mask := uint64(len(c.slots) - 1)
	i := slot.key.hash()
	for c.slots[i&mask].key.hi != 0 {
		i++
	}
	c.slots[i&mask] = slot
}

func (c *formCache) bytes() int {
	return formSlotBytes*len(c.slots) + c.list.bytes()
}

func crowded(used, slots int) bool {
	return used > slots/4*3
}

// termSet numbers distinct terms. It is consulted once for each new form.
type termSet struct {
	slots []termSlot
	list  stringList
}

// termSlot keeps a term's hash, which is zero only in an empty slot.
type termSlot struct{ hash, id uint32 }

const termSlotBytes = 8

func newTermSet() termSet {
	return termSet{slots: make([]termSlot, initialSlots)}
}

func (s *termSet) intern(term string) uint32 {
	if crowded(s.list.len(), len(s.slots)) {
		s.grow()
	}
	hash := uint32(maphash.String(longSeed, term)) | 1<<31
	mask := uint32(len(s.slots) - 1)
	for i := hash; ; i++ {
		slot := &s.slots[i&mask]
		if slot.hash == 0 {
			*slot = termSlot{hash, s.list.addString(term)}
			return slot.id
		}
		if slot.hash == hash && s.list.at(slot.id) == term {
			return slot.id
		}
	}
}

func (s *termSet) grow() {
	old := s.slots
	s.slots = make([]termSlot, 2*len(old))
	mask := uint32(len(s.slots) - 1)
	for _, slot := range old {
		if slot.hash == 0 {
			continue
		}
		i := slot.hash
		for s.slots[i&mask].hash != 0 {
			i++
		}
		s.slots[i&mask] = slot
	}
}

func (s *termSet) bytes() int {
	return termSlotBytes*len(s.slots) + s.list.bytes()
}

// stringList stores strings end to end, and hands them out without copying.
type stringList struct {
	text strings.Builder
	ends []uint32
}

func (l *stringList) add(s []byte) uint32 {
	l.text.Grow(len(s)) // doubles, where Write would grow by a quarter
	l.text.Write(s)
	return l.finish()
}

func (l *stringList) addString(s string) uint32 {
	l.text.Grow(len(s))
	l.text.WriteString(s)
	return l.finish()
}

func (l *stringList) finish() uint32 {
	l.ends = append(l.ends, uint32(l.text.Len()))
	return uint32(len(l.ends) - 1)
}

func (l *stringList) at(id uint32) string {
	var start uint32
	if id > 0 {
		start = l.ends[id-1]
	}
	return l.text.String()[start:l.ends[id]]
}

func (l *stringList) len() int {
	return len(l.ends)
}

func (l *stringList) bytes() int {
	return l.text.Cap() + 4*cap(l.ends)
}

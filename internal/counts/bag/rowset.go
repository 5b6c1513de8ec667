package bag

import (
	"iter"
	"math/bits"
)

// RowSet has a bit for each row of a segment, by its index. Nil is the empty set.
type RowSet []uint64

// Add puts a row into the set.
func (s RowSet) Add(index int) { s[index/64] |= 1 << (index % 64) }

// Remove takes a row out, which is allowed during [RowSet.All].
func (s RowSet) Remove(index int) { s[index/64] &^= 1 << (index % 64) }

// Has reports whether a row is in the set.
func (s RowSet) Has(index int) bool { return s != nil && s[index/64]&(1<<(index%64)) != 0 }

// Keep leaves the rows that another set of the segment has too.
func (s RowSet) Keep(other RowSet) {
	for i := range s {
		s[i] &= other[i]
	}
}

// Drop takes out the rows of another set of the segment.
func (s RowSet) Drop(other RowSet) {
	for i := range other {
		s[i] &^= other[i]
	}
}

// Len returns the number of rows in the set.
func (s RowSet) Len() (rows int) {
	for _, word := range s {
		rows += bits.OnesCount64(word)
	}
	return rows
}

// All yields the rows' indexes in order.
func (s RowSet) All() iter.Seq[int] {
	return func(yield func(int) bool) {
		for i, word := range s {
			for ; word != 0; word &= word - 1 {
				if !yield(i*64 + bits.TrailingZeros64(word)) {
					return
				}
			}
		}
	}
}

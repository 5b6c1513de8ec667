package bag

import (
	"cmp"
	"iter"
	"slices"
)

// List is an inverted list: the rows that hold a term, in order, with its count in each. A posting takes about two bytes.
type List []uint16

// A word of a list is 16·(the gap from the last row) + the count. Two values of the count are marks. They
// are rare, so that reading a list seldom takes a branch that cannot be predicted.
const (
	countBits, gapBits = 4, 12
	// farther marks a word that is no posting, and adds its gap times 2^gapBits to the next one's.
	farther = 0
	// largeCount marks a posting whose count is in the next two words, the low one first.
	largeCount = 1<<countBits - 1
)

func appendHolder(list List, gap, count uint32) List {
	const longest = 1<<gapBits - 1
	for ; gap > longest; gap -= min(gap>>gapBits, longest) << gapBits {
		list = append(list, uint16(min(gap>>gapBits, longest)<<countBits|farther))
	}
	if count < largeCount {
		return append(list, uint16(gap<<countBits|count))
	}
	return append(list, uint16(gap<<countBits|largeCount), uint16(count), uint16(count>>16))
}

// All yields each row with its count.
func (l List) All() iter.Seq2[uint32, uint32] {
	return func(yield func(row, count uint32) bool) {
		for at, row := 0, uint32(0); at < len(l); at++ {
			gap, count := uint32(l[at])>>countBits, uint32(l[at])&largeCount
			if count-1 >= largeCount-1 { // One test finds both marks.
				if count == farther {
					row += gap << gapBits
					continue
				}
				count, at = uint32(l[at+1])|uint32(l[at+2])<<16, at+2
			}
			if row += gap; !yield(row, count) {
				return
			}
		}
	}
}

// Merge returns the list that some terms would have if they were one, and the number of postings in it.
func Merge(lists []List) (merged List, holders int) {
	type holder struct{ row, count uint32 }
	var all []holder
	for _, list := range lists {
		for row, count := range list.All() {
			all = append(all, holder{row, count})
		}
	}
	slices.SortFunc(all, func(a, b holder) int { return cmp.Compare(a.row, b.row) })
	var lastRow, count uint32
	for i, h := range all {
		if count += h.count; i+1 == len(all) || all[i+1].row != h.row {
			merged, holders = appendHolder(merged, h.row-lastRow, count), holders+1
			lastRow, count = h.row, 0
		}
	}
	return merged, holders
}

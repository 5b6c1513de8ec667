package bag

import (
	"context"
	"slices"
)

// Index is the inverted index of some documents. It holds no corpus statistics, so
// that of a segment serves every snapshot that has the segment.
type Index struct {
	// Terms ascend, and the list of Terms[i] is Lists[Starts[i]:Starts[i+1]].
	Terms, Starts []uint32
	// Sizes holds the number of postings in each list.
	Sizes []uint32
	// Lists is in the form of [appendHolder]: about two bytes a posting.
	Lists []uint16
	// Lengths holds each document's number of tokens.
	Lengths []uint32
}

// A word of a list is 16·(the gap from the last row) + the count. Two values of the count are marks. They
// are rare, so that reading a list seldom takes a branch that cannot be predicted.
const (
	countBits, gapBits = 4, 12
	// farther marks a word that is no posting, and adds its gap times 2^gapBits to the next one's.
	farther = 0
	// largeCount marks a posting whose count is in the next two words, the low one first.
	largeCount = 1<<countBits - 1
)

func appendHolder(list []uint16, gap, count uint32) []uint16 {
	const longest = 1<<gapBits - 1
	for ; gap > longest; gap -= min(gap>>gapBits, longest) << gapBits {
		list = append(list, uint16(min(gap>>gapBits, longest)<<countBits|farther))
	}
	if count < largeCount {
		return append(list, uint16(gap<<countBits|count))
	}
	return append(list, uint16(gap<<countBits|largeCount), uint16(count), uint16(count>>16))
}

// NewIndex inverts documents. It reads them twice, first to size each list, so that it allocates nothing for each term.
func NewIndex(ctx context.Context, documents Documents) (*Index, error) {
	type list struct{ lastRow, end, size uint32 }
	var (
		lists    []list // by term id
		postings []Posting
		packed   []uint16
	)
	x := &Index{Lengths: make([]uint32, documents.Len())}
	pass := func(write bool) {
		for row := uint32(0); int(row) < len(x.Lengths) && ctx.Err() == nil; row++ {
			postings = documents.Postings(postings[:0], int(row))
			for _, p := range postings {
				if missing := int(p.Term) + 1 - len(lists); missing > 0 {
					lists = append(lists, make([]list, missing)...)
				}
				l := &lists[p.Term]
				packed = appendHolder(packed[:0], row-l.lastRow, p.Count)
				if write {
					copy(x.Lists[l.end:], packed)
					x.Lengths[row] += p.Count
				}
				l.lastRow, l.end, l.size = row, l.end+uint32(len(packed)), l.size+1
			}
		}
	}
	pass(false)
	var size uint32
	for term, l := range lists {
		if l.end > 0 {
			x.Terms, x.Starts, x.Sizes = append(x.Terms, uint32(term)), append(x.Starts, size), append(x.Sizes, l.size)
			lists[term], size = list{end: size}, size+l.end
		}
	}
	x.Starts, x.Lists = append(x.Starts, size), make([]uint16, size)
	pass(true)
	return x, ctx.Err()
}

// Len returns the number of documents.
func (x *Index) Len() int { return len(x.Lengths) }

// Holders returns the length of a term's list.
func (x *Index) Holders(term uint32) int {
	if i, found := slices.BinarySearch(x.Terms, term); found {
		return int(x.Sizes[i])
	}
	return 0
}

// List appends the term's list to dst, with rows in place of terms.
func (x *Index) List(dst []Posting, term uint32) []Posting {
	i, found := slices.BinarySearch(x.Terms, term)
	if !found {
		return dst
	}
	list, end := x.Lists[x.Starts[i]:x.Starts[i+1]], len(dst)
	dst = slices.Grow(dst, len(list))[:end+len(list)]
	for at, row := 0, uint32(0); at < len(list); at++ {
		gap, count := uint32(list[at]>>countBits), uint32(list[at]&largeCount)
		switch count {
		case farther:
			row += gap << gapBits
			continue
		case largeCount:
			count, at = uint32(list[at+1])|uint32(list[at+2])<<16, at+2
		}
		row += gap
		dst[end] = Posting{Term: row, Count: count}
		end++
	}
	return dst[:end]
}

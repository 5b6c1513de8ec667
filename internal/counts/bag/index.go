package bag

import (
	"context"
	"encoding/binary"
	"slices"
)

// Index is the inverted index of some documents. It holds no corpus statistics, so
// that of a segment serves every snapshot that has the segment.
type Index struct {
	// Terms ascend, and the list of Terms[i] is Lists[Starts[i]:Starts[i+1]].
	Terms, Starts []uint32
	// Sizes holds the number of postings in each list.
	Sizes []uint32
	// A list is in the form of [Pack], with the gap from the last row in
	// place of the term: about two bytes a posting.
	Lists []byte
	// Lengths holds each document's number of tokens.
	Lengths []uint32
}

// NewIndex inverts documents. It reads them twice, first to size each list, so that it allocates nothing for each term.
func NewIndex(ctx context.Context, documents Documents) (*Index, error) {
	type list struct{ lastRow, end, size uint32 }
	var (
		lists    []list // by term id
		postings []Posting
		packed   = make([]byte, 0, MaxPostingBytes)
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
				packed = Pack(packed[:0], []Posting{{Term: row - l.lastRow, Count: p.Count}})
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
	x.Starts, x.Lists = append(x.Starts, size), make([]byte, size)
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
	dst = slices.Grow(dst, len(list)/2)[:end+len(list)/2]
	// Unlike [Unpack], this bets on postings of two bytes, and so reads the next before it has decoded the last.
	for at, row := 0, uint32(0); at+2 <= len(list); end++ {
		word := uint32(list[at]) | uint32(list[at+1])<<8
		gap, size := Posting{Term: word >> 4, Count: 1 + word&3}, 2
		if word&15 == smallCounts && at+2 < len(list) && list[at+2] < 0x80 { // The next most common: a count in one more byte.
			gap.Count, size = uint32(list[at+2]), 3
		} else if word&15 >= smallCounts {
			if gap, size = unpackOne(list[at:]); size == 0 {
				break
			}
		}
		at, row = at+size, row+gap.Term
		dst[end] = Posting{Term: row, Count: gap.Count}
	}
	return dst[:end]
}

// unpackOne returns the first posting and its size, or a size of 0 if it is cut off.
func unpackOne(packed []byte) (p Posting, size int) {
	if size = 2 + int(packed[0]>>2&3); size > len(packed) {
		return Posting{}, 0
	}
	var word uint64
	for i, b := range packed[:size] {
		word |= uint64(b) << (8 * i)
	}
	if p = (Posting{Term: uint32(word >> 4), Count: uint32(1 + word&3)}); p.Count <= smallCounts {
		return p, size
	}
	count, countBytes := binary.Uvarint(packed[size:])
	if countBytes <= 0 {
		return Posting{}, 0
	}
	return Posting{Term: p.Term, Count: uint32(count)}, size + countBytes
}

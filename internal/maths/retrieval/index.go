package retrieval

import (
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Index is the inverted index of one segment. It holds no corpus statistics, so
// it serves every snapshot that has the segment.
type Index struct {
	// terms ascend, and terms[i]'s list is lists[starts[i]:starts[i+1]].
	terms  []uint32
	starts []int
	// A list is in the form of [bag.Pack], with the gap from the last row in
	// place of the term: about two bytes a posting.
	lists []byte
	// lengths holds each document's number of tokens.
	lengths []uint32
}

// NewIndex inverts a segment in one pass.
func NewIndex(ctx context.Context, documents bag.Documents) (*Index, error) {
	type growing struct {
		lastRow uint32
		packed  []byte
	}
	x := &Index{lengths: make([]uint32, documents.Len())}
	var (
		lists    []growing
		slots    []uint32 // for each term id, its place in lists plus 1
		postings []bag.Posting
	)
	for row := range uint32(documents.Len()) {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		postings = documents.Postings(postings[:0], int(row))
		for _, p := range postings {
			if missing := int(p.Term) + 1 - len(slots); missing > 0 {
				slots = append(slots, make([]uint32, missing)...)
			}
			if slots[p.Term] == 0 {
				lists, x.terms = append(lists, growing{}), append(x.terms, p.Term)
				slots[p.Term] = uint32(len(lists))
			}
			list := &lists[slots[p.Term]-1]
			list.packed = bag.Pack(list.packed, []bag.Posting{{Term: row - list.lastRow, Count: p.Count}})
			list.lastRow = row
			x.lengths[row] += p.Count
		}
	}
	size := 0
	for _, list := range lists {
		size += len(list.packed)
	}
	slices.Sort(x.terms)
	x.starts, x.lists = make([]int, len(x.terms)+1), make([]byte, 0, size)
	for i, term := range x.terms {
		x.lists = append(x.lists, lists[slots[term]-1].packed...)
		x.starts[i+1] = len(x.lists)
	}
	return x, nil
}

// Len returns the number of documents.
func (x *Index) Len() int { return len(x.lengths) }

// list appends the term's list to dst, with gaps between rows in place of terms.
func (x *Index) list(dst []bag.Posting, term uint32) []bag.Posting {
	i, found := slices.BinarySearch(x.terms, term)
	if !found {
		return dst
	}
	return bag.Unpack(dst, x.lists[x.starts[i]:x.starts[i+1]])
}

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
	Lists List
	// Lengths holds each document's number of tokens.
	Lengths []uint32
}

// NewIndex inverts documents. It reads them twice, first to size each list, so that it allocates nothing for each term.
func NewIndex(ctx context.Context, documents Documents) (*Index, error) {
	type list struct{ lastRow, end, size uint32 }
	var (
		lists    []list // by term id
		postings []Posting
		packed   List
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
	x.Starts, x.Lists = append(x.Starts, size), make(List, size)
	pass(true)
	return x, ctx.Err()
}

// Len returns the number of documents.
func (x *Index) Len() int { return len(x.Lengths) }

// List returns a term's list, and the number of postings in it.
func (x *Index) List(term uint32) (list List, holders int) {
	if i, found := slices.BinarySearch(x.Terms, term); found {
		return x.Lists[x.Starts[i]:x.Starts[i+1]], int(x.Sizes[i])
	}
	return nil, 0
}

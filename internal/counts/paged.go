package counts

import "slices"

// pageSize balances what a change copies, one page for each item at most, against the list of pages, which it copies whole.
const pageSize = 128

// paged is an immutable array whose versions share the pages in which they agree.
type paged[T any] []*[pageSize]T

func (p paged[T]) at(i uint32) T { return p[i/pageSize][i%pageSize] }

// pagesOf returns items as pages that use their memory.
func pagesOf[T any](items []T) paged[T] {
	pages := make(paged[T], 0, len(items)/pageSize+1)
	for page := range slices.Chunk(items, pageSize) {
		if len(page) < pageSize {
			page = append(page, make([]T, pageSize-len(page))...)
		}
		pages = append(pages, (*[pageSize]T)(page))
	}
	return pages
}

// draft is the next version of a paged array, while it is being written.
type draft[T any] struct{ pages, shared paged[T] }

// draft begins a version that has room for at least this many items.
func (p paged[T]) draft(length int) draft[T] {
	pages := make(paged[T], (length+pageSize-1)/pageSize)
	for i := copy(pages, p); i < len(pages); i++ {
		pages[i] = new([pageSize]T)
	}
	return draft[T]{pages, p}
}

func (d draft[T]) set(i uint32, item T) {
	at := int(i / pageSize)
	if at < len(d.shared) && d.pages[at] == d.shared[at] {
		d.pages[at] = new(*d.shared[at])
	}
	d.pages[at][i%pageSize] = item
}

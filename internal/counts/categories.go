package counts

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Categories is an immutable category × term table, sorted by label.
type Categories []bag.Category

// Find returns the category with this label.
func (c Categories) Find(label string) (*bag.Category, bool) {
	at, found := slices.BinarySearchFunc(c, label, func(category bag.Category, label string) int {
		return strings.Compare(category.Label, label)
	})
	if !found {
		return nil, false
	}
	return &c[at], true
}

// Labels returns the categories' labels, in order.
func (c Categories) Labels() []string {
	labels := make([]string, len(c))
	for i := range c {
		labels[i] = c[i].Label
	}
	return labels
}

// labelChange lists the documents that join and leave a category.
type labelChange struct{ added, removed []Ref }

// With returns the table after some documents are added and others removed. It
// costs their length and the size of their categories; other categories are shared.
// slots bounds the term ids.
func (c Categories) With(added, removed iter.Seq[Ref], slots int) Categories {
	changes := map[string]*labelChange{}
	var labels []string
	group := func(refs iter.Seq[Ref], list func(*labelChange) *[]Ref) {
		for ref := range refs {
			labels = ref.Labels(labels[:0])
			for _, label := range labels {
				if changes[label] == nil {
					changes[label] = new(labelChange)
				}
				*list(changes[label]) = append(*list(changes[label]), ref)
			}
		}
	}
	group(added, func(change *labelChange) *[]Ref { return &change.added })
	group(removed, func(change *labelChange) *[]Ref { return &change.removed })
	if len(changes) == 0 {
		return c
	}

	next := slices.DeleteFunc(slices.Clone(c), func(category bag.Category) bool { return changes[category.Label] != nil })
	delta := categoryDelta{cells: make(paged[deltaCell], slots/pageSize+1)}
	for label, change := range changes {
		old, found := c.Find(label)
		if !found {
			old = &bag.Category{Label: strings.Clone(label)}
		}
		if category := delta.apply(old, change); category.Documents > 0 {
			next = append(next, category)
		}
	}
	slices.SortFunc(next, func(a, b bag.Category) int { return cmp.Compare(a.Label, b.Label) })
	return next
}

// categoryDelta sums one category's change. A decrease is a wrapped-around
// increase, which also makes it right when an id has passed to another term.
type categoryDelta struct {
	// cells has only the pages that were touched.
	cells    paged[deltaCell]
	touched  []uint32
	postings []bag.Posting
}

type deltaCell struct {
	count, share uint64
	touched      bool
}

func (d *categoryDelta) cell(term uint32) *deltaCell {
	page := &d.cells[term/pageSize]
	if *page == nil {
		*page = new([pageSize]deltaCell)
	}
	return &(*page)[term%pageSize]
}

func (d *categoryDelta) add(refs []Ref, sign int64) (tokens uint64) {
	for _, ref := range refs {
		length := ref.Tokens()
		tokens += length
		d.postings = ref.Postings(d.postings[:0])
		for _, p := range d.postings {
			cell := d.cell(p.Term)
			if !cell.touched {
				cell.touched = true
				d.touched = append(d.touched, p.Term)
			}
			cell.count += uint64(sign) * uint64(p.Count)
			cell.share += uint64(sign) * (bag.ShareUnit * uint64(p.Count) / length)
		}
	}
	return tokens
}

func (d *categoryDelta) apply(old *bag.Category, change *labelChange) bag.Category {
	next := bag.Category{
		Label:     old.Label,
		AllShares: old.AllShares,
		Documents: old.Documents + len(change.added) - len(change.removed),
		Tokens:    old.Tokens + d.add(change.added, +1) - d.add(change.removed, -1),
	}
	slices.Sort(d.touched)
	size := len(old.Terms) + len(d.touched)
	next.Terms, next.Counts, next.Shares = make([]uint32, 0, size), make([]uint64, 0, size), make([]uint64, 0, size)
	at := 0
	keepUntil := func(end int) {
		next.Terms = append(next.Terms, old.Terms[at:end]...)
		next.Counts = append(next.Counts, old.Counts[at:end]...)
		next.Shares = append(next.Shares, old.Shares[at:end]...)
		at = end
	}
	for _, term := range d.touched {
		skipped, held := slices.BinarySearch(old.Terms[at:], term)
		keepUntil(at + skipped)
		cell := *d.cell(term)
		if next.AllShares += cell.share; held {
			cell.count, cell.share = cell.count+old.Counts[at], cell.share+old.Shares[at]
			at++
		}
		if cell.count != 0 {
			next.Terms, next.Counts, next.Shares = append(next.Terms, term), append(next.Counts, cell.count), append(next.Shares, cell.share)
		}
		*d.cell(term) = deltaCell{}
	}
	keepUntil(len(old.Terms))
	d.touched = d.touched[:0]
	return next
}

package counts

import (
	"iter"
	"sync"
	"sync/atomic"
)

// Terms is an immutable term table, indexed by term id. An id whose Sums.Documents is 0 is free, and may name another
// term in a later snapshot. Tables share the pages in which they agree, so following a commit costs what that changed.
type Terms struct {
	names paged[Name]
	sums  paged[Sums]
	slots int
	// totals has an entry for each page of sums, or is nil if they are to be worked out when asked for.
	totals []pageTotals

	// whole, if set, is the table whose names and index this one borrows.
	whole     *Terms
	indexOnce sync.Once
	index     atomic.Pointer[termIndex]
}

// termIndex serves a table and its successors. It only grows, so each of them checks what it finds against its own names.
type termIndex struct {
	mu  sync.RWMutex
	ids HashIndex
}

// Slots returns a bound on the ids.
func (t *Terms) Slots() int { return t.slots }

// Name returns the term that has this id.
func (t *Terms) Name(id uint32) Name { return t.names.at(id) }

// Sums returns the totals of the term that has this id.
func (t *Terms) Sums(id uint32) Sums { return t.sums.at(id) }

// All yields the terms that some document holds, in order of id. The caller must not change the sums.
func (t *Terms) All() iter.Seq2[uint32, *Sums] { return t.AtLeast(1) }

// AtLeast is [Terms.All] for the terms that occur at least this often. It passes over the pages that have none.
func (t *Terms) AtLeast(frequency uint64) iter.Seq2[uint32, *Sums] {
	return func(yield func(uint32, *Sums) bool) {
		for p, page := range t.sums {
			if t.totals != nil && t.totals[p].highestFrequency < frequency {
				continue
			}
			for i := range page {
				if page[i].Documents > 0 && page[i].Frequency >= frequency && !yield(uint32(p*pageSize+i), &page[i]) {
					return
				}
			}
		}
	}
}

// Cells returns the sum of every term's Sums.Documents.
func (t *Terms) Cells() (cells uint64) {
	for p := range t.sums {
		cells += t.totalsOf(p).cells
	}
	return cells
}

// pageTotals spares a reader the pages of sums that no commit has changed.
type pageTotals struct{ highestFrequency, cells uint64 }

func (t *Terms) totalsOf(page int) pageTotals {
	if t.totals != nil {
		return t.totals[page]
	}
	return totalsOf(t.sums[page])
}

func totalsOf(page *[pageSize]Sums) (totals pageTotals) {
	for i := range page {
		totals.highestFrequency, totals.cells = max(totals.highestFrequency, page[i].Frequency), totals.cells+uint64(page[i].Documents)
	}
	return totals
}

// With returns the table that results from writing the parts over this one. The result has the given number of ids.
func (t *Terms) With(parts []*TermPart, slots int) (*Terms, error) {
	if len(parts) == 0 && slots == t.slots {
		return t, nil
	}
	names, sums := t.names.draft(slots), t.sums.draft(slots)
	for _, part := range parts {
		if err := part.overlay(slots, names.set, sums.set); err != nil {
			return nil, err
		}
	}
	next := &Terms{names: names.pages, sums: sums.pages, slots: slots, totals: make([]pageTotals, len(sums.pages))}
	for p, page := range next.sums {
		if p < len(t.sums) && page == t.sums[p] {
			next.totals[p] = t.totalsOf(p)
		} else {
			next.totals[p] = totalsOf(page)
		}
	}
	next.inheritIndex(t, parts)
	return next, nil
}

// inheritIndex adds the parts' new terms to an earlier table's index, unless most of that is terms that are gone.
func (t *Terms) inheritIndex(earlier *Terms, parts []*TermPart) {
	index := earlier.index.Load()
	if index == nil {
		return
	}
	index.mu.Lock()
	defer index.mu.Unlock()
	if index.ids.Len() > 2*t.slots {
		return
	}
	for _, part := range parts {
		for _, id := range part.NamedIDs() {
			if term := t.Name(id).Term; term != "" && (int(id) >= earlier.slots || earlier.Name(id).Term != term) {
				index.ids.Put(Hash(term), id)
			}
		}
	}
	t.index.Store(index)
}

// WithSums returns a table of the same terms with other totals, one for each of [Terms.Slots]. It keeps sums.
func (t *Terms) WithSums(sums []Sums) *Terms {
	return &Terms{names: t.names, sums: pagesOf(sums), slots: t.slots, whole: t}
}

// ID returns the id of a term that some document holds.
func (t *Terms) ID(term string) (uint32, bool) {
	index := t.termIndex()
	index.mu.RLock()
	defer index.mu.RUnlock()
	return index.ids.Find(Hash(term), func(id uint32) bool {
		return int(id) < t.slots && t.Name(id).Term == term && t.Sums(id).Documents > 0
	})
}

func (t *Terms) termIndex() *termIndex {
	if t.whole != nil {
		return t.whole.termIndex()
	}
	t.indexOnce.Do(func() {
		if t.index.Load() != nil {
			return
		}
		index := &termIndex{ids: NewHashIndex(t.slots)}
		for id := range t.All() {
			index.ids.Put(Hash(t.Name(id).Term), id)
		}
		t.index.Store(index)
	})
	return t.index.Load()
}

package counts

import "sync"

// Terms is a term table, indexed by term id, which only [Terms.Overwrite] changes. An id whose
// Sums.Documents is 0 is free, and may name another term in a later snapshot.
type Terms struct {
	Names []Name
	Sums  []Sums

	indexOnce sync.Once
	index     TermIndex
}

// With returns the table that results from writing the parts over this one.
// The result has the given number of ids.
func (t *Terms) With(parts []*TermPart, slots int) (*Terms, error) {
	if len(parts) == 0 && slots == len(t.Sums) {
		return t, nil
	}
	copied := &Terms{Names: make([]Name, slots), Sums: make([]Sums, slots)}
	copy(copied.Names, t.Names)
	copy(copied.Sums, t.Sums)
	return copied.Overwrite(parts, slots)
}

// Overwrite is [Terms.With] at the cost of the parts alone. It takes this table's
// memory, even if it fails, so it is only for a table that nobody else has.
func (t *Terms) Overwrite(parts []*TermPart, slots int) (*Terms, error) {
	next := &Terms{Names: resized(t.Names, slots), Sums: resized(t.Sums, slots)}
	for _, part := range parts {
		if err := part.overlay(next.Names, next.Sums); err != nil {
			return nil, err
		}
	}
	return next, nil
}

func resized[T any](items []T, length int) []T {
	return append(items, make([]T, max(0, length-len(items)))...)[:length]
}

// ID returns the id of a term that some document holds.
func (t *Terms) ID(term string) (uint32, bool) {
	t.indexOnce.Do(func() { t.index = IndexTerms(t.Names, t.Sums) })
	return t.index.Get(HashTerm(term), term, t.Names)
}

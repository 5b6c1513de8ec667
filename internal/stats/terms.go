package stats

import "sync"

// Terms is an immutable term table, indexed by term id. An id whose
// Sums.Documents is 0 is free, and may name another term in a later snapshot.
type Terms struct {
	Names []Name
	Sums  []Sums

	indexOnce sync.Once
	index     termIndex
}

// With returns the table that results from writing the parts over this one.
// The result has the given number of ids.
func (t *Terms) With(parts []*TermPart, slots int) (*Terms, error) {
	if len(parts) == 0 && slots == len(t.Sums) {
		return t, nil
	}
	next := &Terms{Names: make([]Name, slots), Sums: make([]Sums, slots)}
	copy(next.Names, t.Names)
	copy(next.Sums, t.Sums)
	for _, part := range parts {
		if err := part.overlay(next.Names, next.Sums); err != nil {
			return nil, err
		}
	}
	return next, nil
}

// ID returns the id of a term that some document holds.
func (t *Terms) ID(term string) (uint32, bool) {
	t.indexOnce.Do(func() { t.index = indexTerms(t.Names, t.Sums) })
	return t.index.get(term)
}

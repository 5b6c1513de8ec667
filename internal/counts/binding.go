package counts

import (
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Binding follows the ids of a model's terms from one table to the next, and
// looks up only those that may have moved. The zero value has seen no table.
type Binding struct {
	terms *Terms
	ids   []uint32
}

// To returns the id of each name, and whether any differs from the last call's. The names must be the same at every call.
func (b *Binding) To(terms *Terms, names []string) (ids []uint32, moved bool) {
	if b.terms == terms {
		return b.ids, false
	}
	if ids = b.ids; b.terms == nil {
		ids, moved = slices.Repeat([]uint32{bag.NoTerm}, len(names)), true
	}
	for i, id := range ids {
		if id != bag.NoTerm && terms.keeps(id, b.terms) {
			continue
		}
		now, found := terms.ID(names[i])
		if !found {
			now = bag.NoTerm
		}
		if now != id {
			if !moved { // Earlier callers still read the old ones.
				ids, moved = slices.Clone(ids), true
			}
			ids[i] = now
		}
	}
	b.terms, b.ids = terms, ids
	return ids, moved
}

// keeps reports whether an id that another table has in use is in use here, for the same term.
func (t *Terms) keeps(id uint32, other *Terms) bool {
	page := id / pageSize
	return int(id) < t.slots &&
		(t.names[page] == other.names[page] || t.Name(id).Term == other.Name(id).Term) &&
		(t.sums[page] == other.sums[page] || t.Sums(id).Documents > 0)
}

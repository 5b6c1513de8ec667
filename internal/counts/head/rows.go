package head

import "github.com/fqstream/fqstream/internal/counts"

// The tables find a document by a hash of its id, and keep only the low bits of its row beside that: eight
// bytes in all. The id itself stays in its segment, and is read only to confirm a match.

// rowOf returns the row of the live document with this id.
func (t *Tables) rowOf(id string) (row uint64, found bool) {
	const wrap = 1 << 32
	_, found = t.rows.Find(counts.Hash(id), func(low uint32) bool {
		for row = uint64(low); row < t.tally.NextRow; row += wrap {
			if t.idAt(row) == id {
				return true
			}
		}
		return false
	})
	return row, found
}

// idAt returns the id of the document at this row, or nothing if that row has been removed.
func (t *Tables) idAt(row uint64) string {
	if firstUnsealed := t.firstUnsealed(); row >= firstUnsealed {
		return t.unsealed.documents[row-firstUnsealed].ID
	}
	if ref, stored := t.sealed.AtRow(row); stored && !t.unsealed.removed[row] {
		return ref.ID()
	}
	return ""
}

func (t *Tables) firstUnsealed() uint64 { return t.tally.NextRow - uint64(len(t.unsealed.documents)) }

// appendRow adds a document to the documents table, leaving the term sums alone.
func (t *Tables) appendRow(added counts.Document) {
	added.Row, added.Seq = t.tally.NextRow, t.tally.AsOf
	t.tally.NextRow++
	t.unsealed.append(added)
	t.rows.Put(counts.Hash(added.ID), uint32(added.Row))
	t.countLabels(added.Labels, +1)
	t.window.enqueue(added.Row, added.Written, added.Time)
}

// takeRow removes a document from the documents table, leaving the term sums alone.
func (t *Tables) takeRow(id string) (taken counts.Document, found bool) {
	row, found := t.rowOf(id)
	if !found {
		return counts.Document{}, false
	}
	if firstUnsealed := t.firstUnsealed(); row >= firstUnsealed {
		taken, t.unsealed.documents[row-firstUnsealed] = t.unsealed.documents[row-firstUnsealed], counts.Document{}
	} else {
		ref, _ := t.sealed.AtRow(row)
		taken = ref.Whole()
		t.unsealed.remove(row)
	}
	t.rows.Remove(counts.Hash(id), uint32(row))
	t.countLabels(taken.Labels, -1)
	return taken, true
}

func (u *unsealed) append(added counts.Document) {
	const rowOverhead = 200
	u.documents = appendDoubling(u.documents, added)
	u.bytes += rowOverhead + len(added.ID) + len(added.Meta) + len(added.Preview) + len(added.Postings) + len(added.Runs)
	for _, names := range [][]string{added.Labels, added.Tags} {
		for _, name := range names {
			u.bytes += len(name)
		}
	}
}

func (u *unsealed) remove(row uint64) {
	if u.removed == nil {
		u.removed = map[uint64]bool{}
	}
	u.removed[row] = true
}

// Swap has the tables read some of their segments from twins that hold the same rows.
func (t *Tables) Swap(twins map[*counts.Segment]*counts.Segment) { t.sealed = t.sealed.Swapped(twins) }

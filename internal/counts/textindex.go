package counts

import (
	"slices"
	"sort"
)

// TextEntry describes an object of texts in the manifest.
type TextEntry struct {
	Name string `json:"name"`
	// First and Last bound the [Text.Written] of its rows.
	First uint64 `json:"first"`
	Last  uint64 `json:"last"`
	Rows  int    `json:"rows"`
	// Removed counts the rows whose documents are gone.
	Removed int `json:"removed,omitzero"`
	// Bytes is the object's size, and TextBytes that of its texts when they are unpacked.
	Bytes     int `json:"bytes"`
	TextBytes int `json:"text_bytes"`
}

// TextIndex lists a corpus's objects of texts. Their ranges are in order, and do not overlap.
type TextIndex []TextEntry

// Find returns the place of the only object that can hold the text written at this row.
func (x TextIndex) Find(written uint64) (at int, found bool) {
	at = sort.Search(len(x), func(i int) bool { return x[i].Last >= written })
	return at, at < len(x) && x[at].First <= written
}

// PlanMerge returns the next run of objects to rewrite as one, by the rule for segments. It is empty if there is none.
func (x TextIndex) PlanMerge() (from, to int) {
	extents := make([]extent, len(x))
	for i, entry := range x {
		extents[i] = extent{bytes: entry.TextBytes, rows: entry.Rows, dead: min(entry.Removed, entry.Rows)}
	}
	return planMerge(extents)
}

// TextChanges is what has become of the documents' texts between two checkpoints.
type TextChanges struct {
	// Added is in the order of writing, and leaves out what was removed again.
	Added []TextSource
	// Removed holds the [Document.Written] of each document that left, including those that had only just come.
	Removed []uint64
}

// TextSource says where the docs stream has a document's line.
type TextSource struct {
	Written, Seq   uint64
	Offset, Length uint32
}

// WrittenIn returns the part of [Documents.LiveTexts] that is in the object's range.
func (e TextEntry) WrittenIn(live []uint64) []uint64 {
	from, _ := slices.BinarySearch(live, e.First)
	to, _ := slices.BinarySearch(live, e.Last+1)
	return live[from:to]
}

// LiveTexts returns, in order, the [Document.Written] of the live documents, from first on.
func (d *Documents) LiveTexts(first uint64) []uint64 {
	var live []uint64
	for ref := range d.From(first) { // No document's row is before its writing.
		if ref.Written() >= first {
			live = append(live, ref.Written())
		}
	}
	slices.Sort(live)
	return live
}

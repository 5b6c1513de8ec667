package counts

import (
	"iter"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/schema"
)

// MaxCells bounds the non-zero cells of a category × term table. The table takes
// 20 bytes for each and the classifier as much again, and both are copied as they change.
const MaxCells = 15_000_000

// CheckRoom refuses a table that would pass [MaxCells] once it has the added documents, and so holds all.
// It builds nothing, and reads postings only if the documents' sizes leave a doubt. slots bounds the term ids.
func (c Categories) CheckRoom(added, all iter.Seq[Ref], slots int) error {
	if c.mostCells(added, slots) <= MaxCells || !cellsPass(all, slots, MaxCells) {
		return nil
	}
	var widest Ref
	most := -1
	for ref := range all {
		if cells := ref.LabelCount() * ref.mostTerms(); cells > most {
			widest, most = ref, cells
		}
	}
	return schema.Errorf(schema.CodeTooLarge,
		"the table of categories and terms would pass the limit of %s cells: delete documents or give them fewer labels, starting with %.200q, which has %d",
		humanize.Comma(MaxCells), widest.ID(), widest.LabelCount())
}

// mostCells returns a bound on the cells that the table has with the added documents.
func (c Categories) mostCells(added iter.Seq[Ref], slots int) (cells int) {
	for i := range c {
		cells += len(c[i].Terms)
	}
	grown := map[string]int{}
	var labels []string
	for ref := range added {
		labels = ref.Labels(labels[:0])
		for _, label := range labels {
			grown[label] += ref.mostTerms()
		}
	}
	for _, terms := range grown {
		cells += min(terms, slots)
	}
	return cells
}

// cellsPass reports whether the documents' table has more cells than limit.
func cellsPass(documents iter.Seq[Ref], slots, limit int) bool {
	members := map[string][]Ref{}
	var labels []string
	for ref := range documents {
		labels = ref.Labels(labels[:0])
		for _, label := range labels {
			members[label] = append(members[label], ref)
		}
	}
	var postings []bag.Posting
	lastSeenIn, category, cells := make([]uint32, slots), uint32(0), 0
	for _, refs := range members {
		category++
		for _, ref := range refs {
			postings = ref.Postings(postings[:0])
			for _, p := range postings {
				if lastSeenIn[p.Term] != category {
					lastSeenIn[p.Term] = category
					cells++
				}
			}
		}
		if cells > limit {
			return true
		}
	}
	return false
}

// mostTerms relies on a posting's taking at least two bytes.
func (r Ref) mostTerms() int { return min(r.Segment.postings.ValueLen(r.Index)/2, int(r.Tokens())) }

// CopyBytes returns what an answer that shows the document must copy: its meta, and its lists of labels and tags.
func (r Ref) CopyBytes() int {
	const stringBytes = 16
	start, end := r.Segment.tags.ValueOffsets(r.Index)
	return r.Segment.metas.ValueLen(r.Index) + stringBytes*(r.LabelCount()+int(end-start))
}

// MostCopyBytes returns a bound on [Ref.CopyBytes].
func (d *Documents) MostCopyBytes() (most int) {
	for i := range d.parts {
		s := d.parts[i].Segment
		s.measured.Do(func() {
			for index := range s.Len() {
				s.mostCopyBytes = max(s.mostCopyBytes, Ref{s, index}.CopyBytes())
			}
		})
		most = max(most, s.mostCopyBytes)
	}
	return most
}

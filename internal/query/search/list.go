package search

import (
	"cmp"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
)

// newestFirst orders documents by time, and those of one time by their writing, which a relabel does not change.
func newestFirst(a, b counts.Ref) int {
	if a.Time() != b.Time() {
		return cmp.Compare(b.Time(), a.Time())
	}
	return cmp.Compare(b.Written(), a.Written())
}

// newest returns the newest documents, up to a positive limit. It does not read the segments that are too old to have one.
func newest(documents *counts.Documents, limit int) (refs []counts.Ref) {
	parts := slices.Clone(documents.Parts())
	slices.SortFunc(parts, func(a, b counts.Part) int { return cmp.Compare(b.Segment.Entry().Latest, a.Segment.Entry().Latest) })
	// toBeat is the last of a full list, once there has been one.
	var toBeat counts.Ref
	cut := func() {
		if slices.SortFunc(refs, newestFirst); len(refs) >= limit {
			refs, toBeat = refs[:limit], refs[limit-1]
		}
	}
	for _, part := range parts {
		if toBeat.Segment != nil && part.Segment.Entry().Latest < toBeat.Time() {
			break
		}
		for index := part.Segment.Len() - 1; index >= 0; index-- {
			if ref := (counts.Ref{Segment: part.Segment, Index: index}); part.Live(index) && (toBeat.Segment == nil || newestFirst(ref, toBeat) < 0) {
				if refs = append(refs, ref); len(refs) == 2*limit {
					cut()
				}
			}
		}
	}
	cut()
	return refs
}

package counts

import (
	"cmp"
	"math"
	"slices"
)

// Salvage makes a checkpoint of pieces whose manifest is lost, given in the order of their writing.
// Its tally has only what they show. [Verify] says whether they belong together.
func Salvage(parts []*TermPart, segments []*Segment) Checkpoint {
	var tally Tally
	for _, part := range parts {
		for _, id := range slices.Concat(part.NamedIDs(), part.SummedIDs()) {
			tally.TermSlots = max(tally.TermSlots, int(id)+1)
		}
	}
	// A merged segment is written after those that follow it. One of removals alone can come last.
	firstRow := func(s *Segment) uint64 {
		if s.Len() == 0 {
			return math.MaxUint64
		}
		return s.rows[0]
	}
	segments = slices.SortedStableFunc(slices.Values(segments), func(a, b *Segment) int { return cmp.Compare(firstRow(a), firstRow(b)) })
	tally.Watermark = math.MinInt64
	for _, s := range segments {
		for i, row := range s.rows {
			tally.NextRow, tally.AsOf, tally.Watermark = max(tally.NextRow, row+1), max(tally.AsOf, s.seqs[i]), max(tally.Watermark, s.times[i])
		}
		for _, row := range s.removed {
			tally.NextRow = max(tally.NextRow, row+1)
		}
	}
	var recount Recount
	sums, categories := recount.countDocuments(new(Documents).With(segments), tally.TermSlots)
	tally.Documents, tally.Tokens, tally.Categories = recount.Documents, recount.Tokens, categories
	tally.Terms = uint64(len(slices.DeleteFunc(sums, func(s Sums) bool { return s.Documents == 0 })))
	return Checkpoint{Tally: tally, TermParts: parts, Segments: segments}
}

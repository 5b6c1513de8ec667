package counts

import (
	"runtime"
	"slices"
)

const (
	// settledBytes is the size from which a segment is rewritten only to free its
	// removed rows. It bounds the pause that one merge puts in the commit loop.
	settledBytes = 8 << 20
	// tinyBytes is what any segment is taken to weigh, since each costs a round trip to load.
	tinyBytes = 16 << 10
	// mergeRun is the least number of small segments that is worth merging.
	mergeRun = 8
	// mergeReach bounds a run as a multiple of its newest segment, so that tiny segments do not make up the number for large ones.
	mergeReach = 32
	// mergeBudget bounds the bytes that one commit rewrites.
	mergeBudget = 32 << 20
)

// extent is what planning needs to know of a segment.
type extent struct{ bytes, rows, dead int }

func (e extent) liveBytes() int { return max(tinyBytes, e.bytes-e.bytes*e.dead/max(e.rows, 1)) }

// wasteful is true once a third of the rows are removed, so that the rewrite costs each of them two rows.
func (e extent) wasteful() bool { return e.dead > 0 && 3*e.dead >= e.rows }

// planMerge returns the next run of segments to rewrite as one, which is empty if there is none.
func planMerge(extents []extent) (from, to int) {
	if at := slices.IndexFunc(extents, extent.wasteful); at >= 0 {
		total := extents[at].liveBytes()
		for to = at + 1; to < len(extents) && extents[to].wasteful() && total+extents[to].liveBytes() <= settledBytes; to++ {
			total += extents[to].liveBytes()
		}
		return at, to
	}
	for from = range extents {
		total, largest, end := 0, 0, from
		for to = from; to < len(extents) && extents[to].liveBytes() < settledBytes && total < 2*settledBytes; to++ {
			newest := extents[to].liveBytes()
			total, largest = total+newest, max(largest, newest)
			// Each byte then lands in a segment at least twice as large, and so moves few times.
			if to+1-from >= mergeRun && 2*largest <= total && total <= mergeReach*newest {
				end = to + 1
			}
		}
		if end > from {
			return from, end
		}
	}
	return 0, 0
}

func (d *Documents) extents() []extent {
	extents := make([]extent, len(d.parts))
	for i, part := range d.parts {
		extents[i] = extent{bytes: part.Segment.bytes, rows: part.Segment.Len(), dead: part.deadCount}
	}
	return extents
}

// Compacted returns the same documents in fewer or smaller segments, within the budget of one commit.
func (d *Documents) Compacted() *Documents {
	for spent := 0; spent < mergeBudget; {
		from, to := planMerge(d.extents())
		if from == to {
			break
		}
		merged := d.merge(from, to)
		d, spent = d.replace(from, to, merged), spent+merged.bytes
	}
	return d
}

// WithoutRemoved returns the same documents in segments that hold no removed row.
func (d *Documents) WithoutRemoved() *Documents {
	for at := len(d.parts) - 1; at >= 0; at-- {
		if d.parts[at].deadCount > 0 {
			d = d.replace(at, at+1, d.merge(at, at+1))
		}
	}
	return d
}

// replace puts a merged segment in the place of its run, unless it is empty.
func (d *Documents) replace(from, to int, merged *Segment) *Documents {
	if merged.Len()+len(merged.removed) == 0 {
		return d.With(slices.Delete(d.Segments(), from, to))
	}
	return d.With(slices.Replace(d.Segments(), from, to, merged))
}

// merge returns the live rows of a run of segments, with those of its removals
// that an earlier segment still needs.
func (d *Documents) merge(from, to int) *Segment {
	run, earlier := &Documents{parts: d.parts[from:to]}, &Documents{parts: d.parts[:from]}
	var (
		documents []Document
		removals  []uint64
	)
	for ref := range run.All() {
		documents = append(documents, ref.shared())
	}
	for _, part := range run.parts {
		for _, row := range part.Segment.removed {
			if _, _, stored := earlier.locate(row); stored {
				removals = append(removals, row)
			}
		}
	}
	defer runtime.KeepAlive(run) // The documents share its memory until they are copied.
	return NewSegment(documents, removals)
}

// NeedsCompaction reports whether [Documents.Compacted] would free or merge something.
func (d *Documents) NeedsCompaction() bool {
	from, to := planMerge(d.extents())
	return from < to
}

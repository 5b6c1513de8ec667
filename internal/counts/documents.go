package counts

import (
	"cmp"
	"iter"
	"math"
	"math/bits"
	"slices"
	"sort"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Documents is an immutable documents table: segments in row order, and which
// of their rows are removed. The zero value is empty.
type Documents struct {
	parts []Part
}

// Part is a segment as one snapshot sees it.
type Part struct {
	Segment *Segment
	// dead has the removed rows, and is nil if there are none.
	dead      bag.RowSet
	deadCount int
	// end is greater than every row of this part and those before it.
	end uint64
}

// Live reports whether the segment's row at this index is not removed.
func (p *Part) Live(index int) bool { return !p.dead.Has(index) }

// Parts returns the segments, in row order. The caller must not change them.
func (d *Documents) Parts() []Part { return d.parts }

func (d *Documents) bySegment() map[*Segment]*Part {
	parts := make(map[*Segment]*Part, len(d.parts))
	for i := range d.parts {
		parts[d.parts[i].Segment] = &d.parts[i]
	}
	return parts
}

// With returns the table made of these segments, reusing what this one knows of them.
// They must be of the same commit or a later one.
func (d *Documents) With(segments []*Segment) *Documents {
	known := d.bySegment()
	next := &Documents{parts: make([]Part, 0, len(segments))}
	ownsDead := make([]bool, len(segments))
	var end uint64
	for _, segment := range segments {
		part := Part{Segment: segment}
		if old := known[segment]; old != nil {
			part = *old
		} else {
			// A known segment's removals are marked already, or were left out of a merge since.
			next.mark(segment.removed, ownsDead)
		}
		if segment.Len() > 0 {
			end = segment.rows[segment.Len()-1] + 1
		}
		part.end = end
		next.parts = append(next.parts, part)
	}
	return next
}

// Swapped returns the same table with some of its segments replaced by twins, which hold the same rows.
func (d *Documents) Swapped(twins map[*Segment]*Segment) *Documents {
	next := &Documents{parts: slices.Clone(d.parts)}
	for i, part := range next.parts {
		next.parts[i].Segment = cmp.Or(twins[part.Segment], part.Segment)
	}
	return next
}

// mark removes rows, first copying any bitmap that an older snapshot shares.
func (d *Documents) mark(rows []uint64, ownsDead []bool) {
	for _, row := range rows {
		at, index, found := d.locate(row)
		if !found || !d.parts[at].Live(index) {
			continue
		}
		part := &d.parts[at]
		if !ownsDead[at] {
			shared := part.dead
			part.dead, ownsDead[at] = make(bag.RowSet, (part.Segment.Len()+63)/64), true
			copy(part.dead, shared)
		}
		part.dead.Add(index)
		part.deadCount++
	}
}

// locate finds a row, removed or not.
func (d *Documents) locate(row uint64) (part, index int, found bool) {
	part = sort.Search(len(d.parts), func(i int) bool { return d.parts[i].end > row })
	if part == len(d.parts) {
		return 0, 0, false
	}
	index, found = d.parts[part].Segment.indexOf(row)
	return part, index, found
}

// AtRow returns the live document with this row.
func (d *Documents) AtRow(row uint64) (Ref, bool) {
	part, index, found := d.locate(row)
	if !found || !d.parts[part].Live(index) {
		return Ref{}, false
	}
	return Ref{d.parts[part].Segment, index}, true
}

// All yields the live documents, in row order.
func (d *Documents) All() iter.Seq[Ref] { return d.From(0) }

// From yields the live documents whose row is at least first, in row order.
func (d *Documents) From(first uint64) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for i := range d.parts {
			part := &d.parts[i]
			start, _ := slices.BinarySearch(part.Segment.rows, first)
			for index := start; index < part.Segment.Len(); index++ {
				if part.Live(index) && !yield(Ref{part.Segment, index}) {
					return
				}
			}
		}
	}
}

// AddedSince yields the documents that an older snapshot lacks.
func (d *Documents) AddedSince(older *Documents) iter.Seq[Ref] {
	if len(older.parts) == 0 {
		return d.All()
	}
	return d.From(older.parts[len(older.parts)-1].end)
}

// RemovedSince yields the documents of an older snapshot that this one lacks.
func (d *Documents) RemovedSince(older *Documents) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		current := d.bySegment()
		for i := range older.parts {
			was := &older.parts[i]
			removed := d.missing(was)
			if now := current[was.Segment]; now != nil {
				removed = now.deadSince(was)
			}
			for index := range removed {
				if !yield(Ref{was.Segment, index}) {
					return
				}
			}
		}
	}
}

// missing yields the indexes of a compacted part's live rows that this table lacks.
func (d *Documents) missing(was *Part) iter.Seq[int] {
	return func(yield func(int) bool) {
		for index, row := range was.Segment.rows {
			if _, kept := d.AtRow(row); was.Live(index) && !kept && !yield(index) {
				return
			}
		}
	}
}

func (p *Part) deadSince(was *Part) iter.Seq[int] {
	return func(yield func(int) bool) {
		if p.deadCount == was.deadCount {
			return
		}
		for word, dead := range p.dead {
			if was.dead != nil {
				dead &^= was.dead[word]
			}
			for ; dead != 0; dead &= dead - 1 {
				if !yield(word*64 + bits.TrailingZeros64(dead)) {
					return
				}
			}
		}
	}
}

// Segments returns the table's segments, in row order.
func (d *Documents) Segments() []*Segment {
	segments := make([]*Segment, len(d.parts))
	for i, part := range d.parts {
		segments[i] = part.Segment
	}
	return segments
}

// Since returns the table of the live documents whose time is at least start.
func (d *Documents) Since(start int64) *Documents {
	rows := make([]bag.RowSet, len(d.parts))
	for i := range d.parts {
		rows[i] = d.parts[i].Between(start, math.MaxInt64)
	}
	return d.Only(rows)
}

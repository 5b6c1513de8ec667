package stats

import "iter"

// Time returns [Document.Time].
func (r Ref) Time() int64 { return r.Segment.times[r.Index] }

// Written returns [Document.Written].
func (r Ref) Written() uint64 { return r.Segment.written[r.Index] }

// Since yields the live documents whose time is at least start, in row order.
// Of the others it reads only the time.
func (d *Documents) Since(start int64) iter.Seq[Ref] {
	return func(yield func(Ref) bool) {
		for i := range d.parts {
			part := &d.parts[i]
			for index, time := range part.Segment.times {
				if time >= start && part.Live(index) && !yield(Ref{part.Segment, index}) {
					return
				}
			}
		}
	}
}

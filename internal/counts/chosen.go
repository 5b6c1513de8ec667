package counts

import (
	"maps"
	"math"
	"slices"
	"sort"
	"strings"

	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// NewRowSet returns an empty set with room for a segment's rows.
func NewRowSet(segment *Segment) bag.RowSet { return make(bag.RowSet, (segment.Len()+63)/64) }

// Len returns the number of the part's live rows.
func (p *Part) Len() int { return p.Segment.Len() - p.deadCount }

func allRows(segment *Segment) bag.RowSet {
	rows := NewRowSet(segment)
	for i := range rows {
		rows[i] = math.MaxUint64 >> max(0, 64*(i+1)-segment.Len())
	}
	return rows
}

// Lacking returns the rows of a segment that the table does not have, or nil if it has them all. The caller must not change them.
func (d *Documents) Lacking(segment *Segment) bag.RowSet {
	switch part := d.PartOf(segment); {
	case part == nil:
		return allRows(segment)
	case part.deadCount > 0:
		return part.dead
	}
	return nil
}

// Rows returns the part's live rows.
func (p *Part) Rows() bag.RowSet {
	rows := allRows(p.Segment)
	rows.Drop(p.dead)
	return rows
}

// Between returns the part's live rows with since ≤ time < until. It reads no time if the segment lies wholly inside or outside.
func (p *Part) Between(since, until int64) bag.RowSet {
	entry := p.Segment.Entry()
	if entry.Latest < since || entry.Earliest >= until {
		return nil
	}
	rows := p.Rows()
	if entry.Earliest < since || entry.Latest >= until {
		for index, time := range p.Segment.times {
			if time < since || time >= until {
				rows.Remove(index)
			}
		}
	}
	return rows
}

// Only returns the table that has just some live rows of each part. It leaves out the parts that have none, so they cost nothing.
func (d *Documents) Only(rows []bag.RowSet) *Documents {
	only := new(Documents)
	for i, part := range d.parts {
		if chosen := rows[i].Len(); chosen > 0 {
			dead := allRows(part.Segment)
			dead.Drop(rows[i])
			part.dead, part.deadCount = dead, part.Segment.Len()-chosen
			only.parts = append(only.parts, part)
		}
	}
	return only
}

// Without returns the documents that another table of the same snapshot lacks.
func (d *Documents) Without(other *Documents) *Documents {
	rows := make([]bag.RowSet, len(d.parts))
	for i := range d.parts {
		rows[i] = d.parts[i].Rows()
		if part := other.PartOf(d.parts[i].Segment); part != nil {
			rows[i].Drop(part.Rows())
		}
	}
	return d.Only(rows)
}

// PartOf returns the table's part for a segment of the same snapshot, or nil if it has no row of that.
func (d *Documents) PartOf(segment *Segment) *Part {
	if segment.Len() > 0 {
		at := sort.Search(len(d.parts), func(i int) bool { return d.parts[i].end > segment.rows[0] })
		if at < len(d.parts) && d.parts[at].Segment == segment {
			return &d.parts[at]
		}
	}
	return nil
}

// Has reports whether the table has a document of the same snapshot.
func (d *Documents) Has(ref Ref) bool {
	part := d.PartOf(ref.Segment)
	return part != nil && part.Live(ref.Index)
}

// Len returns the number of live documents.
func (d *Documents) Len() (documents int) {
	for i := range d.parts {
		documents += d.parts[i].Len()
	}
	return documents
}

// Labels returns the different labels of the live documents, in no order.
func (d *Documents) Labels() []string {
	var (
		seen   = map[string]bool{}
		labels []string
	)
	for ref := range d.All() {
		labels = ref.Labels(labels[:0])
		for _, label := range labels {
			seen[label] = true
		}
	}
	return slices.Collect(maps.Keys(seen))
}

// Extent returns the times of the earliest and latest live documents. The first is the greater if there are none.
func (d *Documents) Extent() (earliest, latest int64) {
	earliest, latest = math.MaxInt64, math.MinInt64
	for i := range d.parts {
		if part := &d.parts[i]; part.deadCount == 0 && part.Segment.Len() > 0 {
			earliest, latest = min(earliest, part.Segment.Entry().Earliest), max(latest, part.Segment.Entry().Latest)
		}
	}
	for i := range d.parts {
		if part, entry := &d.parts[i], d.parts[i].Segment.Entry(); entry.Earliest < earliest || entry.Latest > latest {
			for index := range part.Rows().All() {
				earliest, latest = min(earliest, part.Segment.times[index]), max(latest, part.Segment.times[index])
			}
		}
	}
	return earliest, latest
}

// Only returns the snapshot that the corpus would have if just these of its documents existed, at the cost of
// a pass over their postings. It has no table of categories. What the tally counts of the stream stays as it is.
func (s *Snapshot) Only(documents *Documents) *Snapshot {
	if documents == s.Documents {
		return s
	}
	only := &Snapshot{Tally: s.Tally, Texts: s.Texts, Documents: documents}
	tally, sums := &only.Tally, make([]Sums, s.Terms.Slots())
	tally.Documents, tally.Terms, tally.Tokens = uint64(documents.Len()), 0, 0
	var postings []bag.Posting
	for ref := range documents.All() {
		length := LengthOf(ref.Tokens())
		tally.Tokens, postings = tally.Tokens+ref.Tokens(), ref.Postings(postings[:0])
		for _, p := range postings {
			if sums[p.Term].Documents == 0 {
				tally.Terms++
			}
			sums[p.Term].Add(uint64(p.Count), length)
		}
	}
	tally.Categories, tally.Watermark, only.Terms = uint64(len(documents.Labels())), s.WatermarkOf(documents), s.Terms.WithSums(sums)
	return only
}

// WatermarkOf returns the watermark that the corpus would have if just these of its documents had come. With none it is the corpus's.
func (s *Snapshot) WatermarkOf(documents *Documents) int64 {
	if earliest, latest := documents.Extent(); earliest <= latest {
		return min(s.Tally.Watermark, latest)
	}
	return s.Tally.Watermark
}

// Categorized returns the snapshot with its table of categories, which it builds unless that would be too large.
func (s *Snapshot) Categorized() (*Snapshot, error) {
	if s.Categories != nil {
		return s, nil
	}
	if err := s.Categories.CheckRoom(s.Documents.All(), s.Documents.All(), s.Terms.Slots()); err != nil {
		return nil, err
	}
	categorized := *s
	categorized.Categories = s.Categories.With(s.Documents.All(), slices.Values([]Ref{}), s.Terms.Slots())
	return &categorized, nil
}

// Wanted is a name, or with Prefix any name that begins so.
type Wanted struct {
	Name   string
	Prefix bool
}

// Is reports whether a name is wanted.
func (w Wanted) Is(name string) bool {
	return name == w.Name || w.Prefix && strings.HasPrefix(name, w.Name)
}

// WithLabel reports whether the document has a wanted label.
func (r Ref) WithLabel(wanted Wanted) bool { return r.with(r.Segment.labels, wanted) }

// WithTag reports whether the document has a wanted tag.
func (r Ref) WithTag(wanted Wanted) bool { return r.with(r.Segment.tags, wanted) }

// WithID reports whether the document's id is wanted.
func (r Ref) WithID(wanted Wanted) bool { return wanted.Is(r.Segment.ids.Value(r.Index)) }

func (r Ref) with(column *array.List, wanted Wanted) bool {
	names := column.ListValues().(*array.String)
	for at, end := column.ValueOffsets(r.Index); at < end; at++ {
		if wanted.Is(names.Value(int(at))) {
			return true
		}
	}
	return false
}

// Tags appends the document's tags to dst.
func (r Ref) Tags(dst []string) []string { return r.names(dst, r.Segment.tags) }

// Meta appends [Document.Meta] to dst.
func (r Ref) Meta(dst []byte) []byte { return append(dst, r.Segment.metas.Value(r.Index)...) }

package counts

import (
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/util"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Document is a row of the documents table.
type Document struct {
	// Row numbers every version of every document, in the order of their writing.
	// A relabel makes a new row.
	Row uint64
	// Written is the row at which this text first came. A relabel keeps it.
	Written uint64
	// Seq is the stream sequence of the message that made this row.
	Seq uint64
	ID  string
	// Time is in microseconds since 1970.
	Time         int64
	Labels, Tags []string
	Meta         string
	Preview      string
	// Tokens is f_dj.
	Tokens uint32
	// Postings is f_ij, packed by bag.Pack.
	Postings []byte
	// Runs holds the terms that stand side by side, packed by bag.PackWord, and then any bag.PackDigest.
	Runs []byte
}

var (
	segmentMagic = columnar.Magic{'F', 'Q', 'S', 'E'}

	documentTable = columnar.NewTable("segment.documents",
		columnar.Number(func(d *Document) *uint64 { return &d.Row }),
		columnar.Number(func(d *Document) *uint64 { return &d.Written }),
		columnar.Number(func(d *Document) *uint64 { return &d.Seq }),
		columnar.String(func(d *Document) *string { return &d.ID }),
		columnar.Number(func(d *Document) *int64 { return &d.Time }),
		columnar.Strings(func(d *Document) *[]string { return &d.Labels }),
		columnar.Strings(func(d *Document) *[]string { return &d.Tags }),
		columnar.String(func(d *Document) *string { return &d.Meta }),
		columnar.String(func(d *Document) *string { return &d.Preview }),
		columnar.Number(func(d *Document) *uint32 { return &d.Tokens }),
		columnar.Bytes(func(d *Document) *[]byte { return &d.Postings }),
		columnar.Bytes(func(d *Document) *[]byte { return &d.Runs }))
	removalTable = columnar.NewTable("segment.removals",
		columnar.Number(func(row *uint64) *uint64 { return row }))
)

// Segment is an immutable run of documents, with the rows of earlier segments that it removes.
type Segment struct {
	documents, removals arrow.Record
	view                columnar.View[Document]
	bytes               int

	rows, written, seqs, removed []uint64
	times                        []int64
	tokens                       []uint32
	ids, metas                   *array.String
	labels, tags                 *array.List
	postings, runs               *array.Binary

	described sync.Once
	entry     SegmentEntry

	measured      sync.Once
	mostCopyBytes int

	indexed sync.Once
	slots   []uint32

	// shelf and flat are nil unless the segment came from a shelf. The tables last as long as flat is held.
	shelf columnar.Shelf
	flat  *columnar.Flat

	inverting sync.Mutex
	lists     *columnar.Flat
	index     atomic.Pointer[bag.Index]
}

// NewSegment returns a segment of these documents, which are in row order, and of removals from earlier ones.
func NewSegment(documents []Document, removals []uint64) *Segment {
	segment, err := bindSegment(documentTable.Record(documents), removalTable.Record(removals))
	if err != nil {
		panic(fmt.Sprintf("counts: a new segment is invalid: %v", err))
	}
	return segment
}

func bindSegment(documents, removals arrow.Record) (*Segment, error) {
	view, documentsErr := documentTable.View(documents)
	_, removalsErr := removalTable.View(removals)
	if err := errors.Join(documentsErr, removalsErr); err != nil {
		return nil, err
	}
	column := func(name string) arrow.Array { return documents.Column(documents.Schema().FieldIndices(name)[0]) }
	segment := &Segment{
		documents: documents, removals: removals, view: view,
		bytes:    int(util.TotalRecordSize(documents) + util.TotalRecordSize(removals)),
		removed:  columnar.Values[uint64](removals.Column(0)),
		rows:     columnar.Values[uint64](column("row")),
		written:  columnar.Values[uint64](column("written")),
		seqs:     columnar.Values[uint64](column("seq")),
		times:    columnar.Values[int64](column("time")),
		tokens:   columnar.Values[uint32](column("tokens")),
		ids:      column("id").(*array.String),
		metas:    column("meta").(*array.String),
		labels:   column("labels").(*array.List),
		tags:     column("tags").(*array.List),
		postings: column("postings").(*array.Binary),
		runs:     column("runs").(*array.Binary),
	}
	if !slices.IsSorted(segment.rows) {
		return nil, fmt.Errorf("%w: its rows are out of order", columnar.ErrDamaged)
	}
	return segment, nil
}

// Encode returns the segment as Arrow tables in an envelope.
func (s *Segment) Encode() ([]byte, error) {
	return columnar.Seal(segmentMagic, s.documents, s.removals)
}

// DecodeSegment reads what [Segment.Encode] wrote.
func DecodeSegment(data []byte) (*Segment, error) {
	tables, err := columnar.Open(segmentMagic, data, 2)
	if err != nil {
		return nil, err
	}
	return bindSegment(tables[0], tables[1])
}

// Len returns the number of rows, whether or not a later segment removes them.
func (s *Segment) Len() int { return len(s.rows) }

// Bytes returns the size of the segment's tables.
func (s *Segment) Bytes() int { return s.bytes }

// SegmentEntry describes a segment in the manifest, so that a reader can pass it over without fetching it.
type SegmentEntry struct {
	Rows     int `json:"rows"`
	Removals int `json:"removals,omitzero"`
	Bytes    int `json:"bytes"`
	// First and Last bound its rows, and Earliest and Latest their times. All are 0 if it has none.
	First    uint64 `json:"first"`
	Last     uint64 `json:"last"`
	Earliest int64  `json:"earliest"`
	Latest   int64  `json:"latest"`
}

// Entry returns the segment's description.
func (s *Segment) Entry() SegmentEntry {
	s.described.Do(func() {
		e := &s.entry
		if e.Rows, e.Removals, e.Bytes = s.Len(), len(s.removed), s.bytes; s.Len() > 0 {
			e.First, e.Last, e.Earliest, e.Latest = s.rows[0], s.rows[s.Len()-1], slices.Min(s.times), slices.Max(s.times)
		}
	})
	return s.entry
}

// indexOf searches only as widely as the segment's rows have gaps, and most have none.
func (s *Segment) indexOf(row uint64) (index int, found bool) {
	last := len(s.rows) - 1
	if last < 0 || row < s.rows[0] || row > s.rows[last] {
		return 0, false
	}
	to := int(min(row-s.rows[0], uint64(last))) + 1
	from := min(last-int(min(s.rows[last]-row, uint64(last))), to)
	index, found = slices.BinarySearch(s.rows[from:to], row)
	return from + index, found
}

// Removals returns how many rows of earlier segments this one removes.
func (s *Segment) Removals() int { return len(s.removed) }

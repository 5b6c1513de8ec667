package batch

import (
	"errors"
	"fmt"

	"github.com/apache/arrow/go/v15/arrow"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

var magic = columnar.Magic{'F', 'Q', 'B', 'A'}

// messageRow is a message with its lines and rejections as counts of rows in their own tables.
type messageRow struct {
	Message
	lines, listed uint32
}

type rejectionRow struct {
	file, reason, excerpt string
	line                  uint64
}

var (
	originTable = columnar.NewTable("batch.origin",
		columnar.String(func(incarnation *string) *string { return incarnation }))
	messageTable = columnar.NewTable("batch.messages",
		columnar.Number(func(m *messageRow) *uint64 { return &m.Seq }),
		columnar.Number(func(m *messageRow) *int64 { return &m.Arrival }),
		columnar.Number(func(m *messageRow) *Kind { return &m.Kind }),
		columnar.Number(func(m *messageRow) *uint32 { return &m.lines }),
		columnar.Number(func(m *messageRow) *uint32 { return &m.Rejected }),
		columnar.Number(func(m *messageRow) *uint32 { return &m.listed }),
		columnar.Number(func(m *messageRow) *uint32 { return &m.Oversized }))
	lineTable = columnar.NewTable("batch.lines",
		columnar.Number(func(l *Line) *document.Op { return &l.Op }),
		columnar.String(func(l *Line) *string { return &l.ID }),
		columnar.Number(func(l *Line) *int64 { return &l.Time }),
		columnar.Strings(func(l *Line) *[]string { return &l.Labels }),
		columnar.Strings(func(l *Line) *[]string { return &l.Tags }),
		columnar.String(func(l *Line) *string { return &l.Meta }),
		columnar.String(func(l *Line) *string { return &l.Preview }),
		columnar.Bytes(func(l *Line) *[]byte { return &l.Postings }),
		columnar.Bytes(func(l *Line) *[]byte { return &l.Runs }))
	termTable = columnar.NewTable("batch.terms",
		columnar.String(func(t *Term) *string { return &t.Term }),
		columnar.String(func(t *Term) *string { return &t.Display }),
		columnar.Number(func(t *Term) *uint32 { return &t.Votes }))
	rejectionTable = columnar.NewTable("batch.rejections",
		columnar.String(func(r *rejectionRow) *string { return &r.file }),
		columnar.Number(func(r *rejectionRow) *uint64 { return &r.line }),
		columnar.String(func(r *rejectionRow) *string { return &r.reason }),
		columnar.String(func(r *rejectionRow) *string { return &r.excerpt }))
	placeTable = columnar.NewTable("batch.places",
		columnar.Number(func(p *Place) *uint32 { return &p.Offset }),
		columnar.Number(func(p *Place) *uint32 { return &p.Length }))
)

// Encode returns the batch as Arrow tables in an envelope.
func (b *Batch) Encode() ([]byte, error) {
	var (
		messages   []messageRow
		rejections []rejectionRow
		places     []Place
	)
	lineCount := 0
	for _, m := range b.Messages {
		lineCount += len(m.Lines)
	}
	lines := make([]Line, 0, lineCount)
	for _, m := range b.Messages {
		messages = append(messages, messageRow{m, uint32(len(m.Lines)), uint32(len(m.Rejections))})
		lines, places = append(lines, m.Lines...), append(places, m.Places...)
		for _, r := range m.Rejections {
			rejections = append(rejections, rejectionRow{r.File, r.Reason, r.Excerpt, uint64(r.Line)})
		}
	}
	tables := []arrow.Record{
		originTable.Record([]string{b.Origin}), messageTable.Record(messages),
		lineTable.Record(lines), termTable.Record(b.Terms), rejectionTable.Record(rejections),
	}
	if len(places) > 0 {
		tables = append(tables, placeTable.Record(places))
	}
	return columnar.Seal(magic, tables...)
}

// Decode reads what [Batch.Encode] wrote. A batch that it returns is safe to apply.
func Decode(data []byte) (*Batch, error) {
	tables, err := columnar.Open(magic, data, 5)
	if err != nil {
		return nil, fmt.Errorf("batch: %w", err)
	}
	origin, originErr := originTable.Rows(tables[0])
	messages, messagesErr := messageTable.Rows(tables[1])
	lines, linesErr := lineTable.Rows(tables[2])
	terms, termsErr := termTable.Rows(tables[3])
	rejections, rejectionsErr := rejectionTable.Rows(tables[4])
	var places []Place
	if len(tables) > 5 {
		places, err = placeTable.Rows(tables[5])
	}
	if err := errors.Join(err, originErr, messagesErr, linesErr, termsErr, rejectionsErr); err != nil {
		return nil, fmt.Errorf("batch: %w", err)
	}
	if len(origin) != 1 || len(places) > 0 && len(places) != len(lines) || !validLines(lines, len(terms)) {
		return nil, fmt.Errorf("batch: %w: its tables do not agree", columnar.ErrDamaged)
	}
	batch := &Batch{Origin: origin[0], Terms: terms}
	for _, row := range messages {
		if int(row.lines) > len(lines) || int(row.listed) > len(rejections) || row.Kind > Marker {
			return nil, fmt.Errorf("batch: %w: message %d passes the end of its tables", columnar.ErrDamaged, row.Seq)
		}
		row.Lines, lines = lines[:row.lines], lines[row.lines:]
		if len(places) > 0 {
			row.Places, places = places[:row.lines], places[row.lines:]
		}
		for _, r := range rejections[:row.listed] {
			row.Rejections = append(row.Rejections, schema.Rejection{
				Version: schema.MessageVersion, AsOf: row.Seq, File: r.file, Line: int(r.line), Reason: r.reason, Excerpt: r.excerpt,
			})
		}
		rejections = rejections[row.listed:]
		batch.Messages = append(batch.Messages, row.Message)
	}
	return batch, nil
}

func validLines(lines []Line, terms int) bool {
	var postings []bag.Posting
	lastSeenIn := make([]int32, terms)
	for i, line := range lines {
		if line.Op > document.Delete {
			return false
		}
		postings = bag.Unpack(postings[:0], line.Postings)
		for _, p := range postings {
			if int(p.Term) >= terms || p.Count == 0 || lastSeenIn[p.Term] == int32(i+1) {
				return false
			}
			lastSeenIn[p.Term] = int32(i + 1)
		}
	}
	return true
}

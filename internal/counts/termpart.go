package counts

import (
	"errors"
	"fmt"
	"slices"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// Name is how a term is indexed and how it is shown.
type Name struct {
	Term    string
	Display string
}

type nameRow struct {
	id uint32
	Name
}

type sumsRow struct {
	id uint32
	Sums
}

var (
	termPartMagic = columnar.Magic{'F', 'Q', 'T', 'E'}

	nameTable = columnar.NewTable("terms.names",
		columnar.Number(func(r *nameRow) *uint32 { return &r.id }),
		columnar.String(func(r *nameRow) *string { return &r.Term }),
		columnar.String(func(r *nameRow) *string { return &r.Display }))
	sumsTable = columnar.NewTable("terms.sums",
		columnar.Number(func(r *sumsRow) *uint32 { return &r.id }),
		columnar.Number(func(r *sumsRow) *uint64 { return &r.Frequency }),
		columnar.Number(func(r *sumsRow) *uint32 { return &r.Documents }),
		columnar.Number(func(r *sumsRow) *uint64 { return &r.spreadHigh }),
		columnar.Number(func(r *sumsRow) *uint64 { return &r.spreadLow }))
)

// TermPart is an immutable piece of the term table: the new values of the rows
// that changed. A corpus has a chain of them, in which later rows win.
type TermPart struct {
	names, sums arrow.Record
}

// NewTermParts copies rows of a term table into parts: the names of the ids in named, and the sums
// of those in summed. It then points names at the parts' memory. Each part is small enough to fit in
// memory that the heap has already.
func NewTermParts(names []Name, sums []Sums, named, summed []uint32) (parts []*TermPart) {
	const mostRows = 1 << 18
	var (
		nameRows []nameRow
		sumsRows []sumsRow
	)
	for from := 0; from == 0 || from < max(len(named), len(summed)); from += mostRows {
		piece := func(ids []uint32) []uint32 { return ids[min(from, len(ids)):min(from+mostRows, len(ids))] }
		nameRows, sumsRows = slices.Grow(nameRows[:0], len(piece(named))), slices.Grow(sumsRows[:0], len(piece(summed)))
		for _, id := range piece(named) {
			nameRows = append(nameRows, nameRow{id, names[id]})
		}
		for _, id := range piece(summed) {
			sumsRows = append(sumsRows, sumsRow{id, sums[id]})
		}
		part := &TermPart{names: nameTable.Record(nameRows), sums: sumsTable.Record(sumsRows)}
		part.lendNames(names)
		parts = append(parts, part)
	}
	return parts
}

// Encode returns the part as Arrow tables in an envelope.
func (p *TermPart) Encode() ([]byte, error) { return columnar.Seal(termPartMagic, p.names, p.sums) }

// DecodeTermPart reads what [TermPart.Encode] wrote.
func DecodeTermPart(data []byte) (*TermPart, error) {
	tables, err := columnar.Open(termPartMagic, data, 2)
	if err != nil {
		return nil, err
	}
	_, namesErr := nameTable.View(tables[0])
	_, sumsErr := sumsTable.View(tables[1])
	if err := errors.Join(namesErr, sumsErr); err != nil {
		return nil, err
	}
	return &TermPart{names: tables[0], sums: tables[1]}, nil
}

// NamedIDs returns the ids whose names the part holds.
func (p *TermPart) NamedIDs() []uint32 { return columnar.Values[uint32](p.names.Column(0)) }

// SummedIDs returns the ids whose sums the part holds.
func (p *TermPart) SummedIDs() []uint32 { return columnar.Values[uint32](p.sums.Column(0)) }

// lendNames points a table's names at the part's equal ones, which spares the collector a small object for each.
func (p *TermPart) lendNames(names []Name) {
	terms, displays := p.names.Column(1).(*array.String), p.names.Column(2).(*array.String)
	for i, id := range p.NamedIDs() {
		names[id] = Name{terms.Value(i), displays.Value(i)}
	}
}

// Overlay writes the part's rows over a term table that is not paged.
func (p *TermPart) Overlay(names []Name, sums []Sums) error {
	return p.overlay(len(names), func(id uint32, name Name) { names[id] = name }, func(id uint32, totals Sums) { sums[id] = totals })
}

func (p *TermPart) overlay(slots int, setName func(uint32, Name), setSums func(uint32, Sums)) error {
	nameRows, namesErr := nameTable.View(p.names)
	sumsRows, sumsErr := sumsTable.View(p.sums)
	if err := errors.Join(namesErr, sumsErr); err != nil {
		return err
	}
	outOfRange := func(id uint32) error {
		return fmt.Errorf("%w: term id %d, in a table of %d", columnar.ErrDamaged, id, slots)
	}
	for row := range nameRows.All() {
		if int(row.id) >= slots {
			return outOfRange(row.id)
		}
		setName(row.id, row.Name)
	}
	for row := range sumsRows.All() {
		if int(row.id) >= slots {
			return outOfRange(row.id)
		}
		if setSums(row.id, row.Sums); row.Documents == 0 {
			setName(row.id, Name{})
		}
	}
	return nil
}

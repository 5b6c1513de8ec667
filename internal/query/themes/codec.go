package themes

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/schema"
)

// format is the version of the stored form. It is part of a stored model's settings.
const format = 1

type fitRow struct {
	weighting, reason string
	lastID, sample    uint64
}

type termRow struct {
	term   string
	weight float32
}

type nameRow struct {
	place uint32
	schema.GroupTerm
	phrase
}

var (
	modelMagic = columnar.Magic{'F', 'Q', 'T', 'H'}

	fitTable = columnar.NewTable("themes.fit",
		columnar.String(func(r *fitRow) *string { return &r.weighting }),
		columnar.String(func(r *fitRow) *string { return &r.reason }),
		columnar.Number(func(r *fitRow) *uint64 { return &r.lastID }),
		columnar.Number(func(r *fitRow) *uint64 { return &r.sample }))
	idTable   = columnar.NewTable("themes.ids", columnar.Number(func(id *uint64) *uint64 { return id }))
	termTable = columnar.NewTable("themes.terms",
		columnar.String(func(r *termRow) *string { return &r.term }),
		columnar.Number(func(r *termRow) *float32 { return &r.weight }))
	directionTable = columnar.NewTable("themes.directions", columnar.Number(func(value *float32) *float32 { return value }))
	nameTable      = columnar.NewTable("themes.names",
		columnar.Number(func(r *nameRow) *uint32 { return &r.place }),
		columnar.String(func(r *nameRow) *string { return &r.Term }),
		columnar.String(func(r *nameRow) *string { return &r.Display }),
		columnar.Number(func(r *nameRow) *float64 { return &r.Score }),
		columnar.Strings(func(r *nameRow) *[]string { return &r.terms }),
		columnar.String(func(r *nameRow) *string { return &r.text }))
)

func (m *Model) encode() ([]byte, error) {
	var (
		ids   []uint64
		terms []termRow
		names []nameRow
	)
	for place, t := range m.themes {
		ids = append(ids, t.id)
		for i, term := range t.terms {
			names = append(names, nameRow{uint32(place), term, t.phrases[i]})
		}
	}
	for column, term := range m.terms {
		terms = append(terms, termRow{term, m.weights[column]})
	}
	return columnar.Seal(modelMagic, fitTable.Record([]fitRow{{string(m.weighting), m.reason, m.lastID, uint64(m.sample)}}),
		idTable.Record(ids), termTable.Record(terms), columnar.Share(directionTable, m.directions.Data), nameTable.Record(names))
}

func decode(data []byte) (*Model, error) {
	tables, err := columnar.Open(modelMagic, data, 5)
	if err != nil {
		return nil, err
	}
	fits, fitErr := fitTable.Rows(tables[0])
	ids, idsErr := idTable.Rows(tables[1])
	terms, termsErr := termTable.Rows(tables[2])
	_, directionsErr := directionTable.View(tables[3])
	names, namesErr := nameTable.Rows(tables[4])
	if err := cmp.Or(fitErr, idsErr, termsErr, directionsErr, namesErr); err != nil {
		return nil, err
	}
	directions := columnar.Values[float32](tables[3].Column(0))
	if len(fits) != 1 || len(ids) > Most || len(directions) != len(terms)*len(ids) ||
		slices.ContainsFunc(names, func(r nameRow) bool { return int(r.place) >= len(ids) }) {
		return nil, fmt.Errorf("%w: the tables of the themes do not agree", columnar.ErrDamaged)
	}
	m := &Model{
		lastID: fits[0].lastID, sample: int(fits[0].sample), reason: fits[0].reason, themes: make([]theme, len(ids)),
		directions: linalg.Dense{Rows: len(terms), Cols: len(ids), Stride: len(ids), Data: directions},
	}
	m.weighting = lsi.Weighting(fits[0].weighting)
	for _, row := range terms {
		m.terms, m.weights = append(m.terms, row.term), append(m.weights, row.weight)
	}
	for place, id := range ids {
		m.themes[place].id = id
	}
	for _, row := range names {
		t := &m.themes[row.place]
		t.terms, t.phrases = append(t.terms, row.GroupTerm), append(t.phrases, row.phrase)
	}
	return m, nil
}

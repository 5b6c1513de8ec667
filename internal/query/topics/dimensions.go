package topics

import (
	"cmp"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

type cutsRow struct {
	schemeRow
	documents, terms, pl, amdl, pa uint64
	estimated                      uint8
	reason                         string
}

type screeRow struct {
	dimension   uint64
	value, null float64
}

var (
	dimensionsMagic = columnar.Magic{'F', 'Q', 'D', 'I'}

	cutsTable = columnar.NewTable("dimensions.cuts",
		columnar.String(func(r *cutsRow) *string { return &r.weighting }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.minDF }),
		columnar.Number(func(r *cutsRow) *uint8 { return &r.normalize }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.documents }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.terms }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.pl }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.amdl }),
		columnar.Number(func(r *cutsRow) *uint64 { return &r.pa }),
		columnar.Number(func(r *cutsRow) *uint8 { return &r.estimated }),
		columnar.String(func(r *cutsRow) *string { return &r.reason }))
	screeTable = columnar.NewTable("dimensions.scree",
		columnar.Number(func(r *screeRow) *uint64 { return &r.dimension }),
		columnar.Number(func(r *screeRow) *float64 { return &r.value }),
		columnar.Number(func(r *screeRow) *float64 { return &r.null }))
)

// EncodeDimensions returns a measurement as Arrow tables in an envelope.
func EncodeDimensions(d *lsi.Dimensions) ([]byte, error) {
	cuts := cutsRow{
		schemeRow: rowOf(d.Scheme), documents: uint64(d.Documents), terms: uint64(d.Terms),
		pl: uint64(d.PL), amdl: uint64(d.AMDL), pa: uint64(d.PA), estimated: columnar.Bit(d.Estimated), reason: d.Reason,
	}
	scree := make([]screeRow, len(d.Scree))
	for i, point := range d.Scree {
		scree[i] = screeRow{uint64(point.Dimension), point.Value, point.Null}
	}
	return columnar.Seal(dimensionsMagic, cutsTable.Record([]cutsRow{cuts}), screeTable.Record(scree), partRecord(d.Part))
}

// DecodeDimensions reads what [EncodeDimensions] wrote.
func DecodeDimensions(data []byte) (*lsi.Dimensions, error) {
	tables, err := columnar.Open(dimensionsMagic, data, 2)
	if err != nil {
		return nil, err
	}
	cuts, cutsErr := onlyRow(cutsTable, tables[0])
	scree, screeErr := screeTable.Rows(tables[1])
	part, partErr := partOf(tables[2:])
	if err := cmp.Or(cutsErr, screeErr, partErr); err != nil {
		return nil, err
	}
	d := &lsi.Dimensions{
		Scheme: cuts.scheme(), Documents: int(cuts.documents), Terms: int(cuts.terms), Part: part,
		PL: int(cuts.pl), AMDL: int(cuts.amdl), PA: int(cuts.pa), Estimated: cuts.estimated != 0, Reason: cuts.reason,
	}
	for _, row := range scree {
		d.Scree = append(d.Scree, lsi.ScreePoint{Dimension: int(row.dimension), Value: row.value, Null: row.null})
	}
	return d, nil
}

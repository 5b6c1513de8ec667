package columnar

import (
	"fmt"
	"iter"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"

	"github.com/fqstream/fqstream/schema"
)

// Table maps the columns of an Arrow schema to the fields of a row type.
type Table[R any] struct {
	name    string
	schema  *arrow.Schema
	columns []Column[R]
}

// NewTable maps the schema of this name, given its columns in order.
func NewTable[R any](name string, columns ...Column[R]) Table[R] {
	table := Table[R]{name: name, schema: schema.Table(name), columns: columns}
	if table.schema == nil || table.schema.NumFields() != len(columns) {
		panic(fmt.Sprintf("columnar: the schema has no table %q of %d columns", name, len(columns)))
	}
	return table
}

// Schema returns the table's columns.
func (t Table[R]) Schema() *arrow.Schema { return t.schema }

// First returns the table as it was when it had only its first n columns.
func (t Table[R]) First(n int) Table[R] {
	return Table[R]{name: t.name, schema: arrow.NewSchema(t.schema.Fields()[:n], nil), columns: t.columns[:n]}
}

// Record copies the rows into an Arrow table.
func (t Table[R]) Record(rows []R) arrow.Record {
	arrays := make([]arrow.Array, len(t.columns))
	for i, column := range t.columns {
		arrays[i] = array.MakeFromData(column.build(t.schema.Field(i).Type, rows))
	}
	return array.NewRecord(t.schema, arrays, int64(len(rows)))
}

// View gives access by row to an Arrow table.
type View[R any] struct {
	readers []func(i int, row *R)
	length  int
}

// View checks that the record is a table of this kind.
func (t Table[R]) View(record arrow.Record) (View[R], error) {
	if !record.Schema().Equal(t.schema) {
		return View[R]{}, fmt.Errorf("%w: the columns are not those of %s", ErrDamaged, t.name)
	}
	view := View[R]{length: int(record.NumRows())}
	for i, column := range t.columns {
		view.readers = append(view.readers, column.bind(record.Column(i)))
	}
	return view, nil
}

// Read fills row from the table. Its strings and bytes share the table's memory.
func (v View[R]) Read(i int, row *R) {
	for _, read := range v.readers {
		read(i, row)
	}
}

// All yields each row in turn, in the same memory.
func (v View[R]) All() iter.Seq[*R] {
	return func(yield func(*R) bool) {
		var row R
		for i := range v.length {
			if v.Read(i, &row); !yield(&row) {
				return
			}
		}
	}
}

// Rows reads every row of a record. Their strings and bytes share its memory.
func (t Table[R]) Rows(record arrow.Record) ([]R, error) {
	view, err := t.View(record)
	if err != nil {
		return nil, err
	}
	rows := make([]R, view.length)
	for i := range rows {
		view.Read(i, &rows[i])
	}
	return rows, nil
}

// Package export writes a corpus's tables as Arrow IPC, CSV and JSON Lines. A table
// is made one record batch at a time, so writing takes little memory beyond its source.
package export

import (
	"iter"
	"strconv"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"

	"github.com/fqstream/fqstream/schema"
)

// Version is that of the tables' columns.
const Version = 1

// A batch ends at whichever limit comes first. Arrow's offsets allow 2 GiB of text in a column.
const (
	batchRows  = 16384
	batchBytes = 16 << 20
)

// Table is a schema and its rows.
type Table struct {
	// Header says which snapshot the rows are from.
	Header  schema.Header
	schema  *arrow.Schema
	batches iter.Seq[arrow.Record]
	// failure, if set, points to why the rows ended early, once they have.
	failure *error
}

// column is a field, and how to get it from a row.
type column[R any] struct {
	field arrow.Field
	// add returns the bytes of text that it added.
	add func(array.Builder, R) int
}

func newTable[R any](header schema.Header, about map[string]string, rows iter.Seq[R], columns ...column[R]) Table {
	about["version"], about["as_of"] = strconv.Itoa(Version), strconv.FormatUint(header.AsOf, 10)
	about["corpus"], about["incarnation"] = header.Corpus, header.Incarnation
	fields := make([]arrow.Field, len(columns))
	for i, c := range columns {
		fields[i] = c.field
	}
	layout := arrow.NewSchema(fields, new(arrow.MetadataFrom(about)))
	return Table{Header: header, schema: layout, batches: func(yield func(arrow.Record) bool) {
		builder, bytes := array.NewRecordBuilder(memory.DefaultAllocator, layout), 0
		for row := range rows {
			for i, c := range columns {
				bytes += c.add(builder.Field(i), row)
			}
			if builder.Field(0).Len() == batchRows || bytes > batchBytes {
				if bytes = 0; !yield(builder.NewRecord()) {
					return
				}
			}
		}
		if builder.Field(0).Len() > 0 {
			yield(builder.NewRecord())
		}
	}}
}

func text[R any](name string, of func(R) string) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.BinaryTypes.String}, func(b array.Builder, row R) int {
		value := of(row)
		b.(*array.StringBuilder).Append(value)
		return len(value)
	}}
}

// keptText makes a column of text, which is null where the corpus does not have it.
func keptText[R any](name string, of func(R) (value []byte, known bool)) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true}, func(b array.Builder, row R) int {
		value, known := of(row)
		if known {
			b.(*array.StringBuilder).BinaryBuilder.Append(value)
		} else {
			b.AppendNull()
		}
		return len(value)
	}}
}

// holdsJSON marks a column of text that is JSON.
var holdsJSON = arrow.MetadataFrom(map[string]string{"content": "json"})

// rawJSON makes a column of JSON text, which is null where a row has none.
func rawJSON[R any](name string, of func(R) string) column[R] {
	field := arrow.Field{Name: name, Type: arrow.BinaryTypes.String, Nullable: true, Metadata: holdsJSON}
	return column[R]{field, func(b array.Builder, row R) int {
		value := of(row)
		b.(*array.StringBuilder).AppendValues([]string{value}, []bool{value != ""})
		return len(value)
	}}
}

func texts[R any](name string, of func(R) []string) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.ListOf(arrow.BinaryTypes.String)}, func(b array.Builder, row R) (bytes int) {
		list := b.(*array.ListBuilder)
		list.Append(true)
		for _, value := range of(row) {
			list.ValueBuilder().(*array.StringBuilder).Append(value)
			bytes += len(value)
		}
		return bytes
	}}
}

// integer makes a signed column, since a difference of unsigned counts wraps around in a data frame.
func integer[R any](name string, of func(R) uint64) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Int64}, func(b array.Builder, row R) int {
		b.(*array.Int64Builder).Append(int64(of(row)))
		return 0
	}}
}

func float[R any](name string, of func(R) float32) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.PrimitiveTypes.Float32}, func(b array.Builder, row R) int {
		b.(*array.Float32Builder).Append(of(row))
		return 0
	}}
}

func moment[R any](name string, of func(R) (microseconds int64, known bool)) column[R] {
	return column[R]{arrow.Field{Name: name, Type: arrow.FixedWidthTypes.Timestamp_us, Nullable: true}, func(b array.Builder, row R) int {
		value, known := of(row)
		b.(*array.TimestampBuilder).AppendValues([]arrow.Timestamp{arrow.Timestamp(value)}, []bool{known})
		return 0
	}}
}

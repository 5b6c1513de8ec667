package columnar

import (
	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
)

// Column ties one Arrow column to one field of a row.
//
// Columns are built at their exact size. Arrow's builders double their buffers
// as they grow, and segments stay in memory for long.
type Column[R any] struct {
	build func(dataType arrow.DataType, rows []R) arrow.ArrayData
	bind  func(column arrow.Array) func(i int, row *R)
}

type number interface {
	~uint8 | ~uint32 | ~uint64 | ~int32 | ~int64 | ~float32 | ~float64
}

// Number is a column of integers, floats or timestamps.
func Number[R any, N number](field func(*R) *N) Column[R] {
	return Column[R]{
		build: func(dataType arrow.DataType, rows []R) arrow.ArrayData {
			values := make([]N, len(rows))
			for i := range rows {
				values[i] = *field(&rows[i])
			}
			return numberData(dataType, values)
		},
		bind: func(column arrow.Array) func(int, *R) {
			values := Values[N](column)
			return func(i int, row *R) { *field(row) = values[i] }
		},
	}
}

// String is a column of UTF-8 strings.
func String[R any](field func(*R) *string) Column[R] {
	return Column[R]{
		build: func(dataType arrow.DataType, rows []R) arrow.ArrayData {
			return textData(dataType, len(rows), func(i int) string { return *field(&rows[i]) })
		},
		bind: func(column arrow.Array) func(int, *R) {
			values := column.(*array.String)
			return func(i int, row *R) { *field(row) = values.Value(i) }
		},
	}
}

// Bytes is a column of byte strings.
func Bytes[R any](field func(*R) *[]byte) Column[R] {
	return Column[R]{
		build: func(dataType arrow.DataType, rows []R) arrow.ArrayData {
			return textData(dataType, len(rows), func(i int) []byte { return *field(&rows[i]) })
		},
		bind: func(column arrow.Array) func(int, *R) {
			values := column.(*array.Binary)
			return func(i int, row *R) { *field(row) = values.Value(i) }
		},
	}
}

// Strings is a column of lists of strings. An empty list reads as nil.
func Strings[R any](field func(*R) *[]string) Column[R] {
	return Column[R]{
		build: func(dataType arrow.DataType, rows []R) arrow.ArrayData {
			offsets, items := flatten(rows, field)
			child := textData(arrow.BinaryTypes.String, len(items), func(i int) string { return items[i] })
			return listData(dataType, offsets, child)
		},
		bind: func(column arrow.Array) func(int, *R) {
			list := column.(*array.List)
			return func(i int, row *R) { *field(row) = AppendStrings(nil, list, i) }
		},
	}
}

// AppendStrings appends row i of a [Strings] column to dst.
func AppendStrings(dst []string, column *array.List, i int) []string {
	items := column.ListValues().(*array.String)
	for at, end := column.ValueOffsets(i); at < end; at++ {
		dst = append(dst, items.Value(int(at)))
	}
	return dst
}

// Values returns a [Number] column as a slice that shares its memory.
func Values[N number](column arrow.Array) []N {
	if column.Len() == 0 {
		return nil
	}
	return Items[N](column.Data().Buffers()[1].Bytes())[column.Data().Offset():][:column.Len()]
}

func buffer[N number](values []N) *memory.Buffer {
	return memory.NewBufferBytes(Section(values))
}

func numberData[N number](dataType arrow.DataType, values []N) arrow.ArrayData {
	return array.NewData(dataType, len(values), []*memory.Buffer{nil, buffer(values)}, nil, 0, 0)
}

func textData[T string | []byte](dataType arrow.DataType, count int, at func(int) T) arrow.ArrayData {
	offsets := make([]int32, count+1)
	for i := range count {
		offsets[i+1] = offsets[i] + int32(len(at(i)))
	}
	text := make([]byte, 0, offsets[count])
	for i := range count {
		text = append(text, at(i)...)
	}
	return array.NewData(dataType, count, []*memory.Buffer{nil, buffer(offsets), buffer(text)}, nil, 0, 0)
}

func listData(dataType arrow.DataType, offsets []int32, child arrow.ArrayData) arrow.ArrayData {
	return array.NewData(dataType, len(offsets)-1, []*memory.Buffer{nil, buffer(offsets)}, []arrow.ArrayData{child}, 0, 0)
}

func flatten[R, T any](rows []R, field func(*R) *[]T) (offsets []int32, items []T) {
	offsets = make([]int32, len(rows)+1)
	for i := range rows {
		offsets[i+1] = offsets[i] + int32(len(*field(&rows[i])))
	}
	items = make([]T, 0, offsets[len(rows)])
	for i := range rows {
		items = append(items, *field(&rows[i])...)
	}
	return offsets, items
}

// Bit returns a boolean as the number that a table stores for it.
func Bit(set bool) uint8 {
	if set {
		return 1
	}
	return 0
}

package columnar

import (
	"fmt"
	"unsafe"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/apache/arrow/go/v15/arrow/memory"
	"github.com/cespare/xxhash/v2"
)

// Flat is a list of arrays as this machine holds them in memory, so that they can be used straight from a mapped file.
// They must not be changed, and they last only while the Flat is reachable: whatever is to outlive it must be a copy.
type Flat struct {
	Sections [][]byte
	// Mapped is false if the sections are on the heap.
	Mapped bool
	// OnUse, if it is set, is what [Flat.Use] calls.
	OnUse func() error
}

// Use fails if the sections' file has been altered. It is for files that are many, and seldom read: once it has
// been called, only work that calls it checks the file, so every reader must. f may be nil.
func (f *Flat) Use() error {
	if f == nil || f.OnUse == nil {
		return nil
	}
	return f.OnUse()
}

// Shelf returns what is kept of one stored object under a name, and first builds that if nothing is.
// A name is a kind, or a kind and a variant with a dot between them. A new variant replaces the others of its kind.
type Shelf func(name string, build func() ([][]byte, error)) (*Flat, error)

// VariantName names the variant of a kind that is made with these settings from these arrays.
func VariantName(kind, settings string, arrays ...[]byte) string {
	hash := xxhash.New()
	_, _ = hash.WriteString(settings) // Hashing cannot fail.
	for _, array := range arrays {
		_, _ = hash.Write(array)
	}
	return fmt.Sprintf("%s.%016x", kind, hash.Sum64())
}

// OnHeap is a [Shelf] that keeps nothing.
func OnHeap(_ string, build func() ([][]byte, error)) (*Flat, error) {
	sections, err := build()
	return &Flat{Sections: sections}, err
}

// Section returns the memory of a slice whose items hold no pointers.
func Section[T any](items []T) []byte {
	var item T
	return unsafe.Slice((*byte)(unsafe.Pointer(unsafe.SliceData(items))), len(items)*int(unsafe.Sizeof(item)))
}

// Items is the inverse of [Section].
func Items[T any](section []byte) []T {
	if len(section) == 0 {
		return nil
	}
	var item T
	return unsafe.Slice((*T)(unsafe.Pointer(unsafe.SliceData(section))), len(section)/int(unsafe.Sizeof(item)))
}

// Flatten returns the buffers of some tables, after a section that has the length of each of their arrays.
func Flatten(tables ...arrow.Record) [][]byte {
	var (
		lengths  []int64
		sections = [][]byte{nil}
		add      func(data arrow.ArrayData)
	)
	add = func(data arrow.ArrayData) {
		lengths = append(lengths, int64(data.Len()))
		for _, buffer := range data.Buffers()[1:] { // The first would mark nulls, which no table has.
			if buffer == nil {
				buffer = new(memory.Buffer)
			}
			sections = append(sections, buffer.Bytes())
		}
		for _, child := range data.Children() {
			add(child)
		}
	}
	for _, table := range tables {
		for _, column := range table.Columns() {
			add(column.Data())
		}
	}
	sections[0] = Section(lengths)
	return sections
}

// Unflatten is the inverse of [Flatten], given the tables' schemas. The tables use the sections' memory.
func Unflatten(sections [][]byte, schemas ...*arrow.Schema) []arrow.Record {
	lengths, rest := Items[int64](sections[0]), sections[1:]
	var next func(dataType arrow.DataType) arrow.ArrayData
	next = func(dataType arrow.DataType) arrow.ArrayData {
		length, buffers := int(lengths[0]), []*memory.Buffer{nil}
		lengths = lengths[1:]
		for range dataType.Layout().Buffers[1:] {
			buffers, rest = append(buffers, memory.NewBufferBytes(rest[0])), rest[1:]
		}
		var children []arrow.ArrayData
		if list, isList := dataType.(*arrow.ListType); isList {
			children = append(children, next(list.Elem()))
		}
		return array.NewData(dataType, length, buffers, children, 0, 0)
	}
	tables := make([]arrow.Record, len(schemas))
	for i, schema := range schemas {
		var columns []arrow.Array
		for _, field := range schema.Fields() {
			columns = append(columns, array.MakeFromData(next(field.Type)))
		}
		tables[i] = array.NewRecord(schema, columns, int64(columns[0].Len()))
	}
	if len(rest) > 0 {
		panic(fmt.Sprintf("columnar: %d sections belong to no table", len(rest)))
	}
	return tables
}

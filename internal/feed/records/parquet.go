package records

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/parquet-go/parquet-go"
)

// Parquet reads each row as an object, of up to limit bytes. A nested column is named a.b, and a list is an
// array. Columns that are not wanted, which may be images or vectors, are never read and are given as null.
func Parquet(input io.ReaderAt, size int64, wanted func(column string) bool, limit int, yield Yield) error {
	if err := checkFooter(input, size); err != nil {
		return err
	}
	file, err := parquet.OpenFile(input, size, parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return fmt.Errorf("the Parquet file cannot be read: %w", err)
	}
	t := parquetTable{input: input, file: file, wanted: wanted, limit: limit}
	for group := range file.RowGroups() {
		if more, err := t.readGroup(group, yield); !more {
			return err
		}
	}
	if int64(t.rows) < file.NumRows() {
		return fmt.Errorf("the Parquet file declares %d rows and holds %d: write it again", file.NumRows(), t.rows)
	}
	return nil
}

type parquetTable struct {
	input  io.ReaderAt
	file   *parquet.File
	wanted func(string) bool
	limit  int
	rows   int
}

func (t *parquetTable) readGroup(index int, yield Yield) (more bool, err error) {
	group := t.file.RowGroups()[index]
	if group.NumRows() == 0 {
		return true, nil
	}
	var columns []*parquetColumn
	for i, path := range t.file.Schema().Columns() {
		leaf, _ := t.file.Schema().Lookup(path...)
		column := &parquetColumn{name: columnName(path), leaf: leaf}
		if columns = append(columns, column); !t.wanted(column.name) {
			continue
		}
		if err := checkPages(t.input, &t.file.Metadata().RowGroups[index].Columns[i].MetaData); err != nil {
			return false, column.failure(err)
		}
		column.values = parquet.NewColumnChunkValueReader(group.ColumnChunks()[i])
		defer func() { _ = column.values.Close() }() // Nothing was written.
	}
	var object []byte
	for range group.NumRows() {
		t.rows++
		record := Record{Line: t.rows}
		object = append(object[:0], '{')
		for i, column := range columns {
			if i > 0 {
				object = append(object, ',')
			}
			object, _ = jsontext.AppendQuote(object, column.name) // An invalid byte in a name is replaced.
			if object, err = column.appendRow(append(object, ':'), t.limit); err != nil {
				return false, column.failure(err)
			}
			record.Fault, column.fault = cmp.Or(record.Fault, column.fault), nil
		}
		if record.Object = append(object, '}'); len(object) > t.limit {
			record.Fault = fmt.Errorf("the row passes the limit of %s: split the document", humanize.IBytes(uint64(t.limit)))
		}
		if !yield(record) {
			return false, nil
		}
	}
	return true, nil
}

// columnName leaves out the two levels that Parquet puts inside each list.
func columnName(path []string) string {
	path = slices.Clone(path)
	for i := 1; i < len(path); i++ {
		if path[i] == "list" || path[i] == "bag" || path[i] == "array" {
			path = slices.Delete(path, i, min(i+2, len(path)))
			i--
		}
	}
	return strings.Join(path, ".")
}

type parquetColumn struct {
	name string
	leaf parquet.LeafColumn
	// values is nil if the column is not wanted.
	values parquet.ColumnChunkValueReader
	buffer [64]parquet.Value
	unread []parquet.Value
	// fault is why the current row's value cannot be given.
	fault error
}

func (c *parquetColumn) failure(err error) error {
	if errors.Is(err, io.EOF) {
		err = errors.New("it has fewer values than rows")
	}
	return fmt.Errorf("the Parquet column %.60q cannot be read (%v): write the file again, or export it as JSON Lines", c.name, err) //nolint:errorlint // It must not pass for the end of a gzip.
}

// appendRow appends the values of the next row. Once dst has passed the limit it only skips them.
func (c *parquetColumn) appendRow(dst []byte, limit int) ([]byte, error) {
	if c.values == nil {
		return append(dst, "null"...), nil
	}
	isList := c.leaf.MaxRepetitionLevel > 0
	if isList {
		dst = append(dst, '[')
	}
	for taken, written := 0, 0; taken == 0 || isList; taken++ {
		if len(c.unread) == 0 {
			n, err := c.values.ReadValues(c.buffer[:])
			if c.unread = c.buffer[:n]; n == 0 && taken > 0 && errors.Is(err, io.EOF) {
				break
			} else if n == 0 {
				return dst, cmp.Or(err, io.ErrNoProgress)
			}
		}
		value := c.unread[0]
		if taken > 0 && value.RepetitionLevel() == 0 { // It begins the next row.
			break
		}
		if c.unread = c.unread[1:]; len(dst) > limit || isList && value.IsNull() {
			continue
		}
		if written++; written > 1 {
			dst = append(dst, ',')
		}
		var err error
		if dst, err = appendValue(dst, value, c.leaf.Node.Type().LogicalType()); err != nil {
			c.fault = fmt.Errorf("the column %.60q is not UTF-8 text: name another", c.name)
		}
	}
	if isList {
		dst = append(dst, ']')
	}
	return dst, nil
}

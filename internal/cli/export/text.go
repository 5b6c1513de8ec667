package export

import (
	"io"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/apache/arrow/go/v15/arrow"
	"github.com/apache/arrow/go/v15/arrow/array"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/render"
)

// lineWriter writes each row as a line: its cells, each after a prefix of its own, and then an ending.
type lineWriter struct {
	to       io.Writer
	prefixes []string
	ending   string
	cell     func(line []byte, field arrow.Field, column arrow.Array, row int) []byte
}

func (w *lineWriter) Write(batch arrow.Record) error {
	var line []byte
	fields, columns := batch.Schema().Fields(), batch.Columns()
	for row := range int(batch.NumRows()) {
		line = line[:0]
		for i, column := range columns {
			line = w.cell(append(line, w.prefixes[i]...), fields[i], column, row)
		}
		line = append(line, w.ending...)
		if _, err := w.to.Write(line); err != nil {
			return err
		}
	}
	return nil
}

func (*lineWriter) Close() error { return nil }

func newJSONLWriter(to io.Writer, layout *arrow.Schema) *lineWriter {
	w, before := &lineWriter{to: to, ending: "}\n", cell: appendJSON}, "{"
	for _, field := range layout.Fields() {
		w.prefixes, before = append(w.prefixes, before+`"`+field.Name+`":`), ","
	}
	return w
}

func appendJSON(line []byte, field arrow.Field, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return append(line, "null"...)
	}
	switch column := column.(type) {
	case *array.Int64:
		return strconv.AppendInt(line, column.Value(row), 10)
	case *array.Float32:
		return strconv.AppendFloat(line, float64(column.Value(row)), 'g', -1, 32)
	case *array.Timestamp:
		return append(time.UnixMicro(int64(column.Value(row))).UTC().AppendFormat(append(line, '"'), time.RFC3339Nano), '"')
	case *array.List:
		line = append(line, '[')
		for i, item := range columnar.AppendStrings(nil, column, row) {
			if i > 0 {
				line = append(line, ',')
			}
			line = appendQuoted(line, item)
		}
		return append(line, ']')
	}
	value := column.(*array.String).Value(row)
	if field.HasMetadata() && field.Metadata.Equal(holdsJSON) {
		compact := jsontext.Value(value)
		_ = compact.Compact() // It was checked when it was fed. Its white space could hold control characters.
		return append(line, render.SafeJSON(compact)...)
	}
	return appendQuoted(line, value)
}

func appendQuoted(line []byte, value string) []byte {
	quoted, _ := jsontext.AppendQuote(line, value) // It has replaced any invalid UTF-8.
	return append(quoted[:len(line)], render.SafeJSON(quoted[len(line):])...)
}

func newCSVWriter(to io.Writer, layout *arrow.Schema) (*lineWriter, error) {
	w, header, before := &lineWriter{to: to, ending: "\r\n", cell: appendCSV}, "", ""
	for _, field := range layout.Fields() {
		w.prefixes, header, before = append(w.prefixes, before), header+before+field.Name, ","
	}
	_, err := io.WriteString(to, header+w.ending)
	return w, err
}

func appendCSV(line []byte, field arrow.Field, column arrow.Array, row int) []byte {
	if column.IsNull(row) {
		return line
	}
	switch column := column.(type) {
	case *array.String:
		return appendCell(line, column.Value(row))
	case *array.List:
		return appendCell(line, string(appendJSON(nil, field, column, row)))
	}
	return appendJSON(line, field, column, row)
}

// appendCell quotes all text, so that a spreadsheet which also splits at ; or a tab finds no formula after one.
func appendCell(line []byte, value string) []byte {
	line = append(line, '"')
	if isFormula(value) {
		line = append(line, '\'')
	}
	return append(append(line, strings.ReplaceAll(value, `"`, `""`)...), '"')
}

// isFormula reports whether a spreadsheet might run a cell as a formula, even
// one that trims the cell first, or takes full-width signs for plain ones.
func isFormula(value string) bool {
	first, _ := utf8.DecodeRuneInString(strings.TrimLeftFunc(value, func(r rune) bool { return unicode.IsSpace(r) || unicode.IsControl(r) }))
	return strings.ContainsRune("=+-@＝＋－＠", first) || strings.HasPrefix(value, "\t") || strings.HasPrefix(value, "\r")
}

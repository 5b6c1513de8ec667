package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"slices"
)

// separators are tried on a header, in order.
var separators = []rune{',', ';', '\t', '|'}

// noSeparator stands in for the separator of a table of one column, whose commas are text.
const noSeparator = '\uffff'

// headerRows is how many rows may come before the header, not counting blank lines.
const headerRows = 100

func tableFormat(separator rune) string {
	if separator == '\t' {
		return FormatTSV
	}
	return FormatCSV
}

// findHeader reads up to the first row that names the text column, and leaves
// rows set to the separator that makes it so. A table with no rows gives io.EOF.
func (r *reading) findHeader(rows *rowReader) ([]string, error) {
	if r.NoHeader {
		return r.numberFirstRow(rows)
	}
	candidates := separators
	if r.delimiter != 0 {
		candidates = []rune{r.delimiter}
	}
	guess := headerGuess{shapes: map[rowShape]*shapedRows{}}
	var fault error
search:
	for range headerRows {
		var header []string
		var separator rune
		for _, candidate := range candidates {
			rows.useSeparator(candidate)
			cells, err := rows.next()
			switch {
			case errors.Is(err, io.EOF):
				break search
			case errors.Is(err, errRowTooLong):
				fault = cmp.Or(fault, r.stop(rows.line, errors.New("the row is too long for a header: check --format")))
				break search
			case rows.err != nil:
				return nil, r.readError(rows.line, err)
			case errors.Is(err, errOpenQuote) && guess.best == nil:
				fault = cmp.Or(fault, r.stop(rows.line, err))
			case err != nil || isEmptyRow(cells):
			case len(cells) > len(header) && r.namesText(cells):
				header, separator = slices.Clone(cells), candidate
			default:
				guess.add(rows.line, candidate, cells, r.checkEncoding(rows.raw))
				fault = nil
			}
			rows.rewind()
		}
		if header != nil {
			return header, r.takeHeader(rows, separator, len(header))
		}
		rows.skipLine()
	}
	switch {
	case fault != nil:
		return nil, fault
	case guess.best == nil && rows.isAtEnd():
		return nil, io.EOF
	}
	likeliest := cmp.Or(guess.best, &shapedRows{line: 1})
	return nil, r.stop(likeliest.line, cmp.Or(likeliest.fault, fmt.Errorf(
		"no header names the column %s: name the text's column with --text-field, or the separator with --delimiter; this row has %s; if there is no header, give --no-header",
		r.textNames(), quoteAll(likeliest.first))))
}

// numberFirstRow makes a header for a table that has none. With no names to show the separator, the format gives it.
func (r *reading) numberFirstRow(rows *rowReader) ([]string, error) {
	separator := cmp.Or(r.delimiter, ',')
	if r.delimiter == 0 && r.layout.Format == FormatTSV {
		separator = '\t'
	}
	r.layout.Format, r.layout.Separator = tableFormat(separator), string(separator)
	rows.useSeparator(separator)
	for {
		switch cells, err := rows.next(); {
		case errors.Is(err, io.EOF):
			return nil, err
		case err != nil:
			return nil, r.stop(rows.line, err)
		case !isEmptyRow(cells):
			rows.rewind()
			return numbered(len(cells)), nil
		}
	}
}

// headerGuess finds the row to show when none names the text column: the first
// of the shape that most rows have, which passes over a title.
type headerGuess struct {
	shapes map[rowShape]*shapedRows
	best   *shapedRows
}

// rowShape is a row's separator and number of cells. The width is 0 if only one cell is filled, as in a title.
type rowShape struct {
	separator rune
	width     int
}

type shapedRows struct {
	first       []string
	line, count int
	fault       error
}

func (g *headerGuess) add(line int, separator rune, cells []string, fault error) {
	shape := rowShape{separator: separator}
	if filled := slices.IndexFunc(cells, func(cell string) bool { return trim(cell) != "" }); !isEmptyRow(cells[filled+1:]) {
		shape.width = len(cells)
	}
	rows := g.shapes[shape]
	if rows == nil {
		rows = &shapedRows{first: slices.Clone(cells), line: line, fault: fault}
		g.shapes[shape] = rows
	}
	if shape.width > 0 {
		rows.count++
	}
	if g.best == nil || rows.count > g.best.count {
		g.best = rows
	}
}

// takeHeader moves past the header, which has been put back.
func (r *reading) takeHeader(rows *rowReader, separator rune, width int) error {
	if width == 1 && r.delimiter == 0 {
		separator = noSeparator
	} else {
		r.layout.Format, r.layout.Separator = tableFormat(separator), string(separator)
	}
	rows.useSeparator(separator)
	_, err := rows.next()
	r.layout.HeaderLine = rows.line
	if err = cmp.Or(err, r.checkEncoding(rows.raw)); err != nil {
		return r.stop(rows.line, err)
	}
	return nil
}

func (r *reading) namesText(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool {
		key := fold(cell)
		return slices.ContainsFunc(r.bindings, func(b binding) bool { return b.field == fieldText && b.key == key })
	})
}

// skipLine drops the first line of a row that has been put back.
func (rows *rowReader) skipLine() {
	_, rows.replay, _ = bytes.Cut(rows.replay, newline)
	rows.line++
}

func (rows *rowReader) isAtEnd() bool {
	_, err := rows.next()
	return errors.Is(err, io.EOF)
}

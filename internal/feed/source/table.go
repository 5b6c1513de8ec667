package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
)

// table turns the rows under a header into documents.
type table struct {
	*reading
	rows    *rowReader
	header  []string
	columns []column
	// firstWidth is how many cells the first row under the header has.
	firstWidth int
}

func (r *reading) readTable(text *bufio.Reader) error {
	t := table{reading: r, rows: newRowReader(text, r.limits.DocumentBytes, r.NoQuotes)}
	hasZeros := startsBinary(text) // Fixed-width exports pad cells with them, so the header decides.
	var err error
	switch t.header, err = r.findHeader(t.rows); {
	case err != nil && hasZeros:
		return r.refuseFile(nil, errBinary)
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	if t.columns, err = r.bindColumns(t.header); err != nil {
		return r.stop(t.rows.line, err)
	}
	for {
		cells, err := t.rows.next()
		switch {
		case err == nil:
			err = t.emitRow(cells)
		case errors.Is(err, io.EOF):
			return nil
		case errors.Is(err, errStrayQuote):
			err = r.emit(t.rows.line, t.raw(), err)
		case errors.Is(err, errRowTooLong):
			err = t.rejectLongRow()
		default:
			err = t.failure(err)
		}
		if err != nil {
			return err
		}
	}
}

func (t *table) raw() []byte { return bytes.TrimSuffix(t.rows.raw, newline) }

func (t *table) failure(err error) error {
	if errors.Is(err, errOpenQuote) {
		return t.stop(t.rows.line, err)
	}
	return t.readError(t.rows.line, err)
}

func (t *table) rejectLongRow() error {
	skipped, err := t.rows.skipRest()
	if err != nil {
		return t.failure(err)
	}
	first := t.rows.line
	t.rows.line += skipped
	return t.emit(first, t.raw(), fmt.Errorf("the row, which ends on line %d, passes the limit of %s or a million separators: split the document",
		t.rows.line+bytes.Count(t.rows.raw, newline)-1, humanize.IBytes(uint64(t.limits.DocumentBytes))))
}

func (t *table) emitRow(cells []string) error {
	if isEmptyRow(cells) || t.repeatsHeader(cells) || t.isAnnotation(cells) {
		return nil
	}
	if t.firstWidth == 0 {
		t.firstWidth = len(cells)
		if isEmptyRow(t.header[1:]) && t.isWiderHeader(cells) {
			return t.stop(t.rows.line, fmt.Errorf("both this row and line %d could be the header: remove the title, or give --delimiter if this row is text", t.layout.HeaderLine))
		}
	}
	return t.emitDraft(t.rows.line, t.raw(), t.fill(cells))
}

func (t *table) fill(cells []string) error {
	if err := t.checkEncoding(t.rows.raw); err != nil {
		return err
	}
	if err := t.checkWidth(cells); err != nil {
		return err
	}
	t.newDraft()
	for _, c := range t.columns {
		if err := t.set(c.binding, trim(cells[c.index])); err != nil {
			return err
		}
	}
	if t.draft.title == "" && isEmptyRow(t.draft.texts) {
		t.evidence.blankRows++
	} else {
		t.evidence.filledRows++
	}
	return nil
}

// checkWidth refuses a row whose cells may have slipped from under their names.
func (t *table) checkWidth(cells []string) error {
	width, want := len(cells), len(t.header)
	switch {
	case width > want && (width != t.firstWidth || !isEmptyRow(cells[want:])): // Some programs end every row with a separator.
		return fmt.Errorf("the row has %d cells and the header %d: put quotes around a cell that holds %q, or correct --delimiter",
			width, want, t.rows.separator)
	case width == 1 && want > 1 && !isEmptyRow(t.header[1:]),
		slices.ContainsFunc(t.columns, func(c column) bool { return c.index >= width }):
		return fmt.Errorf("the row has only %d of the header's %d cells: add the empty ones, or put quotes around a cell that holds a line break", width, want)
	}
	return nil
}

// repeatsHeader finds the headers inside exports that were joined with cat.
func (t *table) repeatsHeader(cells []string) bool {
	return len(cells) > 1 && slices.EqualFunc(cells, t.header, func(cell, name string) bool {
		return strings.EqualFold(strings.Trim(trim(cell), `"`), trim(name)) // A byte-order mark keeps the quotes on.
	})
}

// isAnnotation reports whether a row holds only notes, such as units or sums: the
// table has an id column, and the row is empty in every column that feeds a document.
func (t *table) isAnnotation(cells []string) bool {
	return t.columns[0].field == fieldID && len(cells) == len(t.header) &&
		!slices.ContainsFunc(t.columns, func(c column) bool { return trim(cells[c.index]) != "" })
}

// isWiderHeader reports whether the header was in truth a title that spells the text column's name.
func (t *table) isWiderHeader(cells []string) bool {
	if len(t.header) > 1 { // A spreadsheet pads a title to the table's width.
		return t.namesText(cells) && !isEmptyRow(cells[1:])
	}
	return t.delimiter == 0 && slices.ContainsFunc(separators, func(separator rune) bool {
		parts := strings.Split(cells[0], string(separator))
		return len(parts) > 1 && t.namesText(parts)
	})
}

func isEmptyRow(cells []string) bool {
	return !slices.ContainsFunc(cells, func(cell string) bool { return trim(cell) != "" })
}

package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dustin/go-humanize"
)

// csvTable is a table of separated text, in which a stray separator or quote can move cells or rows.
type csvTable struct {
	table
	rows             *rowReader
	short, swallowed suspects
}

// suspects counts the rows that were read, but perhaps not as they were meant.
type suspects struct{ count, firstLine int }

func (s *suspects) add(line int) {
	if s.count++; s.count == 1 {
		s.firstLine = line
	}
}

func (r *reading) warnOf(s *suspects, fault string) {
	if s.count > 1 {
		fault += fmt.Sprintf(" (%d such rows)", s.count)
	}
	if s.count > 0 {
		r.layout.Warnings = append(r.layout.Warnings, fmt.Sprintf("%s:%d: %s", r.layout.File, s.firstLine, fault))
	}
}

func (r *reading) readCSV(text *bufio.Reader) error {
	t := csvTable{table: table{reading: r}, rows: newRowReader(text, r.limits.DocumentBytes, r.NoQuotes)}
	defer r.warnOf(&t.short, "the row has fewer cells than the header, and the rest are taken as empty; if a cell holds a line break, put quotes around it")
	defer r.warnOf(&t.swallowed, "a quoted cell runs over lines that look like rows; if its quote is only text, give --no-quotes")
	hasZeros := startsBinary(text) // Fixed-width exports pad cells with them, so the header decides.
	header, err := r.findHeader(t.rows)
	switch {
	case err != nil && hasZeros:
		return r.refuseFile(errBinary)
	case errors.Is(err, io.EOF):
		return nil
	case err != nil:
		return err
	}
	if err := t.bind(header); err != nil {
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

func (t *csvTable) raw() []byte { return bytes.TrimSuffix(t.rows.raw, newline) }

func (t *csvTable) failure(err error) error {
	if errors.Is(err, errOpenQuote) {
		return t.stop(t.rows.line, err)
	}
	return t.readError(t.rows.line, err)
}

func (t *csvTable) rejectLongRow() error {
	skipped, err := t.rows.skipRest()
	if err != nil {
		return t.failure(err)
	}
	first := t.rows.line
	t.rows.line += skipped
	return t.emit(first, t.raw(), fmt.Errorf("the row, which ends on line %d, passes the limit of %s or a million separators: split the document",
		t.rows.line+bytes.Count(t.rows.raw, newline)-1, humanize.IBytes(uint64(t.limits.DocumentBytes))))
}

func (t *csvTable) emitRow(cells []string) error {
	if t.skips(cells) {
		return nil
	}
	if err := t.checkFirstRow(t.rows.line, cells, len(t.header) == 1 && t.delimiter == 0); err != nil {
		return err
	}
	err := t.checkEncoding(t.rows.raw)
	if err == nil {
		err = t.checkWidth(cells)
	}
	if err == nil {
		err = t.fill(cells)
	}
	if t.swallowsRows() {
		t.swallowed.add(t.rows.line)
	}
	return t.emitDraft(t.rows.line, t.raw(), err)
}

// checkWidth refuses a row whose cells may have slipped from under their names.
func (t *csvTable) checkWidth(cells []string) error {
	switch width, want := len(cells), len(t.header); {
	case width > want && (width != t.firstWidth || !isEmptyRow(cells[want:])): // Some programs end every row with a separator.
		return fmt.Errorf("the row has %d cells and the header %d: put quotes around a cell that holds %q, or correct --delimiter",
			width, want, t.rows.separator)
	case width >= want || isEmptyRow(t.header[width:]):
	case width == 1 && !slices.ContainsFunc(t.columns, func(c column) bool { return c.index == 0 && c.field == fieldText }):
		return fmt.Errorf("the row has only 1 of the header's %d cells: add the empty ones, or put quotes around a cell that holds a line break", want)
	default:
		t.short.add(t.rows.line)
	}
	return nil
}

// swallowsRows reports whether the row has several lines, each with the separators of a whole
// row. That is what two stray quotes make of the rows between them. A comma of prose has a space after it.
func (t *csvTable) swallowsRows() bool {
	raw, want := t.raw(), len(t.header)-1
	if want == 0 || !bytes.Contains(raw, newline) {
		return false
	}
	spaced := slices.Concat(t.rows.separator, []byte(" "))
	for line := range bytes.Lines(raw) {
		separators := bytes.Count(line, t.rows.separator)
		if t.layout.Format != FormatTSV {
			separators -= bytes.Count(line, spaced)
		}
		if separators < want {
			return false
		}
	}
	return true
}

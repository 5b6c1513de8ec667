package source

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"slices"
	"strings"
)

var (
	errRowTooLong = errors.New("the row is too long")
	// After errStrayQuote the next row is still known to begin on the next line; after errOpenQuote it is not.
	errStrayQuote = errors.New(`text follows the closing quote of a cell: write a quote inside a cell as "", or give --no-quotes if cells are never quoted`)
	errOpenQuote  = errors.New(`a quoted cell in this row is not closed: close it and write a quote inside it as "", or give --no-quotes if cells are never quoted`)
)

// maxSeparators bounds a row's cells, each of which takes far more memory than its one byte.
const maxSeparators = 1 << 20

var quote = []byte(`"`)

// rowInput feeds a csv.Reader no more than a line at a time. So the reader
// never holds part of the next row, and a row can be measured and read again.
type rowInput struct {
	input     *bufio.Reader
	limit     int
	separator []byte

	line       int    // where the current row begins
	raw        []byte // the current row so far
	separators int    // in raw, quoted or not
	unread     []byte // the end of raw that Read has yet to give
	replay     []byte // comes before input
	midLine    bool
	err        error // what ended the current row, other than the end of the input
}

func (in *rowInput) Read(into []byte) (int, error) {
	for len(in.unread) == 0 {
		if in.err != nil {
			return 0, in.err
		}
		piece, err := in.nextPiece()
		switch {
		case errors.Is(err, io.EOF):
			return 0, err
		case err != nil:
			in.err = err
		case len(in.raw) == 0 && bytes.Equal(piece, newline):
			in.line++
		default:
			in.raw = append(in.raw, piece...)
			in.separators += bytes.Count(piece, in.separator)
			if len(in.raw) > in.limit || in.separators > maxSeparators {
				in.err = errRowTooLong
			} else {
				in.unread = piece
			}
		}
	}
	n := copy(into, in.unread)
	in.unread = in.unread[n:]
	return n, nil
}

// nextPiece returns a line or a part of one. It supplies a missing last line end.
func (in *rowInput) nextPiece() (piece []byte, err error) {
	if len(in.replay) > 0 {
		end := bytes.IndexByte(in.replay, '\n') + 1
		if end == 0 {
			end = len(in.replay)
		}
		piece, in.replay = in.replay[:end], in.replay[end:]
	} else if piece, err = in.input.ReadSlice('\n'); len(piece) == 0 && in.midLine && errors.Is(err, io.EOF) {
		piece = newline
	}
	if len(piece) == 0 {
		return nil, err
	}
	in.midLine = piece[len(piece)-1] != '\n'
	return piece, nil // An error will come again.
}

// advance moves past the current row.
func (in *rowInput) advance() {
	in.line += bytes.Count(in.raw, newline)
	in.raw, in.separators, in.err = in.raw[:0], 0, nil
}

// rewind puts the current row back.
func (in *rowInput) rewind() {
	in.replay = slices.Concat(in.raw, in.replay)
	in.raw, in.separators, in.err = in.raw[:0], 0, nil
}

// rowReader splits a table into rows and cells.
type rowReader struct {
	rowInput
	parser   *csv.Reader
	noQuotes bool
}

func newRowReader(text *bufio.Reader, limit int, noQuotes bool) *rowReader {
	rows := &rowReader{rowInput: rowInput{input: text, limit: limit, line: 1}, noQuotes: noQuotes}
	rows.parser = csv.NewReader(&rows.rowInput)
	rows.parser.FieldsPerRecord, rows.parser.ReuseRecord = -1, true
	return rows
}

func (rows *rowReader) useSeparator(separator rune) {
	rows.parser.Comma, rows.separator = separator, []byte(string(separator))
	// This admits `a, "b"`, but would swallow the empty cells between tabs.
	rows.parser.TrimLeadingSpace = !isPadding(separator)
}

// next returns the cells of the next row, valid until the following call.
func (rows *rowReader) next() ([]string, error) {
	rows.advance()
	if rows.noQuotes {
		return rows.nextUnquoted()
	}
	cells, err := rows.parser.Read()
	if rows.err == nil && errors.Is(err, csv.ErrBareQuote) {
		cells, err = rows.rereadWithBareQuotes()
	}
	switch {
	case rows.err != nil:
		return nil, rows.err
	case !errors.Is(err, csv.ErrQuote):
		return cells, err
	case bytes.Count(rows.raw, newline) > 1 || bytes.Count(rows.raw, quote)%2 == 1:
		return nil, errOpenQuote
	case rows.parser.Comma == '\t': // Most programs never quote TSV, so a cell may begin with a quotation.
		return rows.splitRaw(), nil
	}
	return nil, errStrayQuote
}

// rereadWithBareQuotes admits a quote inside an unquoted cell, as in `5" disk`.
// The lazy parser also lets an unclosed cell swallow rows, so cells of several lines are checked.
func (rows *rowReader) rereadWithBareQuotes() ([]string, error) {
	rows.rewind()
	rows.parser.LazyQuotes = true
	cells, err := rows.parser.Read()
	rows.parser.LazyQuotes = false
	rest := rows.raw
	for _, cell := range cells {
		if strings.Contains(cell, "\n") {
			var closed bool
			if _, rest, closed = bytes.Cut(rest, []byte(`"`+strings.ReplaceAll(cell, `"`, `""`)+`"`)); !closed {
				return nil, errOpenQuote
			}
		}
	}
	return cells, err
}

func (rows *rowReader) nextUnquoted() ([]string, error) {
	var discard [4096]byte
	for len(rows.unread) > 0 || !bytes.HasSuffix(rows.raw, newline) {
		if _, err := rows.Read(discard[:]); err != nil {
			return nil, err
		}
	}
	return rows.splitRaw(), nil
}

func (rows *rowReader) splitRaw() []string {
	return strings.Split(string(bytes.TrimSuffix(rows.raw, newline)), string(rows.separator))
}

// skipRest discards what is left of a row that is too long, up to a line end
// outside quotes, and returns how many lines it passed.
func (rows *rowReader) skipRest() (lines int, err error) {
	for quotes := bytes.Count(rows.raw, quote); rows.midLine || quotes%2 == 1 && !rows.noQuotes; {
		piece, err := rows.nextPiece()
		if errors.Is(err, io.EOF) {
			return lines, errOpenQuote
		} else if err != nil {
			return lines, err
		}
		quotes += bytes.Count(piece, quote)
		lines += bytes.Count(piece, newline)
	}
	return lines, nil
}

package source

import (
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"

	"github.com/fqstream/fqstream/internal/feed/records"
	"github.com/fqstream/fqstream/internal/guard"
)

// drain passes a reader's records to take. A file that fails before its first record is refused as a whole.
func (r *reading) drain(read func(records.Yield) error, take func(records.Record) error) error {
	var stopped error
	last := 0
	err := guard.Run(func() error {
		return read(func(record records.Record) bool {
			last, stopped = record.Line, take(record)
			return stopped == nil
		})
	})
	if panicked, ok := errors.AsType[*guard.Panic](err); ok { // The libraries trust a file's offsets and indexes.
		err = fmt.Errorf("the file is damaged (%v): write it again", panicked.Value)
	}
	switch {
	case err == nil:
		return stopped
	case last == 0 && !errors.Is(err, io.ErrUnexpectedEOF):
		return r.refuseFile(err)
	}
	return r.readError(max(last, 1), err)
}

func (m *objectMapper) emitRecord(record records.Record) error {
	if record.Fault != nil {
		return m.emit(record.Line, record.Object, record.Fault)
	}
	return m.emitObject(record.Line, record.Object)
}

func (r *reading) readNews(text *bufio.Reader) error {
	if r.Format == "" && extension(r.file.path) == "xml" && !r.namesFields() && !records.IsNews(arrived(text)) {
		r.layout.Format = FormatText
		if !r.file.inFolder {
			r.file.warnings = []string{r.layout.File + ": this is no RSS or Atom feed, so it is read as one document; to leave its markup out, give --strip-html"}
		}
		return r.readText(text)
	}
	return r.drain(func(yield records.Yield) error {
		return records.News(text, r.Encoding != "", r.limits.DocumentBytes, yield)
	}, newObjectMapper(r).emitRecord)
}

func (r *reading) readMail(text *bufio.Reader) error {
	return r.drain(func(yield records.Yield) error {
		return records.Mail(text, records.MailOptions{Limit: r.limits.DocumentBytes, Fallback: r.charset}, yield)
	}, newObjectMapper(r).emitRecord)
}

func (r *reading) readParquet() error {
	mapper := newObjectMapper(r)
	wanted := func(column string) bool { return mapper.isBound(member{name: column, key: fold(column)}) }
	return r.drain(func(yield records.Yield) error {
		opened, err := os.Open(r.file.path)
		if err != nil {
			return err
		}
		defer func() { _ = opened.Close() }() // Nothing was written.
		return records.Parquet(opened, r.file.size, wanted, r.limits.DocumentBytes, yield)
	}, mapper.emitRecord)
}

func (r *reading) readWorkbook() error {
	s := sheet{table: table{reading: r}}
	err := r.drain(s.read, s.take)
	if err == nil && s.header == nil && s.first != nil {
		return r.refuseFile(fmt.Errorf("no header in the sheet %q names the column %s: name the text's column with --text-field, or give --sheet or --no-header; "+
			"its widest first row has %s, and the sheets are %s", r.layout.Sheet, r.textNames(), quoteAll(s.first), quoteAll(s.names)))
	}
	return err
}

// sheet is the table of a workbook.
type sheet struct {
	table
	names []string
	// first has the filled cells of the widest of the rows that were passed over in search of the header.
	first  []string
	passed int
}

func (s *sheet) read(yield records.Yield) error {
	if s.checking {
		if err := records.CheckWorkbook(s.file.path); err != nil {
			return err
		}
	}
	book, err := records.OpenWorkbook(s.file.path)
	if err != nil {
		return err
	}
	defer book.Close()
	s.names = book.Sheets()
	if len(s.names) == 0 {
		return errors.New("the workbook has no visible sheet: save it again as .xlsx or CSV")
	}
	at := slices.IndexFunc(s.names, func(name string) bool { return s.Sheet == "" || fold(name) == fold(s.Sheet) })
	if at < 0 {
		return fmt.Errorf("there is no sheet %q: correct --sheet; the sheets are %s", s.Sheet, quoteAll(s.names))
	}
	if s.layout.Sheet = s.names[at]; s.Sheet == "" && len(s.names) > 1 {
		s.file.warnings = []string{fmt.Sprintf("%s: only the sheet %q is read; --sheet chooses one of %s", s.layout.File, s.names[0], quoteAll(s.names[1:]))}
	}
	return book.Rows(s.layout.Sheet, func(row records.Record) bool { return (s.header != nil || s.passed < headerRows) && yield(row) })
}

func (s *sheet) take(row records.Record) error {
	if isEmptyRow(row.Cells) {
		return nil
	}
	if s.header == nil {
		header := row.Cells
		switch {
		case s.NoHeader:
			header = numbered(len(row.Cells))
		case s.namesText(row.Cells):
			s.layout.HeaderLine = row.Line
		default:
			filled := slices.DeleteFunc(row.Cells, func(cell string) bool { return trim(cell) == "" })
			if s.passed++; len(filled) > len(s.first) {
				s.first = filled
			}
			return nil
		}
		if err := s.bind(header); err != nil {
			return s.stop(row.Line, err)
		}
		if !s.NoHeader {
			return nil
		}
	}
	if len(s.header) > 1 { // A sheet's cells cannot slip, so those beside the table are notes.
		row.Cells = row.Cells[:min(len(row.Cells), len(s.header))]
	}
	if s.skips(row.Cells) {
		return nil
	}
	if err := s.checkFirstRow(row.Line, row.Cells, false); err != nil {
		return err
	}
	if err := s.fill(row.Cells); err != nil {
		return s.emit(row.Line, []byte(quoteAll(row.Cells)), err)
	}
	return s.emitDraft(row.Line, []byte(cmp.Or(s.draft.id, s.draft.title)), nil)
}

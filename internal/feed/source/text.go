package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/feed/records"
	"github.com/fqstream/fqstream/internal/text/document"
)

// readText reads a file as one document, or as one a line.
func (r *reading) readText(text *bufio.Reader) error {
	if startsBinary(text) {
		return r.refuseFile(errBinary)
	}
	if r.Format == "" && !r.Lines && !r.file.inFolder {
		if format := disguisedFormat(arrived(text)); format != "" {
			return r.stop(1, fmt.Errorf("the file begins like %s, but its extension makes it one document: give --format %s, or --format text",
				strings.ToUpper(format), format))
		}
	}
	if !utf8.ValidString(r.file.path) {
		return r.refuseFile(errors.New("the path, which becomes the id, is not valid UTF-8: rename the file"))
	}
	// A pipe's path is not used as an id, or the next feed through that path would replace these documents.
	id := ""
	if !r.file.stream {
		id = filepath.ToSlash(filepath.Clean(r.file.path))
	}
	if r.Lines {
		return r.readTextLines(text, id)
	}
	if r.handle == nil && r.file.inFolder {
		return nil // Its faults would reject only itself, so there is nothing to check.
	}
	content, err := io.ReadAll(io.LimitReader(text, int64(r.limits.DocumentBytes)+1))
	if err != nil {
		return r.readError(1+bytes.Count(content, newline), err)
	}
	if len(content) > r.limits.DocumentBytes {
		return r.emit(1, content, fmt.Errorf("the file is longer than the limit of %s for a document: split it, or give --lines",
			humanize.IBytes(uint64(r.limits.DocumentBytes))))
	}
	number := 0
	for line := range bytes.Lines(content) {
		number++
		if err := r.checkText(line); err != nil {
			return r.emit(number, line, err)
		}
	}
	d := r.newDraft()
	d.id, d.texts = id, append(d.texts, string(bytes.TrimSpace(content)))
	return r.emitDraft(1, content, nil)
}

func (r *reading) readTextLines(text *bufio.Reader, id string) error {
	return r.eachLine(text, func(number int, line []byte) error {
		d := r.newDraft()
		if d.texts = append(d.texts, string(line)); id != "" {
			d.id = id + ":" + strconv.Itoa(number)
		}
		return r.emitDraft(number, line, r.checkText(line))
	})
}

func (r *reading) checkText(line []byte) error {
	if bytes.IndexByte(line, 0) >= 0 {
		return errBinary
	}
	return r.checkEncoding(line)
}

var newline = []byte("\n")

// disguisedFormat returns the format of documents that a text's first line shows, if any.
// Spreadsheets save tables as .txt, log rotation turns a.jsonl into a.jsonl.1, and mailboxes often have no extension.
func disguisedFormat(start []byte) string {
	line, _, _ := bytes.Cut(document.Trim(start), newline)
	if bytes.HasPrefix(line, []byte(`{"`)) {
		return FormatJSONLines
	}
	if records.IsMailbox(start) {
		return FormatMail
	}
	if records.IsNews(start) {
		return FormatNews
	}
	for _, separator := range separators {
		cells := strings.Split(string(line), string(separator))
		if len(cells) > 1 && slices.ContainsFunc(cells, func(cell string) bool { return fold(strings.Trim(cell, `"`)) == fieldText }) {
			return tableFormat(separator)
		}
	}
	return ""
}

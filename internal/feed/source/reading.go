package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/fqstream/fqstream/internal/text/document"
	"github.com/fqstream/fqstream/schema"
)

// reading is one pass over one file.
type reading struct {
	*settings
	file   *file
	limits schema.Limits
	// handle is nil in the pass that only checks the file's start.
	handle func(Record) error
	// times has learnt from the file's dates. While settling, an ambiguous one waits for later ones.
	times    document.TimeReader
	settling bool
	layout   Layout
	draft    draft

	// checking is set while the records are evidence on whether the flags suit the file.
	checking bool
	evidence evidence
	found    map[binding]bool
}

func (s *Source) newReading(f *file, limits schema.Limits, handle func(Record) error) *reading {
	r := &reading{settings: s.settings, file: f, limits: limits, handle: handle, times: f.times, layout: f.layout, found: s.found}
	r.layout.Fields, r.layout.Unused, r.layout.Warnings = nil, nil, nil
	return r
}

func (r *reading) read(raw io.Reader) error {
	size := bufferBytes
	if !r.file.stream {
		size = int(min(r.file.size+4096, bufferBytes)) // A folder may hold a great many small files.
	}
	plain, zipped, err := unzip(bufio.NewReaderSize(&keepError{input: raw}, size))
	if err != nil {
		return r.readError(1, err)
	}
	if r.layout.Gzip = zipped; zipped {
		size = bufferBytes
	}
	charset := r.charset
	if r.layout.Format == FormatMail {
		charset = nil // Each of its parts declares its own.
	}
	text := bufio.NewReaderSize(&lineFeeds{input: decode(plain, charset)}, size) // The decoder repeats its first error.
	return findFormat(r.layout.Format).readText(r, text)
}

// emit hands over a record, or the reason for rejecting it.
func (r *reading) emit(line int, data []byte, reason error) error {
	if reason != nil {
		if errors.Is(reason, document.ErrTwoWays) && (!r.settling || !r.times.MetYearLast()) {
			// An ambiguous date stops the whole file. Its other dates have the same form,
			// and keeping only those that happen to be unambiguous would skew the corpus.
			return r.stop(line, reason)
		}
		data = data[:min(len(data), 2*document.ExcerptBytes)]
	}
	if r.checking {
		if err := r.weigh(line, len(data), reason); err != nil || r.handle == nil {
			return err
		}
	}
	return r.handle(Record{File: r.layout.File, Line: line, Data: data, Err: reason, FirstTime: r.file.firstTime})
}

// refuseFile rejects a file of a folder, and stops at one that the user named.
func (r *reading) refuseFile(reason error) error {
	if !r.file.inFolder {
		return fmt.Errorf("%s: %w", r.layout.File, reason)
	}
	r.layout = Layout{File: r.layout.File, Refused: reason.Error()}
	if r.handle == nil {
		r.file.refused = reason
		return nil
	}
	return r.emit(1, nil, reason)
}

// stop returns the error that ends the reading at a line.
func (r *reading) stop(line int, reason error) error {
	return fmt.Errorf("%s, line %d: %w", r.layout.File, line, reason)
}

func (r *reading) readError(line int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return r.stop(line, errors.New("the gzip data is cut off: fetch the whole file and feed it again"))
	}
	return r.stop(line, fmt.Errorf("cannot read further: %w", err))
}

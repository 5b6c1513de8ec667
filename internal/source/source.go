// Package source reads users' files as a stream of document lines.
package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/fqstream/fqstream/internal/document"
	"github.com/fqstream/fqstream/schema"
)

// Record is one document of a file, or one that could not be read.
type Record struct {
	File string
	// Line is where the record begins, from 1.
	Line int
	// Data is one trimmed line of the JSON that producers send, not yet validated.
	// If Err is set it is the start of what was read. It is valid only during the callback.
	Data []byte
	// Err is the reason for rejecting the record. Its neighbours still count.
	Err error
}

// Source is a list of files. The path "-" is standard input.
type Source struct {
	paths []string
	stdin io.Reader
	size  int64
	read  atomic.Int64
}

// Open checks that every path can be read, so that a mistake in the last is found before the first is fed.
func Open(paths []string, stdin io.Reader) (*Source, error) {
	s := &Source{paths: paths, stdin: stdin}
	sized := true
	for _, path := range paths {
		if path == "-" {
			sized = false
			continue
		}
		info, err := os.Stat(path)
		switch {
		case err != nil:
			return nil, openError(path, err)
		case info.IsDir():
			return nil, fmt.Errorf("%s is a folder: name the files in it", path)
		case !info.Mode().IsRegular():
			sized = false // A pipe can be opened only once.
			continue
		}
		file, err := os.Open(path)
		if err != nil {
			return nil, openError(path, err)
		}
		_ = file.Close() // Nothing was written.
		s.size += info.Size()
	}
	if !sized {
		s.size = -1
	}
	return s, nil
}

func openError(path string, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("there is no file %s: check the path", path)
	}
	return err
}

// Size returns the bytes of all the files as they are on disk, or -1 if that is not known.
func (s *Source) Size() int64 { return s.size }

// BytesRead returns how much of [Source.Size] has been read. Any goroutine may call it.
func (s *Source) BytesRead() int64 { return s.read.Load() }

// Each passes every record to handle, in order, as soon as it is read. It stops
// at handle's first error, or at a file that cannot be read to its end.
func (s *Source) Each(limits schema.Limits, handle func(Record) error) error {
	for _, path := range s.paths {
		if err := s.readPath(path, limits, handle); err != nil {
			return err
		}
	}
	return nil
}

func (s *Source) readPath(path string, limits schema.Limits, handle func(Record) error) error {
	name, raw := "standard input", s.stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return openError(path, err)
		}
		defer func() { _ = file.Close() }() // Nothing was written.
		name, raw = path, file
	}
	text, err := decode(&countingReader{raw, &s.read})
	if err != nil {
		return readError(name, 0, err)
	}
	lines := lineReader{input: bufio.NewReaderSize(text, bufferBytes), limit: limits.DocumentBytes}
	for number := 1; ; number++ {
		line, tooLong, err := lines.next()
		if err != nil && !errors.Is(err, io.EOF) {
			return readError(name, number-1, err)
		}
		record := Record{File: name, Line: number, Data: document.Trim(line)}
		if tooLong {
			record.Err = document.TooLong(limits)
		}
		if len(record.Data) > 0 || tooLong {
			if err := handle(record); err != nil {
				return err
			}
		}
		if err != nil {
			return nil
		}
	}
}

const bufferBytes = 256 << 10

// decode undoes gzip, and the encoding that a byte-order mark names.
func decode(raw io.Reader) (io.Reader, error) {
	buffered := bufio.NewReaderSize(raw, bufferBytes)
	var plain io.Reader = buffered
	if magic, _ := buffered.Peek(2); bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		var err error
		if plain, err = gzip.NewReader(buffered); err != nil {
			return nil, err
		}
	}
	return transform.NewReader(plain, unicode.BOMOverride(transform.Nop)), nil
}

func readError(name string, lastLine int, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) {
		return fmt.Errorf("%s: the gzip data is cut off after line %d: fetch the whole file and feed it again", name, lastLine)
	}
	return fmt.Errorf("%s: cannot read past line %d: %w", name, lastLine, err)
}

type countingReader struct {
	io.Reader
	count *atomic.Int64
}

func (r *countingReader) Read(into []byte) (int, error) {
	n, err := r.Reader.Read(into)
	r.count.Add(int64(n))
	return n, err
}

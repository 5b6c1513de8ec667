// Package source reads users' files as a stream of document lines.
// docs/files.md gives the formats, and says which faults reject one record and
// which stop the reading.
package source

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"sync/atomic"
	"time"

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
	// FirstTime is the first time that its file gives, if that is known.
	FirstTime time.Time
}

// Source is a list of files.
type Source struct {
	settings *settings
	files    []*file
	stdin    io.Reader
	size     int64
	read     atomic.Int64
	// found holds the bindings that some JSON record has met. Files share it,
	// because a field may be rare, and a file may hold a single record.
	found map[binding]bool
}

// Open lists the files and folders at paths, where "-" is stdin. It checks the
// start of every regular file, so that a mistake in the last is found before
// the first is fed. It does not touch stdin or any other pipe.
func Open(paths []string, stdin io.Reader, options Options) (*Source, error) {
	var files []*file
	for _, path := range paths {
		listed, err := list(path)
		if err != nil {
			return nil, err
		}
		files = append(files, listed...)
	}
	return open(files, stdin, options)
}

// Fetched is like [Open] for content that is in memory, and is RSS or Atom unless the options say otherwise.
func Fetched(name string, content []byte, options Options) (*Source, error) {
	options.Format = cmp.Or(options.Format, FormatNews)
	return open([]*file{{path: name, size: int64(len(content)), content: append([]byte{}, content...)}}, nil, options)
}

func open(files []*file, stdin io.Reader, options Options) (*Source, error) {
	settings, err := options.resolve()
	if err != nil {
		return nil, err
	}
	s := &Source{settings: settings, files: files, stdin: stdin, found: map[binding]bool{}}
	for _, f := range s.files {
		if err := s.prepare(f); err != nil {
			return nil, err
		}
		s.size += f.size
	}
	if slices.ContainsFunc(s.files, func(f *file) bool { return f.stream }) {
		s.size = -1
	}
	if err := s.checkFlagsApply(); err != nil {
		return nil, err
	}
	if err := s.checkStarts(); err != nil {
		return nil, err
	}
	return s, nil
}

// prepare sets what a file's path and the flags decide: its format, its label, and whether it is refused.
func (s *Source) prepare(f *file) (err error) {
	f.layout = Layout{File: f.path, Format: s.settings.formatOf(f), Encoding: s.settings.Encoding}
	if f.times = s.settings.times; f.path == stdinPath {
		f.layout.File = "standard input"
	}
	if reason := unsupported(f.path); reason != nil && (f.inFolder || s.settings.Format == "") {
		if !f.inFolder {
			return fmt.Errorf("%s: %w", f.path, reason)
		}
		f.refused = reason
	}
	if f.refused != nil {
		f.size, f.layout = 0, Layout{File: f.path, Refused: f.refused.Error()}
		return nil
	}
	f.layout.Lines = f.layout.Format == FormatText && s.settings.Lines
	if s.settings.FolderLabels {
		f.layout.Label, err = folderLabel(f)
	}
	return err
}

// checkFlagsApply refuses flags that show the user to expect another format than the extension gives.
func (s *Source) checkFlagsApply() error {
	for _, f := range s.files {
		if s.settings.Lines && !f.inFolder && f.layout.Format != FormatText {
			return fmt.Errorf("%s would be read as %s, and --lines is for plain text: leave it out, or add --format text", f.path, f.layout.Format)
		}
	}
	if !s.settings.namesFields() {
		return nil
	}
	structured := slices.ContainsFunc(s.files, func(f *file) bool { return f.refused == nil && f.layout.Format != FormatText })
	for _, f := range s.files {
		if f.layout.Format == FormatText && (!f.inFolder || !structured) {
			return fmt.Errorf("%s would be read as plain text, which has no fields: give --format, or leave out the --…-field flags", f.layout.File)
		}
	}
	return nil
}

func (s *Source) checkStarts() error {
	var firstMapped *reading
	for _, f := range s.files {
		if f.stream || f.refused != nil {
			continue
		}
		r, err := s.checkStart(f)
		if err != nil {
			return err
		}
		if firstMapped == nil && r.evidence.objects > 0 {
			firstMapped = r
		}
	}
	if firstMapped != nil {
		if b, missing := firstMapped.missingField(); missing {
			return fmt.Errorf("%s: no record has the field %q: correct %s; the fields are %s",
				firstMapped.layout.File, b.name, b.flag, quoteAll(firstMapped.evidence.names))
		}
	}
	return nil
}

// Size returns the bytes of all the files as they are on disk, or -1 if that is not known.
func (s *Source) Size() int64 { return s.size }

// BytesRead returns how much of [Source.Size] has been read. Any goroutine may call it.
func (s *Source) BytesRead() int64 { return s.read.Load() }

// Layouts says how each file is read. Of a pipe it knows only the format until
// [Source.Each] or [Source.Preview] has returned.
func (s *Source) Layouts() []Layout {
	layouts := make([]Layout, len(s.files))
	for i, f := range s.files {
		layouts[i] = f.layout
	}
	return layouts
}

// Each passes every record to handle, in order, as soon as it is read. It stops
// at handle's first error, or at a file that cannot be read to its end.
func (s *Source) Each(limits schema.Limits, handle func(Record) error) error {
	for _, f := range s.files {
		if err := s.eachOf(f, limits, handle); err != nil {
			return err
		}
	}
	return nil
}

// Preview is like [Source.Each], but leaves each file after count records, and at least one.
func (s *Source) Preview(limits schema.Limits, count int, handle func(Record) error) error {
	for _, f := range s.files {
		left := count
		err := s.eachOf(f, limits, func(record Record) error {
			err := handle(record)
			if left--; err == nil && left <= 0 {
				return errEnough
			}
			return err
		})
		if err != nil && !errors.Is(err, errEnough) {
			return err
		}
	}
	return nil
}

func (s *Source) eachOf(f *file, limits schema.Limits, handle func(Record) error) error {
	if f.refused != nil {
		s.read.Add(f.size)
		return handle(Record{File: f.path, Line: 1, Err: f.refused})
	}
	r := s.newReading(f, limits, handle)
	r.checking = f.stream
	err := s.readFile(f, r, &s.read)
	if f.stream {
		r.warnOfTitlesAlone()
		f.layout = r.layout
	}
	f.layout.Warnings = slices.Concat(f.warnings, r.layout.Warnings)
	return err
}

func (s *Source) readFile(f *file, r *reading, count *atomic.Int64) error {
	if read := findFormat(f.layout.Format).readFile; read != nil {
		if f.stream || f.content != nil || strings.HasSuffix(strings.ToLower(f.path), ".gz") {
			return r.refuseFile(fmt.Errorf("%s is read only from a file that is not gzipped: save or unpack it first", f.layout.Format))
		}
		defer count.Add(f.size)
		return read(r)
	}
	if f.content != nil {
		return r.read(&countingReader{bytes.NewReader(f.content), count})
	}
	if f.path == stdinPath {
		return r.read(&countingReader{s.stdin, count})
	}
	opened, err := os.Open(f.path)
	if err != nil {
		return openError(f.path, err)
	}
	defer func() { _ = opened.Close() }() // Nothing was written.
	return r.read(&countingReader{opened, count})
}

package source

import (
	"bufio"
	"bytes"
	"errors"
	"io"

	"github.com/fqstream/fqstream/internal/text/document"
)

// lineReader reads lines, and holds no more of one than the limit.
type lineReader struct {
	input *bufio.Reader
	limit int
	long  []byte
}

// next returns the next line, valid until the following call. Of a line that is
// too long it returns the start. The last line comes with io.EOF.
func (r *lineReader) next() (line []byte, tooLong bool, err error) {
	line, err = r.input.ReadSlice('\n')
	if errors.Is(err, bufio.ErrBufferFull) {
		r.long = append(r.long[:0], line...)
		for errors.Is(err, bufio.ErrBufferFull) {
			line, err = r.input.ReadSlice('\n')
			if tooLong = tooLong || len(r.long) > r.limit; !tooLong {
				r.long = append(r.long, line...)
			}
		}
		line = r.long
	}
	line = bytes.TrimSuffix(line, newline)
	return line, tooLong || len(line) > r.limit, err
}

// eachLine passes on the lines that are not blank, trimmed, and rejects those that are too long.
func (r *reading) eachLine(text *bufio.Reader, handle func(number int, line []byte) error) error {
	lines := lineReader{input: text, limit: r.limits.DocumentBytes}
	for number := 1; ; number++ {
		line, tooLong, err := lines.next()
		last := errors.Is(err, io.EOF)
		if err != nil && !last {
			return r.readError(number, err)
		}
		switch line = document.Trim(line); {
		case tooLong:
			err = r.emit(number, line, document.TooLong(r.limits))
		case len(line) > 0:
			err = handle(number, line)
		default:
			err = nil
		}
		if err != nil || last {
			return err
		}
	}
}

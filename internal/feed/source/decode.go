package source

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"sync/atomic"
	"unicode/utf8"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const bufferBytes = 256 << 10

var (
	errEncoding = errors.New("save the file as UTF-8, or name its encoding with --encoding, such as windows-1252")
	errBinary   = errors.New("the file is binary, not text: leave it out, or give --encoding utf-16le if it is UTF-16 with no byte-order mark")
)

// findCharset returns nil for UTF-8, whose decoder would hide invalid bytes.
func findCharset(name string) (encoding.Encoding, error) {
	if name == "" {
		return nil, nil
	}
	charset, err := htmlindex.Get(name)
	switch {
	case err != nil || charset == encoding.Replacement:
		return nil, fmt.Errorf("unknown --encoding %q: use a name such as utf-8, utf-16le, windows-1252, latin1, macintosh, shift_jis or gbk", name)
	case charset == unicode.UTF8:
		return nil, nil
	}
	return charset, nil
}

// unzip undoes gzip, which it knows by its first bytes.
func unzip(raw *bufio.Reader) (plain io.Reader, zipped bool, err error) {
	if magic, _ := raw.Peek(2); !bytes.Equal(magic, []byte{0x1f, 0x8b}) {
		return raw, false, nil
	}
	plain, err = gzip.NewReader(raw)
	return plain, true, err
}

// decode turns bytes into UTF-8. A byte-order mark overrules the charset.
func decode(plain io.Reader, charset encoding.Encoding) io.Reader {
	if charset == nil {
		charset = encoding.Nop
	}
	return transform.NewReader(plain, unicode.BOMOverride(charset.NewDecoder()))
}

// checkEncoding refuses text that was not in the encoding it was read as.
func (s *settings) checkEncoding(text []byte) error {
	if s.charset != nil {
		// A decoder marks the bytes that it cannot read.
		if at := bytes.Index(text, []byte("\ufffd")); at >= 0 {
			return fmt.Errorf("the text is not valid %s after %q: %w", s.Encoding, tail(text[:at]), errEncoding)
		}
	}
	if utf8.Valid(text) {
		return nil
	}
	for at := 0; ; {
		r, size := utf8.DecodeRune(text[at:])
		if r == utf8.RuneError && size == 1 {
			return fmt.Errorf("the text is not valid UTF-8 at byte %#x after %q: %w", text[at], tail(text[:at]), errEncoding)
		}
		at += size
	}
}

func tail(text []byte) []byte {
	return bytes.ToValidUTF8(text[max(0, len(text)-20):], nil)
}

// startsBinary looks for a zero byte in the first input, and waits for no more.
func startsBinary(text *bufio.Reader) bool {
	return bytes.IndexByte(arrived(text), 0) >= 0
}

// keepError repeats a reader's first error, which a peek would otherwise use up.
type keepError struct {
	input io.Reader
	err   error
}

func (r *keepError) Read(into []byte) (n int, err error) {
	if r.err == nil {
		n, r.err = r.input.Read(into)
	}
	return n, r.err
}

// arrived returns the buffered input, and waits only if there is none.
func arrived(text *bufio.Reader) []byte {
	_, _ = text.Peek(1) // The next read meets the same error.
	start, _ := text.Peek(text.Buffered())
	return start
}

// lineFeeds turns CR and CRLF into LF, without waiting to see what follows a CR.
type lineFeeds struct {
	input       io.Reader
	afterReturn bool
}

func (r *lineFeeds) Read(into []byte) (int, error) {
	n, err := r.input.Read(into)
	kept := 0
	for rest := into[:n]; len(rest) > 0; {
		if r.afterReturn {
			rest = bytes.TrimPrefix(rest, newline)
		}
		var piece []byte
		piece, rest, r.afterReturn = bytes.Cut(rest, []byte("\r"))
		if kept += copy(into[kept:], piece); r.afterReturn {
			into[kept] = '\n'
			kept++
		}
	}
	return kept, err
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

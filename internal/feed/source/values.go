package source

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"strings"
)

var errJSONStructure = errors.New("the JSON is broken")

// nesting follows the brackets and strings of JSON, a byte at a time.
type nesting struct {
	depth             int
	inString, escaped bool
}

func (n *nesting) step(b byte) {
	switch {
	case n.escaped:
		n.escaped = false
	case n.inString:
		n.inString, n.escaped = b != '"', b == '\\'
	case b == '"':
		n.inString = true
	case b == '{' || b == '[':
		n.depth++
	case b == '}' || b == ']':
		n.depth--
	}
}

func (n *nesting) isOpen() bool { return n.depth > 0 || n.inString }

// isOneValue reports whether text closes all that it opens.
func isOneValue(text []byte) bool {
	var n nesting
	for _, b := range text {
		n.step(b)
	}
	return !n.isOpen()
}

func isDeeperThan(text []byte, limit int) bool {
	var n nesting
	for _, b := range text {
		if n.step(b); n.depth > limit {
			return true
		}
	}
	return false
}

// valueReader finds where the elements of a top-level array, or top-level
// objects, begin and end. Unlike a decoder, it can pass over one that is
// invalid or too long to hold.
type valueReader struct {
	input   *bufio.Reader
	limit   int
	line    int
	inArray bool
	value   []byte
}

// next returns a value and its first line. Of a value that is too long it returns limit+1 bytes.
func (v *valueReader) next() (line int, value []byte, err error) {
	first, err := v.findValue()
	if err != nil {
		return v.line, nil, err
	}
	line, v.value = v.line, append(v.value[:0], first)
	var n nesting
	n.step(first)
	for isBare := !n.isOpen(); isBare || n.isOpen(); {
		b, err := v.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF):
			return line, nil, fmt.Errorf("%w: the file ends inside the value that begins here: fetch the whole file", errJSONStructure)
		case err != nil:
			return line, nil, err
		case isBare && strings.IndexByte(",]\n", b) >= 0:
			return line, v.value, v.input.UnreadByte()
		case b == '\n' && n.inString:
			return v.line, nil, fmt.Errorf(`%w: a string is not closed: close it, and write a quote inside it as \" and a line break as \n`, errJSONStructure)
		case b == '\n':
			v.line++
		}
		if n.step(b); len(v.value) <= v.limit {
			v.value = append(v.value, b)
		}
	}
	return line, v.value, nil
}

// findValue returns the first byte of the next value.
func (v *valueReader) findValue() (byte, error) {
	for {
		b, err := v.input.ReadByte()
		switch {
		case errors.Is(err, io.EOF) && v.inArray:
			return 0, fmt.Errorf("%w: the file ends before the array's closing ]: fetch the whole file", errJSONStructure)
		case err != nil:
			return 0, err
		case b == '\n':
			v.line++
		case b == ' ' || b == '\t' || b == ',' || b == '\x1a':
		case b == '[' && !v.inArray, b == ']' && v.inArray:
			v.inArray = !v.inArray
		case b == '{' || v.inArray && strings.IndexByte(`["-0123456789tfn`, b) >= 0:
			return b, nil
		default:
			return 0, fmt.Errorf("%w: found %q where an object should begin: correct the file, or name its format with --format", errJSONStructure, []byte{b})
		}
	}
}

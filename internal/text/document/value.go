package document

import (
	"bytes"
	"iter"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// These functions look into values that the decoder has already accepted. A
// second decoder for each list of labels would cost more than a short document does.

// unquote appends the contents of a JSON string that the decoder has accepted.
// It copies whole stretches between escapes, where the library goes byte by byte.
func unquote(dst []byte, quoted []byte) []byte {
	for rest := quoted[1 : len(quoted)-1]; ; rest = rest[2:] {
		at := bytes.IndexByte(rest, '\\')
		if at < 0 {
			return append(dst, rest...)
		}
		dst, rest = append(dst, rest[:at]...), rest[at:]
		if rest[1] == 'u' {
			return unquoteRest(dst, rest)
		}
		dst = append(dst, escaped[rest[1]])
	}
}

var escaped = [256]byte{'"': '"', '\\': '\\', '/': '/', 'b': '\b', 'f': '\f', 'n': '\n', 'r': '\r', 't': '\t'}

// unquoteRest has the library decode a string from its first \u escape on, since that may begin a surrogate pair.
func unquoteRest(dst, rest []byte) []byte {
	dst, _ = jsontext.AppendUnquote(dst, slices.Concat([]byte(`"`), rest, []byte(`"`))) // It can only report half a surrogate pair, which it has replaced.
	return dst
}

// stringLength returns the length, quotes included, of the string that begins value.
func stringLength(value []byte) int {
	end := 1
	for ; value[end] != '"'; end++ {
		if value[end] == '\\' {
			end++
		}
	}
	return end + 1
}

// depth returns how deeply the objects and arrays of a value nest.
func depth(value jsontext.Value) int {
	level, deepest := 0, 0
	for at := 0; at < len(value); at++ {
		switch value[at] {
		case '"':
			at += stringLength(value[at:]) - 1
		case '{', '[':
			level++
			deepest = max(deepest, level)
		case '}', ']':
			level--
		}
	}
	return deepest
}

// items yields the elements of an array. At a nested object or array it yields
// only the opening bracket, which is enough for the caller to refuse it, and stops.
func items(array jsontext.Value) iter.Seq[jsontext.Value] {
	return func(yield func(jsontext.Value) bool) {
		for rest := []byte(array[1:]); ; {
			var end int
			switch rest = bytes.TrimLeft(rest, ", \t\r\n"); rest[0] {
			case ']':
				return
			case '[', '{':
				yield(rest[:1])
				return
			case '"':
				end = stringLength(rest)
			default:
				end = bytes.IndexAny(rest, ",] \t\r\n")
			}
			if !yield(rest[:end]) {
				return
			}
			rest = rest[end:]
		}
	}
}

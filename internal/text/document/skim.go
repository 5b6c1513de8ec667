package document

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/go-json-experiment/json/jsontext"
)

// Nearly all of a line is one long string, which the JSON library checks a byte
// at a time, and every line is read by both `feed` and a worker. So ordinary lines
// are skimmed eight bytes at a time; the library reads, and explains, all others.

// member is a key of an object, its value, and where in the line the value ends.
type member struct {
	key   []byte
	value jsontext.Value
	end   int
}

// skim appends the members of a valid object to dst. It gives up on an invalid
// one, and on one with many keys, an escape in a key, or an object for a value.
func skim(dst []member, data []byte) (members []member, ok bool) {
	const maxMembers = 24
	for at := 0; len(dst) < maxMembers; {
		keyAt := skipSpaces(data, at+1)
		keyEnd := skimString(data, keyAt)
		if keyEnd == 0 || byteAt(data, keyEnd) != ':' {
			break
		}
		key, valueAt := data[keyAt+1:keyEnd-1], skipSpaces(data, keyEnd+1)
		at = skimValue(data, valueAt)
		if at == 0 || bytes.IndexByte(key, '\\') >= 0 || slices.ContainsFunc(dst, func(m member) bool { return bytes.Equal(m.key, key) }) {
			break
		}
		if dst = append(dst, member{key, data[valueAt:at], at}); byteAt(data, at) != ',' {
			return dst, byteAt(data, at) == '}' && at+1 == len(data)
		}
	}
	return dst, false
}

func byteAt(data []byte, at int) byte {
	if at < len(data) {
		return data[at]
	}
	return 0
}

func skipSpaces(data []byte, at int) int {
	for byteAt(data, at) == ' ' {
		at++
	}
	return at
}

// skimValue returns the end of the scalar, or array of strings, that begins at data[at], or else 0.
func skimValue(data []byte, at int) int {
	switch byteAt(data, at) {
	case '"':
		return skimString(data, at)
	case '{':
		return 0
	case '[':
		if byteAt(data, at+1) == ']' {
			return at + 2
		}
		for {
			if at = skimString(data, skipSpaces(data, at+1)); at == 0 || byteAt(data, at) != ',' {
				break
			}
		}
		if byteAt(data, at) != ']' {
			return 0
		}
		return at + 1
	}
	if size := bytes.IndexAny(data[at:], ",} \t\r\n"); size > 0 && jsontext.Value(data[at:at+size]).IsValid() {
		return at + size
	}
	return 0
}

// skimString returns the end of the valid string that begins at data[at], or else 0.
func skimString(data []byte, at int) int {
	if byteAt(data, at) != '"' {
		return 0
	}
	for at++; ; {
		switch at = skipPlain(data, at); {
		case byteAt(data, at) == '"':
			return at + 1
		case byteAt(data, at) != '\\':
			return 0
		case escaped[byteAt(data, at+1)] != 0:
			at += len(`\n`)
		case byteAt(data, at+1) == 'u' && at+len(`\u0000`) <= len(data) && len(bytes.Trim(data[at+2:at+6], "0123456789abcdefABCDEF")) == 0:
			at += len(`\u0000`)
		default:
			return 0
		}
	}
}

// skipPlain returns the place of the next quote, backslash or control character.
func skipPlain(data []byte, at int) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	for ; at+8 <= len(data); at += 8 {
		eight := binary.LittleEndian.Uint64(data[at:])
		if found := ((eight ^ '"'*ones - ones) | (eight ^ '\\'*ones - ones) | (eight - ' '*ones)) &^ eight & highBits; found != 0 {
			return at + bits.TrailingZeros64(found)/8
		}
	}
	for at < len(data) && data[at] >= ' ' && data[at] != '"' && data[at] != '\\' {
		at++
	}
	return at
}

package batch

import (
	"bytes"
	"unicode/utf8"
)

// previewBytes bounds the only part of a document's text that is kept.
const previewBytes = 120

// preview returns the start of a document on one line, with "…" where it is cut.
func preview(title, text []byte) string {
	var buffer [previewBytes + 8]byte
	line := appendWords(buffer[:0], title)
	if text = bytes.TrimSpace(text); len(line) > 0 && len(text) > 0 {
		line = append(line, " — "...)
	}
	if line = appendWords(line, text); len(line) <= previewBytes {
		return string(line)
	}
	end := previewBytes
	for !utf8.RuneStart(line[end]) {
		end--
	}
	if space := bytes.LastIndexByte(line[:end+1], ' '); space > previewBytes*3/4 {
		end = space
	}
	return string(append(line[:end], "…"...))
}

// appendWords appends text with its white space collapsed, until dst passes previewBytes.
func appendWords(dst, text []byte) []byte {
	for _, b := range bytes.TrimSpace(text) {
		switch {
		case len(dst) > previewBytes:
			return dst
		case b != ' ' && (b < '\t' || b > '\r'):
			dst = append(dst, b)
		case dst[len(dst)-1] != ' ':
			dst = append(dst, ' ')
		}
	}
	return dst
}

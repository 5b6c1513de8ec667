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

// appendWords appends text with its white space collapsed, until dst passes previewBytes. dst must have the capacity for that.
func appendWords(dst, text []byte) []byte {
	end, afterSpace := len(dst), 0
	dst = dst[:max(end, previewBytes+1)]
	for _, b := range bytes.TrimSpace(text) {
		if end > previewBytes {
			break
		}
		// Where a word ends cannot be predicted, so each byte is written, and kept by adding 0 or 1.
		space := 0
		if dst[end] = spaced[b]; spaced[b] == ' ' {
			space = 1
		}
		end, afterSpace = end+1-(space&afterSpace), space
	}
	return dst[:end]
}

// spaced maps ASCII white space to a space, and any other byte to itself.
var spaced = func() (table [256]byte) {
	for b := range table {
		if table[b] = byte(b); '\t' <= b && b <= '\r' {
			table[b] = ' '
		}
	}
	return table
}()

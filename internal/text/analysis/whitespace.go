package analysis

import (
	"bytes"
	"unicode"
	"unicode/utf8"
)

// scanFields is the whitespace tokenizer.
func (a *Analyzer) scanFields(text []byte) {
	start := 0
	for i := 0; i < len(text); {
		if !isClass(text[i], classSpace|classNonASCII) {
			i++
			continue
		}
		r, size := utf8.DecodeRune(text[i:])
		if unicode.IsSpace(r) {
			a.emitField(text[start:i])
			a.out.gap = a.out.gap.after(r)
			start = i + size
		}
		i += size
	}
	a.emitField(text[start:])
}

func (a *Analyzer) emitField(field []byte) {
	if len(field) == 0 {
		return
	}
	// Terms are stored as Arrow strings and shown as JSON, and both need UTF-8.
	if !utf8.Valid(field) {
		field = bytes.ToValidUTF8(field, []byte(string(utf8.RuneError)))
	}
	a.emit(field)
}

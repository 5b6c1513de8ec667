package analysis

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// stopRule says when a word of the stop list is dropped.
type stopRule uint8

const (
	stopNever stopRule = iota
	// stopUnlessCapitals spares US and WHO.
	stopUnlessCapitals
	stopAlways
)

// forForm settles the rule for one way of writing the word. It stays open only for a word in capitals, which depends on its line.
func (rule stopRule) forForm(form string) stopRule {
	if rule == stopUnlessCapitals && !inCapitals(strings.TrimSuffix(form, "'s")) {
		return stopAlways
	}
	return rule
}

// inCapitals reports whether a word has two or more capitals, and no small letter.
func inCapitals(word string) bool {
	capitals := 0
	for _, r := range word {
		if isSmall(r) {
			return false
		}
		if unicode.IsUpper(r) {
			capitals++
		}
	}
	return capitals >= 2
}

// isSmall includes the letters of scripts that have no capitals. It leaves out those that text in capitals keeps.
func isSmall(r rune) bool {
	return r != 'ß' && r != 'º' && r != 'ª' && (unicode.IsLower(r) || unicode.Is(unicode.Lo, r))
}

// scanDocument is scanText, but drops all the stop words of a line that is all capitals. Few texts have
// both a stop word in capitals and such a line, so it reads a text first as if it had none.
func (a *Analyzer) scanDocument(text []byte) {
	start := a.out
	a.scanText(text)
	if !a.out.hasCapitals {
		return
	}
	done := 0
	for at := 0; at < len(text); {
		line := text[at : at+lineLen(text[at:])]
		if a.isShouted(line) {
			if done == 0 {
				a.out = start
			}
			a.scanText(text[done:at])
			a.out.shouting = true
			a.scanText(line)
			a.out.shouting, done = false, at+len(line)
		}
		at += len(line)
	}
	if done > 0 {
		a.scanText(text[done:])
	}
}

// lineLen returns the size of the first line of text, with its end.
func lineLen(text []byte) int {
	for i, b := range text {
		if '\n' <= b && b <= '\r' {
			return i + 1
		}
		if b == 0xc2 || b == 0xe2 {
			if r, size := utf8.DecodeRune(text[i:]); r == '\u0085' || r == '\u2028' || r == '\u2029' {
				return i + size
			}
		}
	}
	return len(text)
}

// isShouted reports whether a line has no small letter outside its URLs, entities and terminal codes.
func (a *Analyzer) isShouted(line []byte) bool {
	// Most lines show at their first word that they are not, and most others have only ASCII capitals.
	line = bytes.TrimLeft(line, " ")
	if n := leadingLetters(line); n > 0 && n < len(line) && line[n] == ' ' && line[n-1] >= 'a' {
		return false
	}
	if !slices.ContainsFunc(line, func(b byte) bool { return b >= 'a' || b == '&' }) {
		return true
	}
	for chunk := range bytes.FieldsSeq(line) {
		a.normalizer.cleaned = a.normalizer.clean(a.normalizer.cleaned[:0], chunk, nil)
		for chunk = a.normalizer.cleaned; len(chunk) > 0; {
			start, end, found := findURL(chunk)
			if !found {
				start, end = len(chunk), len(chunk)
			}
			if bytes.ContainsFunc(chunk[:start], isSmall) {
				return false
			}
			chunk = chunk[end:]
		}
	}
	return true
}

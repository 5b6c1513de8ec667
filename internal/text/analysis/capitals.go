package analysis

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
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

// lines tells the stop words of a document whether their line is all capitals. It is zero for a query, whose lines never are.
type lines struct {
	text []byte
	// at is a place in the line that is being read.
	at int
	// end is that of the last line that a word asked about, and shouted is the answer.
	end     int
	shouted bool
}

// inShoutedLine looks at a line only when a word asks, since few lines have a stop word in capitals.
func (a *Analyzer) inShoutedLine() bool {
	l := &a.out.lines
	if l.at >= l.end && l.text != nil {
		start := l.at
		for start > 0 && !isLineEnd(l.text[start-1]) {
			start--
		}
		for l.end = l.at; l.end < len(l.text) && !isLineEnd(l.text[l.end]); {
			l.end++
		}
		l.shouted = a.isShouted(l.text[start:l.end])
	}
	return l.shouted
}

func isLineEnd(b byte) bool { return '\n' <= b && b <= '\r' }

// isShouted reports whether a line has no small letter outside its URLs, entities and terminal codes.
func (a *Analyzer) isShouted(line []byte) bool {
	mayBeSmall := func(b byte) bool { return b >= 'a' || b == '&' }
	if !slices.ContainsFunc(line, mayBeSmall) {
		return true
	}
	for chunk := range bytes.FieldsSeq(line) {
		if !slices.ContainsFunc(chunk, mayBeSmall) {
			continue
		}
		if leadingLetters(chunk) == len(chunk) {
			return false
		}
		var room [64]byte // The normalizer's own buffer may hold the word that asked.
		for chunk = a.normalizer.clean(room[:0], chunk, nil); len(chunk) > 0; {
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

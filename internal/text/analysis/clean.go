package analysis

import (
	"bytes"
	"html"
	"unicode"
	"unicode/utf8"
)

const (
	escape          = '\x1b'
	controlSequence = '\u009b' // the one-character form of ESC [
	softHyphen      = '\u00ad'
	zeroWidthSpace  = '\u200b'
	nonJoiner       = '\u200c'
	joiner          = '\u200d'
	keycap          = '\u20e3'
	byteOrderMark   = '\ufeff'
	curlyApostrophe = '’'
)

// clean appends text to dst as valid UTF-8, without what a reader would not take for part of a word.
// If shifts is not nil, it gains each piece that was changed.
func (n *normalizer) clean(dst, text []byte, shifts *[]shift) []byte {
	for at := 0; at < len(text); {
		start := len(dst)
		r, size := utf8.DecodeRune(text[at:])
		switch {
		case r == curlyApostrophe:
			dst = append(dst, '\'')
		case r == softHyphen || r == byteOrderMark:
		case n.first || isOrdinary(r):
			dst = utf8.AppendRune(dst, r)
		default:
			dst, size = cleanPiece(dst, text[at:])
		}
		if shifts != nil && !bytes.Equal(dst[start:], text[at:at+size]) {
			*shifts = append(*shifts, shift{Span{start, len(dst)}, Span{at, at + size}})
		}
		at += size
	}
	return dst
}

// isOrdinary spares the commonest scripts the tests of cleanPiece.
func isOrdinary(r rune) bool {
	return r < utf8.RuneSelf && r != '&' && r != escape || 0xc0 <= r && r < 0x34f || 0x370 <= r && r < 0x600 ||
		0x900 <= r && r < 0x1100 || 0x3000 <= r && r < 0x3100 || 0x3400 <= r && r < 0xd800
}

// cleanPiece appends what stands for the entity, terminal code or character that text begins with, and returns its size.
func cleanPiece(dst, text []byte) (cleaned []byte, size int) {
	r, size := utf8.DecodeRune(text)
	switch r {
	case '&':
		if meaning, size := entity(text); size > 0 {
			for _, r := range meaning {
				dst = cleanRune(dst, r, text[size:])
			}
			return dst, size
		}
	case escape, controlSequence:
		if size, styles := terminalCode(text); styles {
			return dst, size
		} else if size > 0 {
			return append(dst, ' '), size
		}
	}
	return cleanRune(dst, r, text[size:]), size
}

// cleanRune appends what stands for a character that comes before rest.
func cleanRune(dst []byte, r rune, rest []byte) []byte {
	switch r {
	case curlyApostrophe:
		return append(dst, '\'')
	case '♯':
		return append(dst, '#')
	case '™', '®', '℠', '🅪', '🅫', '🅬': // NFKC would turn most of these into letters.
		return append(dst, ' ')
	case zeroWidthSpace:
		// It parts words. But pairs of characters must not depend on whether a writer has marked the words.
		if before, _ := utf8.DecodeLastRune(dst); isCommonJapanese(before) || unicode.In(before, otherUnspacedScripts...) {
			return dst
		}
		return append(dst, ' ')
	case nonJoiner, joiner:
		// Inside a Persian or Indic word they shape the letters, so the form keeps them. Folding drops them.
		before, _ := utf8.DecodeLastRune(dst)
		if after, _ := utf8.DecodeRune(rest); isShaped(before) && isShaped(after) {
			return utf8.AppendRune(dst, r)
		}
	}
	switch {
	case isInvisible(r):
		return dst
	case '¼' <= r && r <= '¾' || '⅐' <= r && r <= '⅟': // Or NFKC would make 11⁄2 of 1½.
		dst = append(dst, ' ')
	}
	return utf8.AppendRune(dst, r)
}

// isShaped reports whether r is a letter or mark of the scripts from Arabic to Sinhala.
func isShaped(r rune) bool {
	return 0x600 <= r && r < 0xe00 && unicode.In(r, unicode.L, unicode.M)
}

func isInvisible(r rune) bool {
	return r == keycap || unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point)
}

// entity decodes the HTML entity that text begins with, however often its ampersand was escaped again.
// size is 0 if there is none. An entity needs its semicolon, since "?a=1&copy=2" has none in it.
func entity(text []byte) (meaning string, size int) {
	const again, longestName = "amp;", 32
	start := 1
	for len(text)-start >= len(again) && bytes.EqualFold(text[start:start+len(again)], []byte(again)) {
		start += len(again)
	}
	end := start
	for end < min(len(text), start+longestName) && (isClass(text[end], classAlphanumeric) || end == start && text[end] == '#') {
		end++
	}
	if end > start && end < len(text) && text[end] == ';' {
		// No entity means over two characters. More are left if the name is unknown, or only begins as one does.
		if meaning = html.UnescapeString("&" + string(text[start:end+1])); utf8.RuneCountInString(meaning) <= 2 {
			return meaning, end + 1
		}
	}
	if start > 1 {
		return "&", start
	}
	return "", 0
}

// terminalCode returns the size of the ECMA-48 sequence that text begins with, or 0. One that only
// styles text can lie inside a word, as grep's do. None holds white space, which no rule crosses.
func terminalCode(text []byte) (size int, styles bool) {
	skip := func(at int, least, most byte) int {
		for at < len(text) && least <= text[at] && text[at] <= most {
			at++
		}
		return at
	}
	switch {
	case len(text) < 3:
	case text[0] != escape || text[1] == '[': // Either beginning takes two bytes.
		if end := skip(2, '!', '?'); end < len(text) && '@' <= text[end] && text[end] <= '~' {
			return end + 1, text[end] == 'm' || text[end] == 'K'
		}
	case text[1] == ']': // A link, or a window's title.
		if end := skip(2, '!', '~'); bytes.HasPrefix(text[end:], []byte("\a")) {
			return end + 1, true
		} else if bytes.HasPrefix(text[end:], []byte("\x1b\\")) {
			return end + 2, true
		}
	case text[1] == '(' && isClass(text[2], classAlphanumeric): // A character set, which tput sends with each reset.
		return 3, true
	}
	return 0, false
}

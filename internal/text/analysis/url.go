package analysis

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	schemeMark = "://"
	webPrefix  = "www"

	neverInURL          = "<>\"`\\"
	sentencePunctuation = ".,;:!?'*([{"
	// closingEmphasis is no part of a URL that ends in it, as in GitHub's Markdown.
	closingEmphasis = "_~"
)

// urlMarkAt reports whether text[i] is the colon of "://" or the dot of "www.".
// Every URL has one, straight after an ASCII letter or digit.
func urlMarkAt(text []byte, i int) bool {
	switch text[i] {
	case ':':
		return bytes.HasPrefix(text[i:], []byte(schemeMark))
	case '.':
		return i >= len(webPrefix) && text[i-1]|0x20 == 'w' && text[i-2]|0x20 == 'w' && text[i-3]|0x20 == 'w'
	}
	return false
}

// findURL returns the bounds of the first URL in normalized text.
func findURL(text []byte) (start, end int, found bool) {
	for i, b := range text {
		if b != ':' && b != '.' || !urlMarkAt(text, i) {
			continue
		}
		start = i
		for start > 0 && isClass(text[start-1], classAlphanumeric) {
			start--
		}
		before, _ := utf8.DecodeLastRune(text[:start])
		host := i + 1
		if b == ':' {
			host = i + len(schemeMark)
		} else if i-start != len(webPrefix) || isLetter(before) && !isUnspaced(before) {
			continue
		}
		if !isClass(text[start], classLetter) {
			continue
		}
		if n := addressLen(text[host:], isUnspaced(before), b == ':'); n > 0 {
			return start, host + n, true
		}
	}
	return 0, 0, false
}

// addressLen returns how much of text, which follows a URL's mark, belongs to
// the URL. If the URL directly follows a script written without spaces, such as
// Japanese, no space need follow it either, so a letter of such a script ends it.
func addressLen(text []byte, inUnspacedText, hasScheme bool) int {
	first, _ := utf8.DecodeRune(text)
	pathOrIPv6 := hasScheme && (first == '/' || first == '[')
	if !isLetterOrDigit(first) && !pathOrIPv6 {
		return 0
	}
	n, openBrackets := 0, 0
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		switch r {
		case '(', '[', '{':
			openBrackets++
		case ')', ']', '}':
			openBrackets--
		}
		if openBrackets < 0 || !allowedInURL(r) || inUnspacedText && isUnspaced(r) {
			break
		}
		n += size
	}
	return len(bytes.TrimRight(text[:n], sentencePunctuation))
}

func allowedInURL(r rune) bool {
	if r < utf8.RuneSelf {
		return '!' <= r && r <= '~' && strings.IndexByte(neverInURL, byte(r)) < 0
	}
	return isLetterOrDigit(r) || unicode.IsMark(r)
}

// isURL tells a URL from the other folded words, none of which holds a slash.
func isURL(word string) bool {
	return strings.HasPrefix(word, webPrefix+".") || strings.Contains(word, schemeMark)
}

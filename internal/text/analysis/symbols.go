package analysis

import (
	"bytes"
	"strings"
	"unicode/utf8"
)

const (
	dotNet = ".net"
	// mostInitials bounds either side of an ampersand, as in FP&A.
	mostInitials = 3
)

// maySpellSymbol reports whether the punctuation at text[i] could be part of a name such as C++, or begin
// an entity or a terminal code. The ASCII scanners leave such a chunk to scanUnicode.
func maySpellSymbol(text []byte, i int) bool {
	switch text[i] {
	case escape:
		return true
	case '&':
		return i+1 < len(text) && !isClass(text[i+1], classSpace)
	case '#':
		return i > 0 && isClass(text[i-1], classLetter)
	case '+':
		return i > 0 && isClass(text[i-1], classLetter) && i+1 < len(text) && text[i+1] == '+'
	case '.':
		return i+1 < len(text) && text[i+1]|0x20 == 'n'
	}
	return false
}

// symbolLen returns the size of the name with punctuation in it that starts at text[at], or 0. The shapes are
// narrow, so that "count++", "page#top" and "salt&pepper" keep their words. Letter case never matters, so a
// query need not have it. Digits after a name are a word of their own, so that C++ finds C++17.
func symbolLen(text []byte, at int) int {
	name, before := text[at:], byte(' ')
	if at > 0 {
		before = text[at-1]
	}
	left, size := leadingLetters(name), 0
	switch rest := name[left:]; {
	case left == 0 && len(name) >= len(dotNet) && bytes.EqualFold(name[:len(dotNet)], []byte(dotNet)):
		if !isClass(before, classAlphanumeric|classNonASCII) && strings.IndexByte(".)]%", before) < 0 || followsPunctuation(text[:at]) {
			size = len(dotNet)
		}
	case left == 1 && bytes.HasPrefix(rest, []byte("++")) && !bytes.HasPrefix(rest, []byte("+++")):
		size = len("C++")
	case left == 1 && bytes.HasPrefix(rest, []byte("#")) && !bytes.HasPrefix(rest, []byte("##")):
		size = len("C#")
	case left > 0 && bytes.HasPrefix(rest, []byte("&")):
		right := leadingLetters(rest[1:])
		inAddress := before == '=' || before == '?' || bytes.HasPrefix(rest[1+right:], []byte("="))
		if min(left, right) == 1 && max(left, right) <= mostInitials && !inAddress {
			size = left + 1 + right
		}
	}
	if size == 0 || startsWithLetter(name[size:]) {
		return 0
	}
	if rest := name[size:]; len(rest) >= 2 && rest[0] == '\'' && rest[1]|0x20 == 's' && !startsWithLetter(rest[2:]) {
		size += len("'s")
	}
	return size
}

// followsPunctuation reports whether text ends in a character beyond ASCII, such as a quotation mark, that is no part of a word.
func followsPunctuation(text []byte) bool {
	last, size := utf8.DecodeLastRune(text)
	return size > 1 && isOutsideWords(last)
}

func leadingLetters(text []byte) int {
	n := 0
	for n < len(text) && isClass(text[n], classLetter) {
		n++
	}
	return n
}

func startsWithLetter(text []byte) bool {
	first, _ := utf8.DecodeRune(text)
	return isLetter(first)
}

// isSymbol tells a folded name of symbolLen from the other words, URLs aside.
func isSymbol(word string) bool {
	n := 0
	for n < min(len(word), mostInitials) && isClass(word[n], classLetter) {
		n++
	}
	return word[0] == '.' || n < len(word) && (word[n] == '+' || word[n] == '#' || word[n] == '&')
}

// stemSymbol takes off a possessive, and the plural of "Q&As".
func stemSymbol(name string) string {
	name = strings.TrimSuffix(name, "'s")
	if strings.HasSuffix(name, "&s") {
		return name
	}
	return strings.TrimSuffix(name, "s")
}

// withoutEmphasis returns the bounds of a word without the underscores that Markdown puts around it.
func withoutEmphasis(word []byte) (start, end int) {
	return len(word) - len(bytes.TrimLeft(word, "_")), len(bytes.TrimRight(word, "_"))
}

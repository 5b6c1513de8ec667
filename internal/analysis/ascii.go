package analysis

import (
	"encoding/binary"
	"math/bits"
	"slices"
	"unicode/utf8"
)

// byteClass holds what the word rules of UAX #29 say of a byte.
type byteClass uint8

const (
	classLetter byteClass = 1 << iota
	classDigit
	classUnderscore // joins anything
	classMidLetter  // joins two letters
	classMidDigit   // joins two digits
	classSpace
	classNonASCII

	classAlphanumeric = classLetter | classDigit
	classWord         = classAlphanumeric | classUnderscore
)

var byteClasses = func() (classes [256]byteClass) {
	mark := func(class byteClass, members string) {
		for _, b := range []byte(members) {
			classes[b] |= class
		}
	}
	mark(classLetter, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ")
	mark(classDigit, "0123456789")
	mark(classUnderscore, "_")
	mark(classMidLetter, ".':")
	mark(classMidDigit, ".',;")
	mark(classSpace, " \t\n\v\f\r")
	for b := utf8.RuneSelf; b < len(classes); b++ {
		classes[b] = classNonASCII
	}
	return classes
}()

func isClass(b byte, class byteClass) bool {
	return byteClasses[b]&class != 0
}

// scanText reads text by chunks, which ASCII white space delimits and no rule
// crosses. Each goes to the fastest of three scanners that can read it:
// scanPlainWords, scanASCIIChunk or scanUnicode.
func (a *Analyzer) scanText(text []byte) {
	for i := 0; i < len(text); {
		i = a.scanPlainWords(text, i)
		i = a.scanASCIIChunk(text, i)
		for ; i < len(text) && isClass(text[i], classSpace); i++ {
			a.out.gap = a.out.gap.after(rune(text[i]))
		}
	}
}

// ending is what follows a plain word, when no rule can reach across it.
type ending struct {
	// The byte after the ending's first must lie from nextLeast to nextLeast+nextRange-1.
	nextLeast byte
	nextRange uint16
	length    uint8
	gap       gap
}

// endings is indexed by an ending's first byte.
var endings = func() (table [256]ending) {
	table[' '] = ending{nextRange: 256, length: 1, gap: gapSpace}
	table['-'] = ending{nextRange: utf8.RuneSelf, length: 1, gap: gapHyphen}
	for _, mark := range []byte(",.;:)?!") {
		table[mark] = ending{nextLeast: ' ', nextRange: 1, length: 2, gap: gapBreak}
	}
	return table
}()

// scanPlainWords reads, from i, the commonest kind of word: a known form of up
// to 15 letters, then an [ending]. It returns the start of the first other.
//
// A word's length, its ending and whether it is a stop word cannot be predicted,
// so the loop branches on none of them.
func (a *Analyzer) scanPlainWords(text []byte, i int) int {
	const window = maxInlineBytes + 2
	tokens := slices.Grow(a.out.tokens, 1)
	count, before := len(tokens), a.out.gap
	tokens = tokens[:cap(tokens)]
	slots := a.forms.slots
	mask := uint64(len(slots) - 1)
words:
	for i+window <= len(text) && count < len(tokens) {
		ahead := (*[window]byte)(text[i:])
		low, hi := binary.LittleEndian.Uint64(ahead[:8]), binary.LittleEndian.Uint64(ahead[8:])
		n := leadingLetters(low)
		n += leadingLetters(hi) & -(n >> 3)
		end := &endings[ahead[n&maxInlineBytes]]
		if uint(n-1) >= maxInlineBytes || uint16(ahead[n&maxInlineBytes+1]-end.nextLeast) >= end.nextRange {
			break
		}
		key := inlineKey(low, hi, n)
		at := key.hash()
		for ; slots[at&mask].key != key; at++ {
			if slots[at&mask].key.hi == 0 {
				break words
			}
		}
		found := slots[at&mask].entry
		if found.term == termOversized {
			break
		}
		tokens[count] = Token{Term: found.term, Form: found.form, Join: before.join()}
		kept := 0
		if found.term != termStopped {
			kept = 1
		}
		count += kept
		before = end.gap * gap(kept) // gapBreak is zero
		i += n + int(end.length)
	}
	a.out.tokens, a.out.gap = tokens[:count], before
	return i
}

// leadingLetters counts the ASCII letters that begin eight little-endian bytes.
func leadingLetters(eight uint64) int {
	const ones, highBits = 0x0101010101010101, 0x8080808080808080
	lower := (eight | 0x20*ones) &^ highBits
	fromA := lower + (0x80-'a')*ones
	pastZ := lower + (0x80-'z'-1)*ones
	return bits.TrailingZeros64((^fromA|pastZ|eight)&highBits) >> 3
}

// scanASCIIChunk reads the chunk at start, and returns its end. If the chunk
// turns out to hold a non-ASCII byte, or perhaps a URL, it takes back its
// output and gives the chunk to scanUnicode.
func (a *Analyzer) scanASCIIChunk(text []byte, start int) int {
	count, oversized, before := len(a.out.tokens), a.out.oversized, a.out.gap
	i := start
	for i < len(text) && !isClass(text[i], classNonASCII) {
		if isClass(text[i], classSpace) {
			return i
		}
		if !isClass(text[i], classWord) {
			a.out.gap = a.out.gap.after(rune(text[i]))
			i++
			continue
		}
		end, seen, plain := asciiWord(text, i)
		if !plain {
			break
		}
		if seen&classAlphanumeric != 0 {
			a.emit(text[i:end])
		} else {
			a.out.gap = gapBreak
		}
		i = end
	}
	if i == len(text) {
		return i
	}
	for i < len(text) && !isClass(text[i], classSpace) {
		i++
	}
	a.out = output{a.out.tokens[:count], oversized, before}
	a.scanUnicode(text[start:i])
	return i
}

// asciiWord returns the end of the word at i, and the classes of its bytes. It
// is not plain if a non-ASCII character may extend it or a URL may start in it.
func asciiWord(text []byte, i int) (end int, seen byteClass, plain bool) {
	for {
		for ; i < len(text) && isClass(text[i], classWord); i++ {
			seen |= byteClasses[text[i]]
		}
		if i == len(text) {
			return i, seen, true
		}
		middle := byteClasses[text[i]]
		if middle&(classMidLetter|classMidDigit) == 0 || i+1 == len(text) {
			return i, seen, middle != classNonASCII
		}
		if urlMarkAt(text, i) {
			return i, seen, false
		}
		both := byteClasses[text[i-1]] & byteClasses[text[i+1]]
		joins := both == classLetter && middle&classMidLetter != 0 ||
			both == classDigit && middle&classMidDigit != 0
		if !joins {
			return i, seen, true
		}
		i++
	}
}

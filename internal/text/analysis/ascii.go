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
		a.out.lines.at = i // Plain words and the chunk after them are on one line.
		i = a.scanPlainWords(text, i)
		i = a.scanASCIIChunk(text, i)
		for ; i < len(text) && isClass(text[i], classSpace); i++ {
			a.out.gap = a.out.gap.after(rune(text[i]))
		}
	}
}

// ending is a separator after a plain word, such as a space or ", ", across which no word rule joins text.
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

// plainWord is the commonest kind of word: up to 15 letters, then an [ending].
type plainWord struct {
	key   formKey
	hash  uint32
	after gap
}

const blockBytes = 64

type plainRun [96]plainWord

// scanPlainWords reads plain words from i on, and returns the position at which they stop.
//
// It finds a run of them before it looks any up, so that their slots are fetched
// from memory together. A word's length, its ending and whether it is a stop word
// cannot be predicted, so no loop branches on them.
func (a *Analyzer) scanPlainWords(text []byte, i int) int {
	for {
		var count int
		count, i = findPlainWords(&a.run, text, i)
		a.forms.fetch(a.run[:count])
		if a.emitPlainWords(a.run[:count]); count+blockBytes/2 <= len(a.run) {
			return i
		}
	}
}

// findPlainWords fills run with the plain words from i on, and returns their number and where they end.
// It takes their bounds from a bit mask of letters, so that the processor can work on several at once.
func findPlainWords(run *plainRun, text []byte, i int) (count, end int) {
	var padded [blockBytes + maxInlineBytes + 1]byte
	for i < len(text) && count+blockBytes/2 <= len(run) {
		block := &padded
		if len(text)-i >= len(padded) {
			block = (*[len(padded)]byte)(text[i:])
		} else {
			clear(padded[copy(padded[:], text[i:]):]) // A zero is no ending.
		}
		letters, next := letterMask((*[blockBytes]byte)(block[:])), 0
		starts, ends := letters&^(letters<<1), letters<<1&^letters
		for ; ends != 0; starts, ends = starts&(starts-1), ends&(ends-1) {
			from, to := bits.TrailingZeros64(starts)%blockBytes, bits.TrailingZeros64(ends)%blockBytes
			ending := &endings[block[to]]
			if from != next || to-from > maxInlineBytes || uint16(block[to+1]-ending.nextLeast) >= ending.nextRange {
				return count, i + next
			}
			key := inlineKey(binary.LittleEndian.Uint64(block[from:]), binary.LittleEndian.Uint64(block[from+8:]), to-from)
			run[count] = plainWord{key, uint32(key.hash()), ending.gap}
			count, next = count+1, to+int(ending.length)
		}
		if i += next; next == 0 {
			break
		}
	}
	return count, i
}

func (a *Analyzer) emitPlainWords(words []plainWord) {
	for len(words) > 0 {
		if words = words[a.emitKnownWords(words):]; len(words) > 0 {
			var letters [maxInlineBytes + 1]byte
			a.emit(words[0].key.inline(&letters))
			if a.out.gap != gapBreak {
				a.out.gap = words[0].after
			}
			words = words[1:]
		}
	}
}

// emitKnownWords stops at a form that is new, oversized or a stop word in capitals, and returns its index.
func (a *Analyzer) emitKnownWords(words []plainWord) (done int) {
	tokens := slices.Grow(a.out.tokens, len(words))
	count, before := len(tokens), a.out.gap
	tokens = tokens[:cap(tokens)]
	slots := a.forms.slots
	mask := uint32(len(slots) - 1)
known:
	for ; done < len(words); done++ {
		word := &words[done]
		at := word.hash
		for ; slots[at&mask].key != word.key; at++ {
			if slots[at&mask].key.hi == 0 {
				break known
			}
		}
		found := slots[at&mask].entry
		if found.term-termCapitals <= termOversized-termCapitals {
			break
		}
		tokens[count] = Token{Term: found.term, Form: found.form, Join: before.join()}
		kept := 0
		if found.term != termStopped {
			kept = 1
		}
		count += kept
		before = word.after * gap(kept) // gapBreak is zero
	}
	a.out.tokens, a.out.gap = tokens[:count], before
	return done
}

// letterMask has a bit for each byte that is an ASCII letter.
func letterMask(block *[blockBytes]byte) (mask uint64) {
	const ones, highBits, gather = 0x0101010101010101, 0x8080808080808080, 0x0002040810204081
	for at := 0; at < blockBytes; at += 8 {
		eight := binary.LittleEndian.Uint64(block[at:])
		lower := (eight | 0x20*ones) &^ highBits
		fromA := lower + (0x80-'a')*ones
		pastZ := lower + (0x80-'z'-1)*ones
		mask = mask>>8 | fromA&^(pastZ|eight)&highBits*gather&(0xff<<56)
	}
	return mask
}

// scanASCIIChunk reads the chunk at start, and returns its end. If the chunk
// turns out to hold a non-ASCII byte, or perhaps a URL or a name such as C++, it
// takes back its output and gives the chunk to scanUnicode.
func (a *Analyzer) scanASCIIChunk(text []byte, start int) int {
	count, oversized, before := len(a.out.tokens), a.out.oversized, a.out.gap
	i := start
	for i < len(text) && !isClass(text[i], classNonASCII) {
		if isClass(text[i], classSpace) {
			return i
		}
		if !isClass(text[i], classWord) {
			if !a.first && maySpellSymbol(text, i) {
				break
			}
			a.out.gap = a.out.gap.after(rune(text[i]))
			i++
			continue
		}
		end, seen, plain := asciiWord(text, i)
		if !plain {
			break
		}
		switch {
		case seen&classAlphanumeric == 0:
			a.out.gap = gapBreak
		case seen&classUnderscore == 0:
			a.emit(text[i:end])
		default:
			a.emitWord(text[i:end])
		}
		i = end
	}
	if i == len(text) {
		return i
	}
	for i < len(text) && !isClass(text[i], classSpace) {
		i++
	}
	a.out.tokens, a.out.oversized, a.out.gap = a.out.tokens[:count], oversized, before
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

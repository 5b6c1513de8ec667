package analysis

import (
	"bytes"
	"sort"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fqstream/fqstream/schema"
)

// NewWithStopWords is [New] for an analyzer that drops no stop word, and so gives every word of a text its stem.
func NewWithStopWords(settings schema.Analyzer, maxTermBytes int) (*Analyzer, error) {
	settings.StopWords = nil
	return New(settings, maxTermBytes)
}

// Fold returns a word as a term would spell it, but without stemming it.
func (a *Analyzer) Fold(word string) string {
	if a.whitespaceOnly {
		return word
	}
	return a.normalizer.fold(string(a.normalizer.normalize([]byte(word))))
}

// Span is the bytes text[Start:End].
type Span struct{ Start, End int }

// Locate appends the place in text of each of its tokens, which must come from [Analyzer.ScanVisible] of an analyzer
// that was made by [NewWithStopWords]. The scanners keep no places, for speed. But with no word left
// out, each token's form is the next thing in the normalized text that is spelt so.
func (a *Analyzer) Locate(dst []Span, text []byte, tokens []Token) []Span {
	normal, shifts := text, []shift(nil)
	if !a.whitespaceOnly && !isASCII(string(text)) {
		normal, shifts = a.normalizer.trace(text)
	}
	// The pair before a pair of characters shares its last character, from overlap to next.
	overlap, next := 0, 0
	for _, token := range tokens {
		form, start := []byte(a.Form(token.Form)), overlap
		if overlap == next || overlap+len(form) <= next || !bytes.HasPrefix(normal[overlap:], form) {
			if start = bytes.Index(normal[next:], form); start < 0 {
				start, form = len(normal)-next, nil // Normalizing piece by piece gave another spelling, so the rest have no place.
			}
			start += next
		}
		next = start + len(form)
		overlap = next
		if first, _ := utf8.DecodeRune(form); !a.whitespaceOnly && a.runKindOf(first) == runPairs {
			overlap = start + characterLen(form)
		}
		dst = append(dst, Span{original(shifts, start, false), original(shifts, next, true)})
	}
	return dst
}

// shift is a piece of a text that normalizing changes.
type shift struct{ normal, written Span }

// trace is normalize, and also says what it has changed.
func (n *normalizer) trace(text []byte) (normal []byte, shifts []shift) {
	if bytes.Equal(n.normalize(text), text) {
		return text, nil
	}
	normal = make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		end := at + max(1, norm.NFKC.NextBoundary(text[at:], true))
		piece := n.normalize(text[at:end])
		if !bytes.Equal(piece, text[at:end]) {
			shifts = append(shifts, shift{Span{len(normal), len(normal) + len(piece)}, Span{at, end}})
		}
		normal, at = append(normal, piece...), end
	}
	return normal, shifts
}

// original returns the place in a text of one in its normal form. A word that starts or ends inside a changed piece takes all of it.
func original(shifts []shift, at int, isEnd bool) int {
	i := sort.Search(len(shifts), func(i int) bool { return shifts[i].normal.Start > at || isEnd && shifts[i].normal.Start == at }) - 1
	switch {
	case i < 0:
		return at
	case at >= shifts[i].normal.End:
		return shifts[i].written.End + at - shifts[i].normal.End
	case isEnd:
		return shifts[i].written.End
	}
	return shifts[i].written.Start
}

package analysis

import (
	"bytes"
	"sort"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/fqstream/fqstream/schema"
)

// NewWithStopWords is [New] for an analyzer that drops no stop word, and so gives every word of a text its stem.
func NewWithStopWords(settings schema.Analyzer, maxTermBytes int) (*Analyzer, error) {
	a, err := New(settings, maxTermBytes)
	if err == nil {
		a.keepsStopWords = true
	}
	return a, err
}

// NewForMatching is [NewWithStopWords] for an analyzer that gives each term as it is [Analyzer.Sought].
func NewForMatching(settings schema.Analyzer, maxTermBytes int) (*Analyzer, error) {
	a, err := NewWithStopWords(settings, maxTermBytes)
	if err == nil {
		a.matching = true
	}
	return a, err
}

// IsStopWord reports whether the counts leave out a [Token.Form] wherever it stands. It is for an analyzer from [NewWithStopWords].
func (a *Analyzer) IsStopWord(form uint32) bool {
	_, rule := a.wordOf(a.forms.list.at(form))
	return rule == stopAlways
}

// Fold returns a word as [Analyzer.Sought] would spell its term, but without stemming it.
func (a *Analyzer) Fold(word string) string {
	if a.whitespaceOnly {
		return word
	}
	word = a.normalizer.fold(string(a.normalizer.normalize([]byte(word))))
	if a.first || isURL(word) {
		return word
	}
	return a.plainStem(a.plain(strings.TrimLeft(word, "_")))
}

// Span is the bytes text[Start:End].
type Span struct{ Start, End int }

// Locate appends the place in text of each of its tokens, which must come from [Analyzer.ScanVisible] of an analyzer
// that was made by [NewWithStopWords]. The scanners keep no places, for speed. But with no word left
// out, each token's form is the next thing in the normalized text that is spelt so.
func (a *Analyzer) Locate(dst []Span, text []byte, tokens []Token) []Span {
	normal := text
	var cleaning, composing []shift
	if !a.whitespaceOnly && (!isASCII(string(text)) || bytes.ContainsAny(text, "&\x1b")) {
		normal, composing = compose(a.normalizer.clean(make([]byte, 0, len(text)), text, &cleaning))
	}
	written := func(at int, isEnd bool) int { return original(cleaning, original(composing, at, isEnd), isEnd) }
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
		dst = append(dst, Span{written(start, false), written(next, true)})
	}
	return dst
}

// shift is a piece of a text that normalizing changes.
type shift struct{ normal, written Span }

// compose returns text in NFKC, and says what it has changed.
func compose(text []byte) (normal []byte, shifts []shift) {
	if norm.NFKC.IsNormal(text) {
		return text, nil
	}
	normal = make([]byte, 0, len(text))
	for at := 0; at < len(text); {
		end := at + max(1, norm.NFKC.NextBoundary(text[at:], true))
		piece := norm.NFKC.Bytes(text[at:end])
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

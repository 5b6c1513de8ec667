package analysis

import (
	"bytes"
	"unicode"
	"unicode/utf8"

	"github.com/clipperhouse/uax29/v2/words"
)

// scanUnicode applies the rules in full to any text. The ASCII scanners are
// shortcuts, and are tested against it.
func (a *Analyzer) scanUnicode(text []byte) {
	text = a.normalizer.normalize(text)
	for {
		start, end, found := findURL(text)
		if !found {
			a.scanRuns(text)
			return
		}
		if !a.first {
			end = len(bytes.TrimRight(text[:end], closingEmphasis+sentencePunctuation))
		}
		a.scanRuns(text[:start])
		a.emit(text[start:end])
		text = text[end:]
	}
}

// scanRuns cuts normalized text into runs of one kind, each with its marks.
func (a *Analyzer) scanRuns(text []byte) {
	start, kind := 0, runSpace
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRune(text[i:])
		next := a.runKindOf(r)
		if next != kind && (kind == runSpace || !unicode.IsMark(r)) {
			a.scanRun(kind, text[:i], start)
			start, kind = i, next
		}
		i += size
	}
	a.scanRun(kind, text, start)
}

type runKind uint8

const (
	runSpace runKind = iota
	runWords
	runPairs
	runJapanese
	runHangul // Its own kind, so that a particle does not stick to a Latin word.
)

func (a *Analyzer) runKindOf(r rune) runKind {
	switch {
	case unicode.IsSpace(r):
		return runSpace
	case isHangul(r) && !a.first:
		return runHangul
	case !isUnspaced(r):
		return runWords
	case a.japanese && isJapanese(r):
		return runJapanese
	default:
		return runPairs
	}
}

// scanRun reads the run text[start:].
func (a *Analyzer) scanRun(kind runKind, text []byte, start int) {
	switch kind {
	case runSpace:
		a.skip(text[start:])
	case runWords, runHangul:
		a.scanWords(text[start:])
	case runPairs:
		a.scanPairs(text[start:])
	case runJapanese:
		a.scanJapanese(text, start)
	}
}

func (a *Analyzer) scanWords(run []byte) {
	for pieces, at := words.FromBytes(run), 0; pieces.Next(); {
		piece := pieces.Value()
		if start, _ := withoutEmphasis(piece); !a.first && start < len(piece) {
			if size := symbolLen(run, at+start); size > 0 {
				a.skip(piece[:start])
				a.emit(run[at+start:][:size])
				at += start + size
				pieces.SetText(run[at:])
				continue
			}
		}
		if at += len(piece); bytes.ContainsFunc(piece, isLetterOrDigit) {
			a.emitWord(piece)
		} else {
			a.skip(piece)
		}
	}
}

// emitWord is emit for a word that may have emphasis around it, which counts as punctuation.
func (a *Analyzer) emitWord(word []byte) {
	start, end := 0, len(word)
	if !a.first {
		start, end = withoutEmphasis(word)
	}
	a.skip(word[:start])
	a.emit(word[start:end])
	a.skip(word[end:])
}

// skip passes over text that holds no word.
func (a *Analyzer) skip(text []byte) {
	for len(text) > 0 && a.out.gap != gapBreak {
		r, size := utf8.DecodeRune(text)
		a.out.gap = a.out.gap.after(r)
		text = text[size:]
	}
}

// scanPairs emits each two neighbouring characters, or the only one.
func (a *Analyzer) scanPairs(run []byte) {
	first := characterLen(run)
	for {
		second := characterLen(run[first:])
		a.out.gap = gapBreak
		a.emit(run[:first+second])
		if first+second == len(run) {
			break
		}
		run, first = run[first:], second
	}
	a.out.gap = gapBreak
}

// characterLen returns the bytes in the first character of text and its marks.
func characterLen(text []byte) int {
	_, n := utf8.DecodeRune(text)
	for n < len(text) {
		r, size := utf8.DecodeRune(text[n:])
		if isCommonJapanese(r) || !unicode.IsMark(r) {
			break
		}
		n += size
	}
	return n
}

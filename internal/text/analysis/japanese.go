package analysis

import (
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/ikawaha/kagome-dict/ipa"
	"github.com/ikawaha/kagome/v2/tokenizer"
)

const (
	// baseFormSeparator, which UTF-8 never holds, joins an inflected word to its
	// base form in the cache: 行っ is one form under 行く and another under 行う.
	baseFormSeparator = "\xff"

	// maxClauseBytes bounds the lattice, whose cost is quadratic in a run of
	// unknown characters. Prose seldom goes 100 characters without punctuation.
	maxClauseBytes = 300
)

// japaneseTokenizer loads the dictionary on first use. All analyzers share it.
var japaneseTokenizer = sync.OnceValue(func() *tokenizer.Tokenizer {
	t, err := tokenizer.New(ipa.Dict(), tokenizer.OmitBosEos())
	if err != nil {
		panic("analysis: the built-in Japanese dictionary is unusable: " + err.Error())
	}
	return t
})

// scanJapanese emits the dictionary words of the run text[start:].
func (a *Analyzer) scanJapanese(text []byte, start int) {
	for start < len(text) {
		end := start + clauseLen(text[start:])
		// A Latin word or a number just before tells the dictionary that a
		// particle or a counter is likelier here than the start of a sentence.
		context := 0
		if start > 0 && isClass(text[start-1], classAlphanumeric) {
			context = 1
		}
		for _, word := range japaneseTokenizer().Tokenize(string(text[start-context : end])) {
			if word.Position >= context {
				a.emitJapanese(word)
			} else if len(word.Surface) > context {
				a.emit([]byte(word.Surface[context:]))
			}
		}
		start = end
	}
}

func (a *Analyzer) emitJapanese(word tokenizer.Token) {
	if !strings.ContainsFunc(word.Surface, isLetterOrDigit) {
		a.out.gap = gapBreak
		return
	}
	var buffer [64]byte
	form := append(buffer[:0], word.Surface...)
	if a.stem && word.Class == tokenizer.KNOWN && len(form) <= a.maxTermBytes {
		if base, ok := word.BaseForm(); ok && base != word.Surface {
			form = append(append(form, baseFormSeparator...), base...)
			a.record(a.lookUp(form))
			return
		}
	}
	a.emit(form)
}

// clauseLen returns how much of a run to segment at once. It cuts a long run
// where hiragana ends, if it can, since a word most likely ends there too.
func clauseLen(run []byte) int {
	if len(run) <= maxClauseBytes {
		return len(run)
	}
	n, wordEnd, afterHiragana := 0, 0, false
	for n < maxClauseBytes {
		r, size := utf8.DecodeRune(run[n:])
		if afterHiragana && !isHiragana(r) && isCommonJapanese(r) {
			wordEnd = n
		}
		afterHiragana = isHiragana(r)
		n += size
	}
	if wordEnd > 0 {
		return wordEnd
	}
	return n
}

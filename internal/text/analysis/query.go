package analysis

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ScanQuery is [Analyzer.Scan] for what a user has typed to find something. A stop word in capitals
// is a term there even if the whole text is in capitals, as the query WHO is.
func (a *Analyzer) ScanQuery(dst []Token, text []byte) []Token {
	tokens, _ := a.scan(dst, a.Visible(text), lines{})
	return tokens
}

// QueryTerms is [Analyzer.Terms] for a query, as [Analyzer.ScanQuery] reads one.
func (a *Analyzer) QueryTerms(text string) []string {
	return a.termsOf(a.ScanQuery(nil, []byte(text)))
}

// LoneHan returns the character of a query's term that is one Han character, and so also finds the terms that hold it.
// They are found when they are asked for, so that the counts have each word once. Japanese has many
// whole words of one character, so there the term must be alone in its query.
func (a *Analyzer) LoneHan(term string, alone bool) (character rune, found bool) {
	character, size := utf8.DecodeRuneInString(term)
	return character, !a.first && !a.whitespaceOnly && size == len(term) && unicode.Is(unicode.Han, character) && (alone || !a.japanese)
}

// HanOf yields the Han characters that find a document's term.
func HanOf(term string) iter.Seq[rune] {
	return func(yield func(rune) bool) {
		if isASCII(term) || isURL(term) {
			return
		}
		for _, r := range term {
			if unicode.Is(unicode.Han, r) && !yield(r) {
				return
			}
		}
	}
}

// WithParticles returns a query's term and, if it is Korean, the terms that it would give before each particle.
func (a *Analyzer) WithParticles(term string) []string {
	terms := []string{term}
	if last, _ := utf8.DecodeLastRuneInString(term); a.first || a.whitespaceOnly || !isHangul(last) {
		return terms
	}
	// A plural, a case and a nuance can follow each other, as in 학생들에게도.
	for _, noun := range []string{term, term + "들"} {
		terms = append(terms, noun)
		for particle := range strings.FieldsSeq(koreanParticles) {
			for _, nuance := range []string{"", "은", "는", "도", "만", "의"} {
				terms = append(terms, noun+particle+nuance)
			}
		}
	}
	return terms
}

// koreanParticles also has the commonest forms of the copula, which attaches in the same way.
const koreanParticles = `이 가 은 는 을 를 의 에 에서 에게 에게서 에다 께 께서 한테 한테서 로 으로 로서 으로서 로써 으로써
	로부터 으로부터 에서부터 와 과 랑 이랑 하고 도 만 만이 만을 뿐 부터 까지 보다 처럼 같이 만큼 마다 조차 마저 밖에 대로 나 이나 든지 이든지
	라도 이라도 란 이란 라는 이라는 라고 이라고 다 이다 입니다 였다 이었다 예요 이에요 이며 이고 인`

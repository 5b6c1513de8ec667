package analysis

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// ScanQuery is [Analyzer.Scan] for what a user has typed to find something. A stop word in capitals
// is a term there even if the whole text is in capitals, as the query WHO is.
func (a *Analyzer) ScanQuery(dst []Token, text []byte) []Token {
	tokens, _ := a.scan(dst, a.Visible(text), a.scanText)
	return tokens
}

// QueryTerms is [Analyzer.Terms] for a query, as [Analyzer.ScanQuery] reads one.
func (a *Analyzer) QueryTerms(text string) []string {
	return a.termsOf(a.ScanQuery(nil, []byte(text)))
}

// IsPart reports whether a query's term also finds longer terms, which [Holds] picks out: a single Han
// character is inside pairs, and a Korean noun comes before its particle. They are found when they are asked
// for, so that the counts have each word once. Japanese has many whole words of one character, and there only
// one that is alone in its query is a part.
func (a *Analyzer) IsPart(term string, alone bool) bool {
	last, size := utf8.DecodeLastRuneInString(term)
	if a.first || a.whitespaceOnly {
		return false
	}
	return isHangul(last) || size == len(term) && unicode.Is(unicode.Han, last) && (alone || !a.japanese)
}

// Holds reports whether a query's term, for which [Analyzer.IsPart] holds, finds a document's term.
func Holds(term, part string) bool {
	if last, _ := utf8.DecodeLastRuneInString(part); !isHangul(last) {
		return strings.Contains(term, part) && !isURL(term)
	}
	rest, found := strings.CutPrefix(term, part)
	if !found {
		return false
	}
	// A plural, a case and a nuance can follow each other, as in 학생들에게도.
	rest = strings.TrimPrefix(rest, "들")
	if rest == "" || koreanParticles[rest] {
		return true
	}
	last, size := utf8.DecodeLastRuneInString(rest)
	return strings.ContainsRune("은는도만의", last) && koreanParticles[rest[:len(rest)-size]]
}

// koreanParticles also has the commonest forms of the copula, which attaches in the same way.
var koreanParticles = func() map[string]bool {
	particles := map[string]bool{}
	for particle := range strings.FieldsSeq(`이 가 은 는 을 를 의 에 에서 에게 에게서 에다 께 께서 한테 한테서 로 으로 로서 으로서 로써 으로써
		로부터 으로부터 에서부터 와 과 랑 이랑 하고 도 만 만이 만을 뿐 부터 까지 보다 처럼 같이 만큼 마다 조차 마저 밖에 대로 나 이나 든지 이든지
		라도 이라도 란 이란 라는 이라는 라고 이라고 다 이다 입니다 였다 이었다 예요 이에요 이며 이고 인`) {
		particles[particle] = true
	}
	return particles
}()

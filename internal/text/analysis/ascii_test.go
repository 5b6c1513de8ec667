package analysis

import (
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
	"unicode/utf8"
)

// checkPathsAgree compares scanText with one pass of the Unicode path over the
// whole text. It scans twice, since only known forms take the fastest path.
func checkPathsAgree(t *testing.T, a *Analyzer, text string) {
	t.Helper()
	cold, coldOversized := a.scan(nil, []byte(text), lines{})
	warm, warmOversized := a.scan(nil, []byte(text), lines{})
	a.scanUnicode([]byte(text))
	want := a.out
	a.out = output{}
	for _, got := range []output{{tokens: cold, oversized: coldOversized}, {tokens: warm, oversized: warmOversized}} {
		if spell(a, got.tokens) != spell(a, want.tokens) || got.oversized != want.oversized {
			t.Fatalf("%q: Scan gave %q and %d oversized; the Unicode path gave %q and %d",
				text, spell(a, got.tokens), got.oversized, spell(a, want.tokens), want.oversized)
		}
	}
	for _, token := range cold {
		term := a.Term(token.Term)
		if term == "" || len(term) > a.maxTermBytes || !utf8.ValidString(term) || strings.ContainsFunc(term, unicode.IsSpace) {
			t.Fatalf("%q gave the malformed term %q", text, term)
		}
	}
}

var fragments = []string{
	" ", " ", " ", " ", " ", ", ", ". ", "\n", "\r", "\t", "\v", "\f", "\x00", "\x1f",
	"a", "Z", "the", "Cats", "eighteen", "fifteenlettersx", "sixteenlettersxx", "0", "42",
	".", ",", ";", ":", "'", "\"", "_", "-", "/", "(", ")", "@", "[", "`", "{",
	"http", "://", "www", "WWW.",
	"US", "IT", "C", "+", "++", "#", "&", "=", "?", "net", ".NET", "'s", "~", "amp;", "&lt;", "&#32;", "\x1b", "\x1b[0m", "\x1b]", "\a",
	"é", "\u0301", "\u00ad", "\ufeff", "’", "\u00a0", "\u2010", "\u200d", "·", "Ａ", "Ⱥ", "¨",
	"東", "カ", "ー", "た", "กิ", "א", "٣", "🙂", "\xff", "\xe6\x9d", "\u200b", "\u200c", "\u200e", "™", "½", "학", "ب", "ـ",
}

func everyLanguageAndVersion() (all []Options) {
	for _, language := range Languages() {
		all = append(all, Options{Language: language}, Options{Version: FirstVersion, Language: language})
	}
	return all
}

func TestPathsAgreeOnRandomText(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for _, options := range everyLanguageAndVersion() {
		a := newAnalyzer(t, options, 10+random.IntN(30))
		for range 1000 {
			// A prefix of the fragments keeps many of the texts to ASCII.
			choices := fragments[:1+random.IntN(len(fragments))]
			var text strings.Builder
			for range random.IntN(40) {
				text.WriteString(choices[random.IntN(len(choices))])
			}
			checkPathsAgree(t, a, text.String())
		}
	}
}

// Texts of hundreds of plain words fill the buffer of a run, at every offset.
func TestPathsAgreeOnLongRunsOfWords(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	separators := []string{" ", " ", " ", " the ", "-", ", ", ". "}
	for _, language := range []string{"en", "none", "tr"} {
		a := newAnalyzer(t, Options{Language: language}, 10+random.IntN(15))
		for range 300 {
			longestWord, wordsPerFragment := 1+random.IntN(17), 1+random.IntN(400)
			var text strings.Builder
			for range random.IntN(400) {
				for range 1 + random.IntN(longestWord) {
					text.WriteByte("aIsZ"[random.IntN(4)])
				}
				choices := separators
				if random.IntN(wordsPerFragment) == 0 {
					choices = fragments
				}
				text.WriteString(choices[random.IntN(len(choices))])
			}
			checkPathsAgree(t, a, text.String())
		}
	}
}

func TestPathsAgreeOnEveryByte(t *testing.T) {
	a, first := newAnalyzer(t, bare, testTermBytes), newAnalyzer(t, firstBare, testTermBytes)
	sides := []string{"", " ", "a", "1", "_", ".", "-", "é", "abcdefgh"}
	for b := range 256 {
		for _, left := range sides {
			for _, right := range sides {
				text := "oak " + left + string([]byte{byte(b)}) + right + " elm ash fir yew oak"
				checkPathsAgree(t, a, text)
				checkPathsAgree(t, first, text)
			}
		}
	}
}

func FuzzPathsAgree(f *testing.F) {
	var analyzers []*Analyzer
	for i, options := range everyLanguageAndVersion() {
		analyzers = append(analyzers, newAnalyzer(f, options, 40))
		f.Add(uint8(i), strings.Join(fragments, ""))
		f.Add(uint8(i), "The U.S. bank's 3.14 a_b, well-known\r\n\r\n(www.example.org/x). L’été 東京で كتابها книги")
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		a := analyzers[int(language)%len(analyzers)]
		checkPathsAgree(t, a, text)
		a.Trim()
	})
}

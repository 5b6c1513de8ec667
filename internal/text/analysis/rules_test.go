package analysis

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode"
)

func TestNamesWithPunctuation(t *testing.T) {
	checkTerms(t, Options{}, [][2]string{
		{"C++ c# F#, (.NET) C/C++ Objective-C++ C♯ Ｃ＋＋", "c++ c# f# .net c++ object c++ c# c++"},
		{"C++17 C#.NET ASP.NET .net6 “.NET” _C++_ C++'s", "c++ 17 c# .net asp.net .net 6 .net c++ c++"},
		{"R&D AT&T's P&L q&a Q&As M&S FP&A S&P500 AT&amp;T", "r&d at&t p&l q&a q&a m&s fp&a s&p 500 at&t"},
		{"C++を R&D部门 AT&T의", "c++ を r&d 部门 at&t 의"},
		{"count++ x++y c+++ page#top a#b c## salt&pepper you&me R & D", "count page top salt pepper"},
		{"rose...net (up).Net 5%.Net .network", "rose net net 5 net network"},
		{"find?a&b k=x&y x&y=1 https://a.org/A&B", "find 1 https://a.org/a&b"},
	})
}

func TestStopWordsInCapitals(t *testing.T) {
	checkTerms(t, Options{}, [][2]string{
		{"WHO warns the US, and I told us who", "who warn us told"},
		{"The WHO's IT is NOT Up", "who it not"},
		{"IT IS ON THE FERRY", "ferri"},
		{"IT IS LATE\nthe US ferry\r\nWHO IS ON IT\fand IT sails", "late us ferri it sail"},
		{"IT IS &lt;ACME&gt; \x1b[1mON\x1b[0m https://a.org/b STRAßE", "acm https://a.org/b strass"},
		{"WHO发布", "who 发布"},
	})
	checkTerms(t, Options{Language: "fr"}, [][2]string{{"Le CE et l'EU", "ce eu"}})
	checkTerms(t, Options{StopWords: []string{"us", "ferry", "C++", "_Oak_"}}, [][2]string{{"WHO sails the US FERRY in C++ or C#, oak", "who sail c#"}})
	checkTerms(t, Options{StopWords: []string{"who"}, ReplaceStopWords: true}, [][2]string{{"the WHO", "the"}})

	a := newAnalyzer(t, Options{StopWords: []string{"it"}}, testTermBytes)
	if got := a.QueryTerms("WHO IT I US"); !slices.Equal(got, []string{"who", "us"}) {
		t.Errorf("the query has the terms %q", got)
	}
	tokens, _ := a.Scan(nil, []byte("big US Army\nOAK OF ELM\nash"))
	if got, want := spell(a, tokens), "|big US Army OAK|ELM ash"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestEachLineIsJudgedAlone(t *testing.T) {
	random, a := rand.New(rand.NewPCG(5, 6)), newAnalyzer(t, Options{}, testTermBytes)
	pieces := []string{"US", "IT", "OAK", "ÉLM", "ash", " ", " ", " ", ", ", "-", "\n", "\n", "&lt;", "™"}
	for range 2000 {
		var text strings.Builder
		for range random.IntN(60) {
			text.WriteString(pieces[random.IntN(len(pieces))])
		}
		var want []string
		for line := range strings.Lines(text.String()) {
			terms := a.QueryTerms(line)
			if !strings.Contains(line, "ash") {
				terms = slices.DeleteFunc(terms, func(term string) bool { return term == "us" || term == "it" })
			}
			want = append(want, terms...)
		}
		if got := a.Terms(text.String()); !slices.Equal(got, want) {
			t.Fatalf("%q gives %q, want %q", text.String(), got, want)
		}
	}
}

func TestNothingSticksToAWord(t *testing.T) {
	checkTerms(t, bare, [][2]string{
		{"Zorbex™ Zorbex®Pro Oak℠ 1½ 1\ufe0f\u20e3", "zorbex zorbex pro oak 1 1⁄2 1"},
		{"_oak_ __very old__ **elm** ~~ash~~ _été_ max_depth _https://a.org/b_c_.", "oak very old elm ash été max_depth https://a.org/b_c"},
		{"\x1b[1;31moak\x1b(B\x1b[m e\x1b[01m\x1b[Klm\x1b[2Jash \u009b0mfir \x1b]8;;http://a.org\x1b\\yew\x1b]8;;\a", "oak elm ash fir yew"},
		{"oak&nbsp;elm caf&eacute; don&#39;t don&#x2019;t &LT;b&gt; &amp;amp;quot;a&shy;sh&trade;", "oak elm café don't don't b ash"},
		{"oak&notes; elm&copy=2 &#; &", "oak notes elm copy 2"},
		{"oak\u200belm ภา\u200bษา", "oak elm ภา าษ ษา"},
	})
	checkTerms(t, Options{StripHTML: true}, [][2]string{{"<p>fish &amp;amp; chips</p>", "fish chip"}})
	a := newAnalyzer(t, bare, testTermBytes)
	for r := range unicode.MaxRune {
		if mark := string(r); unicode.In(r, unicode.Cf, unicode.Variation_Selector, unicode.Other_Default_Ignorable_Code_Point) && r != zeroWidthSpace {
			if tokens, _ := a.Scan(nil, []byte(mark+"o"+mark+"ak"+mark+" elm")); spell(a, tokens) != "|oak elm" {
				t.Errorf("%U gives %q", r, spell(a, tokens))
			}
		}
	}
}

// Each group is one term, and no two groups of a language are.
//
//nolint:misspell // The words are not English.
func TestSpellingsOfOneWord(t *testing.T) {
	for language, groups := range map[string]string{
		"ar": "أحمد احمد أَحْمَد احـــمد|كتاب کتاب|مستشفى مستشفي",
		"da": "Århus Aarhus Arhus|København Koebenhavn Kobenhavn|æble aeble|konto kontoen",
		"de": "Müller Mueller Muller MÜLLER|Häuser Haeuser Haus|Frau Frauen|Größe Groesse|Quelle Quellen",
		"en": "café cafe cafe\u0301 cafés|Zürich zurich|Łódź lodz|Mueller|Müller",
		"es": "información informacion informaciones|comía comia comer comió|necesario necesaria|niño nino",
		"fi": "kylä kyla kylässä kylassa|talo talossa",
		"fr": "améliorée amelioree améliorer amélioré|université universites|première premier|cœur coeur|l'école ecole",
		"ga": "eolaíocht eolaiocht eolaíochta",
		"hu": "ház haz házból hazbol házakban|könyv konyvek",
		"it": "città citta|possibilità possibilita possibile|finita finito",
		"nl": "België belgie|ideeën ideeen",
		"no": "Tromsø Tromso Tromsoe|båt baat båten",
		"pt": "informação informacao informações informar|público publico",
		"ro": "informaţie informație informatie informațiile|oraș oras",
		"ru": "ёлка елка е\u0301лка",
		"sv": "Göteborg goteborg|höst hösten",
		"tr": "ışık isik IŞIKLAR isiklar|kitap kitapları kitaplari|çocuk çocuğu cocugu|göz gözler gozler",
		"none": "má MÁ ma\u0301|mà|ma|שָׁלוֹם שלום|צה״ל צה\"ל|کتاب كتاب|جدید جديد|می\u200cروم میروم|۱۲ ١٢ 12|" +
			"かき|がき|ข้า|ขา|कल|काल|कुल|பல|பால",
	} {
		a, seen := newAnalyzer(t, Options{Language: language}, testTermBytes), map[string]string{}
		for group := range strings.SplitSeq(groups, "|") {
			terms := a.Terms(group)
			if len(terms) != len(strings.Fields(group)) || len(slices.Compact(slices.Clone(terms))) != 1 || seen[terms[0]] != "" {
				t.Errorf("%s: %q gives %q", language, group, terms)
				continue
			}
			seen[terms[0]] = group
		}
	}
}

func TestFormsKeepTheirSpelling(t *testing.T) {
	const text = "Café Müller שָׁלוֹם می\u200cروم AT&T .NET WHO"
	a := newAnalyzer(t, Options{}, testTermBytes)
	if tokens, _ := a.Scan(nil, []byte(text)); spell(a, tokens) != "|"+text {
		t.Errorf("the forms are %q", spell(a, tokens))
	}
}

func TestAPrefixIsSpeltAsItsTerms(t *testing.T) {
	for _, c := range [][3]string{{"en", "CAFÉ", "cafeteria"}, {"de", "Muel", "Müller"}, {"de", "mül", "Mueller"}, {"da", "Aar", "Århus"}, {"en", "c+", "C++"}} {
		a := newAnalyzer(t, Options{Language: c[0]}, testTermBytes)
		if prefix, term := a.Fold(c[1]), a.Terms(c[2])[0]; !strings.HasPrefix(term, prefix) {
			t.Errorf("%s: %q does not begin with %q", c[0], term, prefix)
		}
	}
}

func TestOnlyAWholeWordIsFoundUnderTheFirstVersionOrInAJapaneseSentence(t *testing.T) {
	japanese, first := newAnalyzer(t, Options{Language: "ja"}, testTermBytes), newAnalyzer(t, Options{Version: FirstVersion}, testTermBytes)
	_, alone := japanese.LoneHan("猫", true)
	_, inSentence := japanese.LoneHan("猫", false)
	if _, atFirst := first.LoneHan("猫", true); !alone || inSentence || atFirst || len(first.WithParticles("학교")) != 1 {
		t.Errorf("a character is sought alone: %t, in a sentence: %t, under the first version: %t", alone, inSentence, atFirst)
	}
}

func TestLocateGivesWordsAsWritten(t *testing.T) {
	const text = "\x1b[1mThe\x1b[0m caf&eacute;™ of _AT&amp;T_ \u2068ＵＳ\u2069 C++17 1½"
	a := everyWord(t, Options{})
	tokens, _ := a.Scan(nil, []byte(text))
	var written, stopped []string
	for i, span := range a.Locate(nil, []byte(text), tokens) {
		if written = append(written, text[span.Start:span.End]); a.IsStopWord(tokens[i].Form) {
			stopped = append(stopped, written[i])
		}
	}
	if got, want := strings.Join(written, " "), "The caf&eacute; of AT&amp;T ＵＳ C++ 17 1 ½"; got != want || !slices.Equal(stopped, []string{"The", "of"}) {
		t.Errorf("got %q with the stop words %q, want %q", got, stopped, want)
	}
}

func everyWord(t testing.TB, options Options) *Analyzer {
	a := newAnalyzer(t, options, testTermBytes)
	a.keepsStopWords = true
	return a
}

// FuzzWordsAgree holds that a query has all the terms of the same text as a document, that the analyzer
// with stop words has all those of the query, and that each of its words has a place in the text.
func FuzzWordsAgree(f *testing.F) {
	var analyzers [][2]*Analyzer
	for i, language := range Languages() {
		analyzers = append(analyzers, [2]*Analyzer{newAnalyzer(f, Options{Language: language}, testTermBytes), everyWord(f, Options{Language: language})})
		f.Add(uint8(i), strings.Join(fragments, ""))
		f.Add(uint8(i), "IT IS\nthe US _caf&eacute;_™ l'EU \x1b[0mC++17 猫 학교에 ـ")
	}
	f.Fuzz(func(t *testing.T, language uint8, text string) {
		pair := analyzers[int(language)%len(analyzers)]
		a, words := pair[0], pair[1]
		defer a.Trim()
		defer words.Trim()
		lists := [][]string{a.Terms(text), a.QueryTerms(text), words.Terms(text)}
		for i, fewer := range lists[:2] {
			more := lists[i+1]
			for _, term := range fewer {
				at := slices.Index(more, term)
				if at < 0 {
					t.Fatalf("%q: %q is not among %q", text, fewer, lists[i+1])
				}
				more = more[at+1:]
			}
		}
		tokens, _ := words.Scan(nil, []byte(text))
		last := 0
		for _, span := range words.Locate(nil, []byte(text), tokens) {
			if span.Start < last || span.End < span.Start || span.End > len(text) {
				t.Fatalf("%q: a word lies at %v, after one at %d", text, span, last)
			}
			last = span.Start
		}
	})
}

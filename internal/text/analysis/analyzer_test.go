package analysis

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
)

const testTermBytes = 64

// bare splits and folds, and does nothing else.
var bare = Options{Language: "none"}

var firstBare = Options{Version: FirstVersion, Language: "none"}

func newAnalyzer(t testing.TB, options Options, maxTermBytes int) *Analyzer {
	t.Helper()
	settings, err := Settings(options)
	if err != nil {
		t.Fatal(err)
	}
	a, err := New(settings, maxTermBytes)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

// checkTerms takes pairs of a text and its terms, separated by spaces.
func checkTerms(t *testing.T, options Options, cases [][2]string) {
	t.Helper()
	a := newAnalyzer(t, options, testTermBytes)
	for _, c := range cases {
		if got, want := a.Terms(c[0]), strings.Fields(c[1]); got == nil || !slices.Equal(got, want) {
			t.Errorf("%+v: Terms(%q) = %#v, want %q", options, c[0], got, want)
		}
	}
}

var joinSigns = [...]string{Break: "|", Space: " ", Hyphen: "-", Touching: "+"}

// spell writes each token's form after a sign for its join.
func spell(a *Analyzer, tokens []Token) string {
	var text strings.Builder
	for _, token := range tokens {
		text.WriteString(joinSigns[token.Join] + a.Form(token.Form))
	}
	return text.String()
}

func TestNormalization(t *testing.T) {
	checkTerms(t, firstBare, [][2]string{
		{"", ""},
		{"Fußball FUSSBALL", "fussball fussball"},
		{"cr\u00e8me cre\u0300me cre\u00ad\u0300me", "crème crème crème"},
		{"don’t don't", "don't don't"},
		{"ΟΔΟΣ οδος \u0390", "οδοσ οδοσ \u0390"},
		{"ＡＢＣ \ufb01le x² ㎏", "abc file x2 kg"},
		{"\ufeffoak\u00adwood e\ufefflm", "oakwood elm"},
		{"oak\u00a0elm\u2003ash", "oak elm ash"},
		{"\u13a0 \uab70", "\u13a0 \u13a0"},
		{"oak\xffelm \xe6\x9d ash\xc3", "oak elm ash"},
	})
	checkTerms(t, Options{Version: FirstVersion, Language: "tr", NoStem: true}, [][2]string{
		{"IŞIK ışık İZMİR I\u0307zmir KIR KİR", "ışık ışık izmir izmir kır kir"},
	})
}

func TestWordBoundaries(t *testing.T) {
	checkTerms(t, firstBare, [][2]string{
		{"U.S. 'quoted' o'clock dogs' a:b a..b", "u.s quoted o'clock dogs a:b a b"},
		{"3.14 1,000;5 12:30 v2.0 a.1 1.a a,b $5%", "3.14 1,000;5 12 30 v2.0 a 1 1 a a b 5"},
		{"a_b _x_ __ a_.b well-known c++ me@mail.org", "a_b _x_ a_ b well known c me mail.org"},
		{"किताब पढ़ो كَتَبَ", "किताब पढ़ो كَتَبَ"},
		{"한국어 단어", "한국어 단어"},
		{"🙂 — \u0301 ok🙂go", "ok go"},
	})
}

func TestCharacterPairs(t *testing.T) {
	checkTerms(t, bare, [][2]string{
		{"東京、雨。", "東京 雨"},
		{"東京都に", "東京 京都 都に"},
		{"コーヒー ｶﾞｽ か\u3099き", "コー ーヒ ヒー ガス がき"},
		{"人々 二〇二", "人々 二〇 〇二"},
		{"Go言語2024年", "go 言語 2024 年"},
		{"กินข้าว ๒๕๖๗", "กิน นข้ ข้า าว ๒๕๖๗"},
		{"ລາວ ខ្មែរ မြန်မာ", "ລາ າວ ខ្មែ មែរ မြန် န်မာ"},
	})
}

func TestURLs(t *testing.T) {
	checkTerms(t, Options{}, [][2]string{
		{"read https://example.org/a_b?ref=x now", "read https://example.org/a_b?ref=x"},
		{"HTTP://Example.org/Running. Running", "http://example.org/running run"},
		{"(ftp://example.org/a_(b)), cats", "ftp://example.org/a_(b) cat"},
		{`\url{http://example.org/~x}.`, "url http://example.org/~x"},
		{"[cats](http://example.org/),dogs", "cat http://example.org/ dog"},
		{"link:http://example.org?! <file:///tmp/x>", "link http://example.org file:///tmp/x"},
		{"www.example.org/cats, awww.cats www.", "www.example.org/cats awww.cat www"},
		{"https://example.org/wiki/東京。雨", "https://example.org/wiki/東京 雨"},
		{"请看https://example.org/了解", "请看 https://example.org/ 了解"},
		{"http:// http://... ://cats", "http http cat"},
	})
}

func TestStopWordsAndStems(t *testing.T) {
	const text = "The acquirers aren’t acquiring X"
	checkTerms(t, Options{}, [][2]string{{text, "acquir acquir"}, {"the bank's 1990s", "bank 1990s"}})
	checkTerms(t, Options{NoStem: true}, [][2]string{{text, "acquirers acquiring"}})
	checkTerms(t, Options{ReplaceStopWords: true}, [][2]string{{"The cats", "the cat"}})
	checkTerms(t, Options{StopWords: []string{"Acquiring"}}, [][2]string{{text, "acquir"}})
	checkTerms(t, Options{Language: "fr"}, [][2]string{{"L’avion qu'elles avions", "avion avion"}})
	checkTerms(t, Options{Language: "tr"}, [][2]string{{"İzmir'de kitaplar", "izmir kitap"}})
}

func TestJapanese(t *testing.T) {
	const text = "猫が魚を食べた。"
	checkTerms(t, Options{Language: "ja"}, [][2]string{
		{text, "猫 魚 食べる"},
		{"学校に行った。会議を行った。", "学校 行く 会議 行う"},
		{"ＰＣでは3月にｶﾒﾗを", "pc 3 月 カメラ"},
		{strings.Repeat("学校で勉強して", 50), strings.Repeat("学校 勉強 ", 50)},
	})
	checkTerms(t, Options{Language: "ja", NoStem: true, ReplaceStopWords: true}, [][2]string{
		{text, "猫 が 魚 を 食べ た"},
	})
}

func TestWhitespaceTokenizer(t *testing.T) {
	checkTerms(t, Options{Tokenizer: "whitespace"}, [][2]string{
		{" The Cats,\tＡ\u00a0東京都\u2003--\n", "The Cats, Ａ 東京都 --"},
		{"a a\x00 \ufeffa a\xff", "a a\x00 \ufeffa a\ufffd"},
	})
}

func TestFormsAndJoins(t *testing.T) {
	for _, c := range []struct {
		options    Options
		text, want string
	}{
		{Options{}, " New  York-based Banks of Eng\u00adland", "|New York-based Banks|England"},
		{bare, "a, b - c--d -e- f\u2011g_ _ h", "|a|b|c|d|e|f-g|h"},
		{bare, "a\nb\r\nc\n \nd\r\n\r\ne\r\rf\u2028g\u2029h", "|a b c|d|e|f g|h"},
		{bare, "Go 東京都 Café au\u00a0lait", "|Go|東京|京都|Café au lait"},
		{Options{Language: "ja"}, "携帯電話を買った", "|携帯+電話|買っ"},
		{Options{Tokenizer: "whitespace"}, "A, b\n\nc", "|A, b|c"},
	} {
		a := newAnalyzer(t, c.options, testTermBytes)
		tokens, _ := a.Scan(nil, []byte(c.text))
		if got := spell(a, tokens); got != c.want {
			t.Errorf("%q gave %q, want %q", c.text, got, c.want)
		}
	}
}

func TestScanAppendsDenseIDs(t *testing.T) {
	a := newAnalyzer(t, Options{}, testTermBytes)
	text := []byte("Cats cat dog")
	tokens, _ := a.Scan(nil, text)
	clear(text)
	tokens, _ = a.Scan(tokens, []byte("Cats"))
	if want := []Token{{0, 0, Break}, {0, 1, Space}, {1, 2, Space}, {0, 0, Break}}; !slices.Equal(tokens, want) {
		t.Errorf("tokens = %v, want %v", tokens, want)
	}
	if terms, forms := a.Size(); terms != 2 || forms != 3 {
		t.Errorf("Size() = %d, %d, want 2, 3", terms, forms)
	}
	if a.Term(0) != "cat" || a.Form(0) != "Cats" {
		t.Errorf("id 0 is term %q and form %q, want cat and Cats", a.Term(0), a.Form(0))
	}
}

func TestOversizedWords(t *testing.T) {
	a := newAnalyzer(t, bare, 5)
	// Ⱥ takes two bytes, and three once folded.
	tokens, oversized := a.Scan(nil, []byte("maple walnut oak ȺȺ elm walnut-é ȺȺ"))
	if got, want := spell(a, tokens), "|maple|oak|elm|é"; got != want || oversized != 4 {
		t.Errorf("got %q and %d oversized, want %q and 4", got, oversized, want)
	}
}

func TestTrim(t *testing.T) {
	a := newAnalyzer(t, bare, testTermBytes)
	a.Terms("oak elm")
	a.Trim()
	if terms, _ := a.Size(); terms != 2 {
		t.Fatalf("a small cache has %d terms after Trim, want 2", terms)
	}
	kept := a.Term(1)

	var text []byte
	const distinct = 400_000
	for i := range distinct {
		text = fmt.Appendf(text, "%0*d ", 10+i%10, i)
	}
	first, _ := a.Scan(nil, text)
	second, _ := a.Scan(nil, text)
	if terms, forms := a.Size(); terms != distinct+2 || forms != distinct+2 || !slices.Equal(first, second) {
		t.Fatalf("two scans gave %d terms and %d forms, want the same %d", terms, forms, distinct+2)
	}
	a.Trim()
	if terms, forms := a.Size(); terms != 0 || forms != 0 {
		t.Errorf("a full cache has %d terms and %d forms after Trim, want none", terms, forms)
	}
	if got := a.Terms("Ash oak"); !slices.Equal(got, []string{"ash", "oak"}) || kept != "elm" {
		t.Errorf("after Trim the terms are %q, and an earlier one has become %q", got, kept)
	}
}

func TestAnalyzersRunInParallel(t *testing.T) {
	var group sync.WaitGroup
	for language, c := range map[string][2]string{"ja": {"猫を見た", "猫 見る"}, "tr": {"KIZLAR", "kiz"}} {
		for range 4 {
			a := newAnalyzer(t, Options{Language: language}, testTermBytes)
			group.Go(func() {
				if got := strings.Join(a.Terms(c[0]), " "); got != c[1] {
					t.Errorf("Terms(%q) = %q, want %q", c[0], got, c[1])
				}
			})
		}
	}
	group.Wait()
}

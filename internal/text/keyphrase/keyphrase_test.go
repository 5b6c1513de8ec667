package keyphrase_test

import (
	"bytes"
	"cmp"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/fqstream/fqstream/examples"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/keyphrase"
	"github.com/fqstream/fqstream/schema"
)

func extractor(t testing.TB, options analysis.Options) *keyphrase.Extractor {
	t.Helper()
	settings, err := analysis.Settings(options)
	if err != nil {
		t.Fatal(err)
	}
	e, err := keyphrase.New(schema.Corpus{Analyzer: settings, Limits: schema.Limits{TermBytes: 128}})
	if err != nil {
		t.Fatal(err)
	}
	return e
}

func evenly(string) float64 { return 1 }

func TestCandidates(t *testing.T) {
	in := func(language string) analysis.Options { return analysis.Options{Language: language} }
	en := in("en")
	for _, tc := range []struct {
		options    analysis.Options
		text, want string
	}{
		{en, "We propose a novel state-of-the-art speech recognizer, which quickly adapts.", "state-of-the-art speech recognizer"},
		{en, "Dykes shield the harbour while oil prices rise", "Dykes|harbour|oil prices"},
		{en, "They tune engines by reducing fuel costs to control the learning rate", "engines|fuel costs|learning rate"},
		{en, "Distributed systems crashed in 1987; COVID-19 was spreading", "Distributed systems|COVID-19"},
		{en, "Shares of Best Buy fell in New York, on new rules from the WHO", "Shares|Best Buy|New York|rules|WHO"},
		{en, "SALE OF NEW ZEALAND FARMS\nThe sale of dairy\n  farms", "sale|NEW ZEALAND FARMS|dairy farms"},
		{en, "Harbour storm\nCoast guard   Fire crew\tIce", "Harbour storm|Coast guard|Fire crew|Ice"},
		{en, "ann@mail-host.org https://example.org/a-b @airline luggage", "luggage"},
		{en, "It is the pilot’s, and a ﬁre drill", "pilot|ﬁre drill"},
		{en, "oak elm fir ash yew box", "oak|elm|fir|ash|yew|box"},
		{en, "This is the result of it: 42!", ""},
		{analysis.Options{ReplaceStopWords: true, StopWords: []string{"reuter"}}, "the price of crude oil Reuter", "price|crude oil"},
		{analysis.Options{StripHTML: true}, "<p>crude <b>oil</b></p><script>var x</script>", "crude oil"},
		{analysis.Options{Version: analysis.FirstVersion}, "The price of crude oil", "price|crude oil"},
		{analysis.Options{Tokenizer: schema.TokenizerWhitespace}, "crude oil", "crude oil"},
		{in("fr"), "L’Assemblée nationale examine le projet de loi et la consommation d'énergie de la ville.", "Assemblée nationale|projet de loi|consommation d'énergie|ville"},
		{in("es"), "El gobierno anuncia una ley de cambio climático", "gobierno|ley de cambio climático"},
		{in("de"), "Hohe Energiepreise belasten deutsche Unternehmen stark.", "Hohe Energiepreise|deutsche Unternehmen"},
		{in("de"), "mein passwort ist falsch", "passwort|falsch"},
		{in("ja"), "東京大学で5月入学制度を詳しく説明した 記者会見", "東京大学|入学制度|説明|記者会見"},
		{in("none"), "人工智能，人工智能。天气", "人工智能|天气"},
	} {
		var got []string
		for _, candidate := range extractor(t, tc.options).Candidates(nil, []byte(tc.text)) {
			got = append(got, candidate.Text)
		}
		if strings.Join(got, "|") != tc.want {
			t.Errorf("%q gives %q, and should give %q", tc.text, strings.Join(got, "|"), tc.want)
		}
	}
}

func TestCandidatesHaveTheirTermsAndCounts(t *testing.T) {
	got := extractor(t, analysis.Options{}).Candidates([]byte("Fishing Boats"), []byte("harbours for a fishing boat or a man-of-war"))
	want := []keyphrase.Candidate{{"fishing boat", []string{"fish", "boat"}, 2}, {"harbours", []string{"harbour"}, 1}, {"man-of-war", []string{"man", "war"}, 1}}
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestScoresByHand(t *testing.T) {
	idf := map[string]float64{"crude": 3, "oil": 2, "tanker": 5, "port": 1} // Any other term is hidden.
	got := extractor(t, analysis.Options{}).Best(nil, []byte("crude oil, tankers, crude oil, oil, port strike"), 0, func(term string) float64 { return idf[term] })
	want := []schema.Keyphrase{
		{Text: "crude oil", Score: (math.Sqrt2*3 + math.Sqrt(3)*2) * math.Sqrt(2.0/10)},
		{Text: "tankers", Score: 0.2 * 5 / math.Sqrt(12)},
		{Text: "oil", Score: 0.5 * 0.2 * math.Sqrt(3) * 2 / math.Sqrt(15)},
	}
	if !slices.EqualFunc(got, want, func(a, b schema.Keyphrase) bool { return a.Text == b.Text && math.Abs(a.Score-b.Score) < 1e-12 }) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyTheStartOfALongTextIsRead(t *testing.T) {
	text := strings.Repeat("crude oil, ", keyphrase.MostBytes/10) + "late phrase"
	if got := extractor(t, analysis.Options{}).Best(nil, []byte(text), 2, evenly); got[0].Text != "crude oil" || len(got) > 1 && got[1].Text != "crude" {
		t.Errorf("got %v", got)
	}
}

func TestAnExtractorOutlivesItsCache(t *testing.T) {
	e, text := extractor(t, analysis.Options{Language: "none"}), []byte("crude oil, 1987, tankers")
	want := e.Best(nil, text, 0, evenly)
	for i := range 400 { // These words come to more than the analyzer keeps.
		var words []byte
		for j := range 500 {
			words = append(strconv.AppendInt(append(words, bytes.Repeat([]byte("x"), 100)...), int64(i*500+j), 10), ' ')
		}
		e.Candidates(nil, words)
		if got := e.Best(nil, text, 0, evenly); !slices.Equal(got, want) {
			t.Fatalf("after %d texts: got %v, want %v", i, got, want)
		}
	}
}

// FuzzBest holds any text to phrases that it has, and a short list to the start of the whole.
func FuzzBest(f *testing.F) {
	for i, text := range []string{"", "-a-", "de de l' d'x-", "crude oil, oil, crude, gas oil tanks, gas tanks, tar", "½ ㍿-ﷺ x\u0301", "ああ東京-大学\n\nกขค", "a\x1b[1mb c&amp;d", "oak\u00ad-elm"} {
		for language := range uint8(5) {
			f.Add(text[:i%2*len(text)], text, language)
		}
	}
	var extractors []*keyphrase.Extractor
	for _, language := range []string{"en", "fr", "de", "ja", "none"} {
		extractors = append(extractors, extractor(f, analysis.Options{Language: language}))
	}
	f.Fuzz(func(t *testing.T, title, body string, language uint8) {
		if !utf8.ValidString(title) || !utf8.ValidString(body) {
			return
		}
		e := extractors[int(language)%len(extractors)]
		all := e.Best([]byte(title), []byte(body), 0, evenly)
		for _, phrase := range all {
			if phrase.Text == "" || !(phrase.Score > 0) || !strings.Contains(strings.Join(strings.Fields(title+" "+body), " "), phrase.Text) {
				t.Errorf("%v is not of the text", phrase)
			}
		}
		if !slices.IsSortedFunc(all, func(a, b schema.Keyphrase) int { return cmp.Compare(b.Score, a.Score) }) {
			t.Errorf("%v is out of order", all)
		}
		if two := e.Best([]byte(title), []byte(body), 2, evenly); !slices.Equal(two, all[:min(2, len(all))]) {
			t.Errorf("%v does not begin %v", two, all)
		}
	})
}

func BenchmarkBest(b *testing.B) {
	e := extractor(b, analysis.Options{})
	b.SetBytes(int64(len(examples.News)))
	for b.Loop() {
		for text := range slices.Chunk([]byte(examples.News), 1200) {
			e.Best(nil, text, 5, evenly)
		}
	}
}

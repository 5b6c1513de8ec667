package analysis

import (
	"bytes"
	"math/rand/v2"
	"testing"
	"time"
)

// generatedProse draws words by Zipf's law from a vocabulary in which the rarer
// are longer, and punctuates one in eight.
func generatedProse(alphabet string, words int) []byte {
	random := rand.New(rand.NewPCG(3, 4))
	letters := []rune(alphabet)
	vocabulary := make([]string, 50_000)
	for rank := range vocabulary {
		word := make([]rune, 2+random.IntN(min(3+rank/8, 11)))
		for i := range word {
			word[i] = letters[random.IntN(len(letters))]
		}
		vocabulary[rank] = string(word)
	}
	ranks := rand.NewZipf(random, 1.1, 2, uint64(len(vocabulary)-1))
	var text []byte
	for range words {
		separator := " "
		if random.IntN(8) == 0 {
			separator = []string{", ", ". ", "-", "\n"}[random.IntN(4)]
		}
		text = append(append(text, vocabulary[ranks.Uint64()]...), separator...)
	}
	return text
}

var benchmarks = []struct {
	name, alphabet string
	options        Options
}{
	{"English", "abcdefghijklmnopqrstuvwxyz", Options{}},
	{"EnglishVersion1", "abcdefghijklmnopqrstuvwxyz", Options{Version: FirstVersion}},
	{"Whitespace", "abcdefghijklmnopqrstuvwxyz", Options{Tokenizer: "whitespace"}},
	{"Russian", "абвгдежзиклмнопрстуя", Options{Language: "ru"}},
	{"Pairs", "山川田人口日月火水木金土", bare},
}

func BenchmarkScan(b *testing.B) {
	const words = 200_000
	for _, c := range benchmarks {
		b.Run(c.name, func(b *testing.B) {
			a, text := newAnalyzer(b, c.options, testTermBytes), generatedProse(c.alphabet, words)
			tokens, _ := a.Scan(nil, text)
			b.SetBytes(int64(len(text)))
			b.ReportAllocs()
			for b.Loop() {
				tokens, _ = a.Scan(tokens[:0], text)
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N)/words, "ns/word")
		})
	}
}

func TestKnownWordsAllocateNothing(t *testing.T) {
	for _, c := range benchmarks {
		a, text := newAnalyzer(t, c.options, testTermBytes), generatedProse(c.alphabet, 1000)
		tokens, _ := a.Scan(nil, text)
		if n := testing.AllocsPerRun(3, func() { tokens, _ = a.Scan(tokens[:0], text) }); n > 0 {
			t.Errorf("%s: %v allocations for a text of known words", c.name, n)
		}
	}
}

// A linear scan of a megabyte takes a fraction of a second, and a quadratic one
// many minutes, so the limit can be loose enough for a busy machine.
func TestRepetitiveTextTakesLinearTime(t *testing.T) {
	const size, limit = 1 << 20, 30 * time.Second
	scan := func(a *Analyzer, unit string, size int) {
		start := time.Now()
		a.Scan(nil, bytes.Repeat([]byte(unit), size/len(unit)))
		if elapsed := time.Since(start); elapsed > limit {
			t.Errorf("%d bytes of %q took %v", size, unit, elapsed)
		}
	}
	english := newAnalyzer(t, Options{}, size)
	for _, unit := range []string{
		"y", "\u0301", "a\u0301", "a.", "a-", "a-é", "_", "http://", "a://[", "a://[)", "1://", "www.", "wwww.",
		"a.\u200d", "\u00ad", "\xff", "東", "🇯", "\n",
		"US ", "US\n", "us\nUS\n", "US,a://b<", "a&", "a&b,", "C++", ".net", "&", "&amp;", "amp;", "&#1", "\x1b[", "\x1b]a", "_a", "é\u200c", "학a",
	} {
		scan(english, unit, size)
	}
	japanese := newAnalyzer(t, Options{Language: "ja"}, testTermBytes)
	for _, unit := range []string{"ア", "東", "の"} {
		scan(japanese, unit, size/16)
	}
}

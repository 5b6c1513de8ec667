package counts_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

func wordingOf(t *testing.T, part *counts.TextPart, variant string, stem bool) *counts.Wording {
	t.Helper()
	settings, err := analysis.Settings(analysis.Options{})
	testbed.Must(t, err)
	settings.Stem = stem
	wording, err := part.Wording(t.Context(), variant, func() (*analysis.Analyzer, error) { return analysis.NewWithStopWords(settings, 100) })
	testbed.Must(t, err)
	return wording
}

func partOf(t *testing.T, texts []counts.Text) *counts.TextPart {
	t.Helper()
	var packer counts.TextPacker
	packer.Add(texts)
	stored, _, err := packer.Encode()
	testbed.Must(t, err)
	part, err := counts.DecodeTextPart(stored)
	testbed.Must(t, err)
	return part
}

// The texts fill several blocks, and have enough words for a short code to be the end of a longer one.
func TestAWordingFindsWhatAPlainSearchDoes(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	words := func(n int) (list []string) {
		for range n {
			list = append(list, fmt.Sprint("w", random.IntN([]int{4, 1000}[random.IntN(2)])))
		}
		return list
	}
	texts := make([]counts.Text, 3000)
	for i := range texts {
		texts[i] = counts.Text{Written: uint64(2 * i), Title: []byte(strings.Join(words(random.IntN(3)), " ")), Body: []byte(strings.Join(words(random.IntN(60)), " "))}
	}
	wording, found := wordingOf(t, partOf(t, texts), "plain", false), 0
	for range 100 {
		stems := words(1 + random.IntN(3))
		phrase := wording.Code(stems)
		for _, text := range texts {
			want := strings.Contains(" "+string(text.Title)+" | "+string(text.Body)+" ", " "+strings.Join(stems, " ")+" ")
			if wording.Has(text.Written, phrase) != want || wording.Has(text.Written+1, phrase) {
				t.Fatalf("%q in %q, %q: want %v, and false for the row after it, which has no text", stems, text.Title, text.Body, want)
			}
			if want {
				found++
			}
		}
	}
	if found == 0 {
		t.Error("no phrase was in any text")
	}
}

func TestAWordingFollowsItsAnalyzer(t *testing.T) {
	part := partOf(t, []counts.Text{{Written: 7, Body: []byte("It is not working")}})
	for variant, stem := range map[string]bool{"stemmed": true, "plain": false} {
		wording := wordingOf(t, part, variant, stem)
		if got := wording.Has(7, wording.Code([]string{"not", "work"})); got != stem {
			t.Errorf("the %s text has \"not work\": %v", variant, got)
		}
	}
}

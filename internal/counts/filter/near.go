package filter

import (
	"cmp"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/fqstream/fqstream/internal/counts"
)

// mostNear is how many spellings are offered for one word or name.
const mostNear = 3

// speller measures how far other words are from one, whatever their letter case.
type speller struct {
	word    []rune
	letters uint64
	// most is the greatest distance that still looks like a slip of the hand.
	most int

	other []rune
	rows  [3][]int
}

func newSpeller(word string) *speller {
	s := &speller{word: []rune(strings.ToLower(word))}
	s.most = min(len(s.word)/3, 2)
	for _, r := range s.word {
		s.letters |= 1 << (r % 64)
	}
	for i := range s.rows {
		s.rows[i] = make([]int, len(s.word)+1)
	}
	return s
}

// distance counts the insertions, deletions, substitutions and swaps of neighbours that make one word the other.
func (s *speller) distance(other string) (edits int, near bool) {
	if len(other) < len(s.word)-s.most || len(other) > utf8.UTFMax*(len(s.word)+s.most) {
		return 0, false
	}
	var letters uint64
	s.other = s.other[:0]
	for _, r := range other {
		r = unicode.ToLower(r)
		s.other, letters = append(s.other, r), letters|1<<(r%64)
	}
	// An edit brings at most one new letter and takes at most one away, which rules out nearly every word.
	if max(len(s.other)-len(s.word), len(s.word)-len(s.other), bits.OnesCount64(letters&^s.letters), bits.OnesCount64(s.letters&^letters)) > s.most {
		return 0, false
	}
	older, last, row := s.rows[0], s.rows[1], s.rows[2]
	for j := range last {
		last[j] = j
	}
	for i, a := range s.other {
		row[0] = i + 1
		for j, b := range s.word {
			if row[j+1] = last[j]; a != b {
				row[j+1] = 1 + min(last[j], last[j+1], row[j])
			}
			if i > 0 && j > 0 && a == s.word[j-1] && b == s.other[i-1] {
				row[j+1] = min(row[j+1], older[j-1]+1)
			}
		}
		older, last, row = last, row, older
	}
	return last[len(s.word)], last[len(s.word)] <= s.most
}

// candidate is a spelling to offer. The nearest comes first, and of those the commonest.
type candidate struct {
	text      string
	edits     int
	documents uint32
}

func best(candidates []candidate) (texts []string) {
	slices.SortFunc(candidates, func(a, b candidate) int {
		return cmp.Or(cmp.Compare(a.edits, b.edits), cmp.Compare(b.documents, a.documents), strings.Compare(a.text, b.text))
	})
	for _, c := range candidates[:min(len(candidates), mostNear)] {
		if c.edits == candidates[0].edits {
			texts = append(texts, c.text)
		}
	}
	return texts
}

// nearest returns the names that are spelt most like one, or failing those the names that hold it.
func nearest(name string, names iter.Seq[string]) []string {
	const longest = 200 // The distance takes the square of the length.
	if name == "" || len(name) > longest {
		return nil
	}
	s := newSpeller(name)
	var candidates []candidate
	for other := range names {
		if edits, near := s.distance(other); near {
			candidates = append(candidates, candidate{text: other, edits: edits})
		} else if strings.Contains(strings.ToLower(other), string(s.word)) {
			candidates = append(candidates, candidate{text: other, edits: s.most + 1})
		}
	}
	return best(candidates)
}

// Suggest returns the display forms of the terms that are spelt most like those of the words that no document has.
func Suggest(terms *counts.Terms, words []Word) []string {
	const mostWords = 4 // Each takes a pass over the vocabulary.
	var suggestions, tried []string
	for _, word := range words {
		form, stem := newSpeller(word.Form), newSpeller(word.Term)
		if len(word.Finds) > 0 || form.most == 0 || !strings.ContainsFunc(word.Form, unicode.IsLetter) || slices.Contains(tried, word.Term) {
			continue
		}
		var candidates []candidate
		for id, sums := range terms.All() {
			// A misspelt ending spoils the stem, and a term is shown with only one of its endings, so both are compared.
			name := terms.Name(id)
			edits, near := form.distance(name.Display)
			if stemEdits, stemNear := stem.distance(name.Term); stemNear && (!near || stemEdits < edits) {
				edits, near = stemEdits, true
			}
			if near {
				candidates = append(candidates, candidate{name.Display, edits, sums.Documents})
			}
		}
		for _, text := range best(candidates) {
			if !slices.Contains(suggestions, text) {
				suggestions = append(suggestions, text)
			}
		}
		if tried = append(tried, word.Term); len(tried) == mostWords {
			break
		}
	}
	return suggestions
}

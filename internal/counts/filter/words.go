package filter

import (
	"cmp"
	"iter"
	"slices"
	"strings"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

// Word is a word as it was first typed, with its term as that is [analysis.Analyzer.Sought].
type Word struct {
	Form, Term string
	// Count is how often the text has its term.
	Count uint32
	// Finds holds the corpus's terms that stand for it, the commonest first. Most words find only their own.
	Finds []uint32
}

// Finder looks typed words up in a corpus's terms, for one goroutine.
type Finder struct {
	terms    *counts.Terms
	analyzer *analysis.Analyzer
	// withHan holds the terms that have each Han character. It takes a pass over the vocabulary, so it is nil until needed.
	withHan map[rune][]uint32
	// accented, also made when needed, holds the terms of the vocabulary that are sought by another spelling.
	accented   map[string][]uint32
	vocabulary iter.Seq[uint32]
}

// NewFinder takes the analyzer that the terms were counted with.
func NewFinder(terms *counts.Terms, analyzer *analysis.Analyzer) *Finder {
	return &Finder{terms: terms, analyzer: analyzer, vocabulary: idsOf(terms)}
}

func idsOf(terms *counts.Terms) iter.Seq[uint32] {
	return func(yield func(uint32) bool) {
		for id := range terms.All() {
			if !yield(id) {
				return
			}
		}
	}
}

// Words returns a word for each different term of a query's text.
func (f *Finder) Words(text string) (words []Word) {
	defer f.analyzer.Trim()
	tokens, places := f.analyzer.ScanQuery(nil, []byte(text)), map[string]int{}
	for _, token := range tokens {
		term := f.analyzer.Sought(f.analyzer.Term(token.Term))
		if _, seen := places[term]; !seen {
			places[term] = len(words)
			words = append(words, Word{Form: f.analyzer.Form(token.Form), Term: term, Finds: f.find(term, len(tokens) == 1)})
		}
		words[places[term]].Count++
	}
	return words
}

func (f *Finder) find(term string, alone bool) (ids []uint32) {
	if character, found := f.analyzer.LoneHan(term, alone); found {
		ids = slices.Clone(f.holding(character))
	} else {
		for _, whole := range f.analyzer.WithParticles(term) {
			if id, held := f.terms.ID(whole); held {
				ids = append(ids, id)
			}
		}
		if f.analyzer.MayFindAccented(term) {
			ids = append(ids, f.withAccents(term)...)
		}
	}
	slices.SortFunc(ids, func(a, b uint32) int {
		return cmp.Or(cmp.Compare(f.terms.Sums(b).Documents, f.terms.Sums(a).Documents), strings.Compare(f.terms.Name(a).Term, f.terms.Name(b).Term))
	})
	return slices.Compact(ids)
}

func (f *Finder) holding(character rune) []uint32 {
	if f.withHan == nil {
		f.withHan = map[rune][]uint32{}
		for id := range f.terms.All() {
			for r := range analysis.HanOf(f.terms.Name(id).Term) {
				f.withHan[r] = append(f.withHan[r], id)
			}
		}
	}
	return f.withHan[character]
}

func (f *Finder) withAccents(sought string) []uint32 {
	if f.accented == nil {
		f.accented = map[string][]uint32{}
		for id := range f.vocabulary {
			term := f.terms.Name(id).Term
			if plain := f.analyzer.Sought(term); plain != term {
				f.accented[plain] = append(f.accented[plain], id)
			}
		}
	}
	return f.accented[sought]
}

// Patterns returns those that mark a word in a passage.
func (f *Finder) Patterns(word Word) (patterns []Pattern) {
	for _, id := range word.Finds {
		stem := f.analyzer.Sought(f.terms.Name(id).Term)
		if stem != word.Term || !slices.ContainsFunc(patterns, func(p Pattern) bool { return p.Stems[0] == stem }) {
			patterns = append(patterns, Pattern{Stems: []string{stem}})
		}
	}
	return patterns
}

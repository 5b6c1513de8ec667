package filter

import (
	"context"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

// arrivalWords finds phrases in a few documents by analyzing just those. A [counts.Wording] would
// analyze every text that is stored with them, and again after each merge.
type arrivalWords struct {
	// analyzer is nil until the first phrase, and then keeps its stems from one match to the next.
	analyzer *analysis.Analyzer
	find     FindText
	// read holds each text's terms by its written row, for the other phrases that will ask, and held counts them.
	read   map[uint64][]uint32
	held   int
	tokens []analysis.Token
}

// endOfField follows the terms of a title and of a body, so that no phrase spans the two.
const endOfField = math.MaxUint32

// begin forgets the texts, which are now to come from this corpus.
func (a *arrivalWords) begin(corpus Corpus) {
	if a.find, a.read, a.held = nil, map[uint64][]uint32{}, 0; corpus.Texts != nil {
		a.find = corpus.Texts(new([]byte))
	}
	if a.analyzer != nil {
		a.analyzer.Trim()
	}
}

// has reports whether a document has these stems side by side. A text that was lost has none.
func (a *arrivalWords) has(ctx context.Context, corpus Corpus, ref counts.Ref, stems []string) (bool, error) {
	terms, err := a.termsOf(ctx, corpus, ref)
	same := func(term uint32, stem string) bool { return term != endOfField && a.analyzer.Term(term) == stem }
	for ; len(terms) >= len(stems); terms = terms[1:] {
		if slices.EqualFunc(terms[:len(stems)], stems, same) {
			return true, nil
		}
	}
	return false, err
}

func (a *arrivalWords) termsOf(ctx context.Context, corpus Corpus, ref counts.Ref) (terms []uint32, err error) {
	const mostHeld = 4 << 20
	if terms, known := a.read[ref.Written()]; known {
		return terms, nil
	}
	if a.held > mostHeld {
		a.begin(corpus)
	}
	if a.analyzer == nil {
		if a.analyzer, err = EveryWord(corpus.Settings); err != nil {
			return nil, err
		}
	}
	text, _, err := a.find(ctx, ref)
	if err != nil {
		return nil, err
	}
	for _, field := range [][]byte{text.Title, text.Body} {
		a.tokens, _ = a.analyzer.Scan(a.tokens[:0], field)
		terms = slices.Grow(terms, len(a.tokens)+1)
		for _, token := range a.tokens {
			terms = append(terms, token.Term)
		}
		terms = append(terms, endOfField)
	}
	a.read[ref.Written()], a.held = terms, a.held+len(terms)
	return terms, nil
}

// Package lsitest makes corpora for tests and benchmarks.
package lsitest

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Bags is a list of documents held in memory.
type Bags [][]bag.Posting

// Len returns the number of documents.
func (b Bags) Len() int { return len(b) }

// Postings appends a document's postings to dst.
func (b Bags) Postings(dst []bag.Posting, row int) []bag.Posting { return append(dst, b[row]...) }

// Letters returns one document for each text. Each byte is a token, and its own term id.
func Letters(texts ...string) Bags {
	documents := make([][]bag.Posting, len(texts))
	for i, text := range texts {
		for _, letter := range []byte(text) {
			documents[i] = addToken(documents[i], uint32(letter))
		}
	}
	return documents
}

// Topical describes a corpus with planted topics. Document i has topic i mod Topics.
// Half its tokens come from that topic's Words terms, whose ids begin at
// topic·Words, and half from as many shared terms; each half follows Zipf's law.
type Topical struct{ Documents, Topics, Words, Tokens int }

// Generate draws the corpus.
func (c Topical) Generate(seed uint64) Bags {
	rng := rand.New(rand.NewPCG(seed, 0))
	documents := make([][]bag.Posting, c.Documents)
	for i := range documents {
		for token := range c.Tokens {
			group := c.Topics
			if token%2 == 0 {
				group = i % c.Topics
			}
			word := int(math.Pow(float64(c.Words+1), rng.Float64())) - 1
			documents[i] = addToken(documents[i], uint32(group*c.Words+word))
		}
	}
	return documents
}

func addToken(document []bag.Posting, term uint32) []bag.Posting {
	if at := slices.IndexFunc(document, func(p bag.Posting) bool { return p.Term == term }); at >= 0 {
		document[at].Count++
		return document
	}
	return append(document, bag.Posting{Term: term, Count: 1})
}

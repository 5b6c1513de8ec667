package batch

import (
	"crypto/sha256"
	"encoding/binary"

	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// wording digests all the words of a document, so that one which differs from another only in stop words is no duplicate.
type wording struct {
	words  *analysis.Analyzer
	hashes []uint64 // by the analyzer's term id
	tokens []analysis.Token
}

// newWording returns nil for a corpus whose duplicates are told by their counts alone.
func newWording(corpus schema.Corpus) (*wording, error) {
	if !corpus.Counting.Dedupe || !corpus.Counting.KeepText || len(corpus.Analyzer.StopWords) == 0 {
		return nil, nil
	}
	words, err := analysis.NewWithStopWords(corpus.Analyzer, corpus.Limits.TermBytes)
	return &wording{words: words}, err
}

// digest sums a hash of each word of some visible texts, so their order does not matter. It is 0 if there is
// no word. Digests are stored, so the hash must never change.
func (w *wording) digest(texts ...[]byte) (sum uint64) {
	for _, text := range texts {
		w.tokens, _ = w.words.ScanVisible(w.tokens[:0], text)
		for terms, _ := w.words.Size(); len(w.hashes) < terms; {
			hash := sha256.Sum256([]byte(w.words.Term(uint32(len(w.hashes)))))
			w.hashes = append(w.hashes, binary.LittleEndian.Uint64(hash[:]))
		}
		for _, token := range w.tokens {
			sum += w.hashes[token.Term]
		}
	}
	return sum
}

func (w *wording) trim() {
	w.words.Trim()
	if terms, _ := w.words.Size(); terms == 0 {
		w.hashes = nil
	}
	w.tokens = nil
}

package themes

import (
	"bytes"
	"context"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/cluster"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/text/analysis"
)

// ownness returns, for each term of a vocabulary, how far it is its documents' own word, from 0 to 1, and not part of
// a signature, a header or a notice. Those show in two ways. Their lines are repeated, which needs the kept text to see.
// And their words always come together, so that m of them are made to weigh as much as one.
func (f fitting) ownness(ctx context.Context, w weigher, matrix *linalg.CSR) ([]float32, error) {
	repeated, all, err := f.repeatedUses(ctx, w)
	own := make([]float32, len(w.terms))
	for column, others := range cluster.Companions(matrix) {
		own[column] = float32(min(1/math.Sqrt(float64(1+others)), 1-min(repeated[column]/(all[column]+1), 1)))
	}
	return own, err
}

// repeatedUses reads some documents, and returns how often each term is used in lines that several of them share, and how often in all.
func (f fitting) repeatedUses(ctx context.Context, w weigher) (repeated, all []float64, err error) {
	const leastRepeats, mostBytes = 4, 64 << 10
	type line struct {
		uses, documents, lastDocument int
		text                          []byte
	}
	var (
		lines    = map[uint64]line{}
		postings []bag.Posting
		tokens   []analysis.Token
	)
	repeated, all = make([]float64, len(w.terms)), make([]float64, len(w.terms))
	for i, ref := range inRuns(f.snapshot) {
		text, found, err := f.find(ctx, ref)
		if err != nil {
			return repeated, all, err
		}
		if !found || len(text.Body) > mostBytes {
			continue
		}
		postings = ref.Postings(postings[:0])
		for _, p := range postings {
			if column := w.columns[p.Term]; column != 0 {
				all[column-1] += float64(p.Count)
			}
		}
		body := f.analyzer.Visible(text.Body)
		for raw := range bytes.Lines(body) {
			// A line that is most of its document is what the document says, however many others say it too.
			if raw = bytes.Trim(raw, "> \t\r\n"); len(raw) == 0 || 2*len(raw) > len(body) {
				continue
			}
			key := xxhash.Sum64(raw)
			l := lines[key]
			if l.uses++; l.lastDocument != i+1 {
				if l.documents, l.lastDocument = l.documents+1, i+1; l.documents == leastRepeats {
					l.text = slices.Clone(raw)
				}
			}
			lines[key] = l
		}
	}
	for _, l := range lines {
		tokens, _ = f.analyzer.ScanVisible(tokens[:0], l.text)
		for _, token := range tokens {
			if id, found := f.snapshot.Terms.ID(f.analyzer.Term(token.Term)); found && w.columns[id] != 0 {
				repeated[w.columns[id]-1] += float64(l.uses)
			}
		}
	}
	return repeated, all, nil
}

// inRuns samples documents in a dozen runs of neighbours, since neighbours' texts are stored together.
func inRuns(s *counts.Snapshot) (sample []counts.Ref) {
	const runs, mostDocuments, mostTokens = 12, 12_000, 2_500_000
	share := min(1, mostDocuments/float64(s.Tally.Documents), mostTokens/float64(s.Tally.Tokens))
	stride, at := int(s.Tally.Documents)/runs+1, 0
	for ref := range s.Documents.All() {
		if float64(at%stride) < share*float64(stride) {
			sample = append(sample, ref)
		}
		at++
	}
	return sample
}

package retrieval

import (
	"cmp"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// BM25's usual constants: how soon a count saturates, and how far length is corrected for.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// holder is a document that holds a term, and the term's count there.
type holder struct{ document, count uint32 }

// reader reads inverted lists, into buffers that last for one query.
type reader struct {
	*Searcher
	gaps    []bag.Posting
	holders []holder
}

// read returns the documents that hold a term and are not absent. It reads no further
// segment once it has found enough. The result is valid until the next call.
func (r *reader) read(term uint32, enough int) []holder {
	r.holders = r.appendHolders(r.holders[:0], term, enough)
	if len(r.variants[term]) == 0 {
		return r.holders
	}
	for _, variant := range r.variants[term] {
		r.holders = r.appendHolders(r.holders, variant, enough)
	}
	slices.SortFunc(r.holders, func(a, b holder) int { return cmp.Compare(a.document, b.document) })
	merged := r.holders[:0]
	for _, h := range r.holders {
		if last := len(merged) - 1; last >= 0 && merged[last].document == h.document {
			merged[last].count += h.count
		} else {
			merged = append(merged, h)
		}
	}
	return merged
}

func (r *reader) appendHolders(holders []holder, term uint32, enough int) []holder {
	for i := 0; i < len(r.segments) && len(holders) < enough; i++ {
		r.gaps = r.segments[i].Index.List(r.gaps[:0], term)
		document := uint32(r.firsts[i])
		for _, gap := range r.gaps {
			if document += gap.Term; r.presence[document] != absent {
				holders = append(holders, holder{document, gap.Count})
			}
		}
	}
	return holders
}

// held returns the part of a query that some document holds.
func (s *Searcher) held(query []bag.Posting) []bag.Posting {
	r := reader{Searcher: s}
	return slices.DeleteFunc(slices.Clone(query), func(p bag.Posting) bool { return len(r.read(p.Term, 1)) == 0 })
}

// heldTerms is the part of a query that some document holds, with each term's count × idf.
type heldTerms struct {
	postings []bag.Posting
	weights  []float64
}

// bm25 scores each document by the sum, over the query's tokens, of
//
//	ln(1 + (N − N_i + ½)/(N_i + ½)) · f·(k1 + 1) / (f + k1·(1 − b + b·length/mean length))
//
// N_i is counted from the lists, so it is exact under any filter.
func (s *Searcher) bm25(query []bag.Posting) ([]float64, heldTerms) {
	scores, r := make([]float64, len(s.presence)), reader{Searcher: s}
	var terms heldTerms
	for _, p := range query {
		holders := r.read(p.Term, math.MaxInt)
		if len(holders) == 0 {
			continue
		}
		n := float64(len(holders))
		weight := float64(p.Count) * math.Log1p((s.documents-n+0.5)/(n+0.5))
		terms.postings, terms.weights = append(terms.postings, p), append(terms.weights, weight)
		perToken := bm25K1 * bm25B * s.documents / s.tokens
		for _, h := range holders {
			f := float64(h.count)
			scores[h.document] += weight * (bm25K1 + 1) * f / (f + bm25K1*(1-bm25B) + perToken*float64(s.lengths[h.document]))
		}
	}
	return scores, terms
}

// cosine scores each document by q·a/(‖q‖·‖a‖), over the space's columns. The
// global weights are the space's: live ones would change every ‖a‖ at each commit.
func (s *Searcher) cosine(query []bag.Posting) []float64 {
	scores, r := make([]float64, len(s.presence)), reader{Searcher: s}
	weighting := s.space.Weighting
	var squares float64
	for _, p := range query {
		column, ok := s.space.Column(p.Term)
		if !ok {
			continue
		}
		holders, global := r.read(p.Term, math.MaxInt), s.space.Global[column]
		weight := weighting.Local(p.Count) * global
		if len(holders) > 0 {
			squares += weight * weight
		}
		for _, h := range holders {
			scores[h.document] += weight * weighting.Local(h.count) * global
		}
	}
	for i, first := range s.firsts {
		for row, length := range s.segments[i].Vectors.Lengths {
			if dot := scores[first+row]; dot > 0 {
				scores[first+row] = min(dot/(math.Sqrt(squares)*float64(length)), 1)
			}
		}
	}
	return scores
}

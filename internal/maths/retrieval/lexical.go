package retrieval

import (
	"math"

	"github.com/fqstream/fqstream/internal/maths/topk"
)

// BM25's usual constants: how soon a count saturates, and how far length is corrected for.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// weights returns each term's count in the query times its idf:
//
//	ln(1 + (N − N_i + ½)/(N_i + ½))
//
// N_i is counted from the lists, so it is exact under any filter.
func (l *lists) weights() []float64 {
	weights := make([]float64, len(l.terms))
	for i, p := range l.terms {
		n := float64(l.starts[i+1] - l.starts[i])
		weights[i] = float64(p.Count) * math.Log1p((float64(l.size.Documents)-n+0.5)/(n+0.5))
	}
	return weights
}

// bm25 scores each holder by the sum, over the query's terms, of
//
//	weight · f·(k1 + 1) / (f + k1·(1 − b + b·length/mean length))
func (l *lists) bm25() []topk.Entry {
	weights, perToken := l.weights(), bm25K1*bm25B*float64(l.size.Documents)/float64(l.size.Tokens)
	return l.sum(func(term int, holders []holder, in span) {
		weight, lengths := weights[term]*(bm25K1+1), in.segment.Index.Lengths[in.row:]
		for _, h := range holders {
			place, f := int(h.Term)-in.first, float64(h.Count)
			in.sums[place] += weight * f / (f + bm25K1*(1-bm25B) + perToken*float64(lengths[place]))
		}
	})
}

// cosine scores each holder by q·a/(‖q‖·‖a‖), over the space's columns. The
// global weights are the space's: live ones would change every ‖a‖ at each commit.
func (l *lists) cosine() []topk.Entry {
	weighting, factors := l.space.Weighting, make([]float64, len(l.terms))
	var squares float64
	for i, p := range l.terms {
		if column, ok := l.space.Column(p.Term); ok {
			weight := weighting.Local(p.Count) * l.space.Global[column]
			factors[i], squares = weight*l.space.Global[column], squares+weight*weight
		}
	}
	matches := l.sum(func(term int, holders []holder, in span) {
		for _, h := range holders {
			in.sums[int(h.Term)-in.first] += factors[term] * weighting.Local(h.Count)
		}
	})
	for segment, some := range l.bySegment(matches) {
		lengths := l.segments[segment].Vectors.Lengths
		for i, match := range some {
			if match.Score > 0 {
				some[i].Score = min(match.Score/(math.Sqrt(squares)*float64(lengths[match.Item-l.firsts[segment]])), 1)
			}
		}
	}
	return matches
}

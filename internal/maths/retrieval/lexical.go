package retrieval

import "math"

// BM25's usual constants: how soon a count saturates, and how far length is corrected for.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// weights returns each term's count in the query times its idf, ln(1 + (N − N_i + ½)/(N_i + ½)).
func (q *heldTerms) weights() []float64 {
	weights := make([]float64, len(q.terms))
	for i, p := range q.terms {
		n := float64(q.holders[i])
		weights[i] = float64(p.Count) * math.Log1p((float64(q.size.Documents)-n+0.5)/(n+0.5))
	}
	return weights
}

// bm25 scores each holder by the sum, over the query's terms, of
//
//	weight · f·(k1 + 1) / (f + k1·(1 − b + b·length/mean length))
func (q *heldTerms) bm25() matches {
	weights, perToken := q.weights(), bm25K1*bm25B*float64(q.size.Documents)/float64(q.size.Tokens)
	return q.sum(func(segment *Segment, term int, holders []holder, scores *rowScores) {
		weight, lengths, rows, topBits, first := weights[term]*(bm25K1+1), segment.Index.Lengths, scores.rows, scores.topBits, 0
		for _, h := range holders {
			f := float64(h.Count)
			first += raise(rows, topBits, h.Term, weight*f/(f+bm25K1*(1-bm25B)+perToken*float64(lengths[h.Term])))
		}
		scores.holders += first
	})
}

// cosine scores each holder by q·a/(‖q‖·‖a‖), over the space's columns. The
// global weights are the space's: live ones would change every ‖a‖ at each commit. Rounding may take a score just past 1.
func (q *heldTerms) cosine() matches {
	weighting, factors := q.space.Weighting, make([]float64, len(q.terms))
	var squares float64
	for i, p := range q.terms {
		if column, ok := q.space.Column(p.Term); ok {
			weight := weighting.Local(p.Count) * q.space.Global[column]
			factors[i], squares = weight*q.space.Global[column], squares+weight*weight
		}
	}
	return q.sum(func(segment *Segment, term int, holders []holder, scores *rowScores) {
		if factors[term] == 0 {
			return
		}
		factor := factors[term] / math.Sqrt(squares)
		for _, h := range holders {
			scores.holders += raise(scores.rows, scores.topBits, h.Term, factor*weighting.Local(h.Count)/float64(segment.Vectors.Lengths[h.Term]))
		}
	})
}

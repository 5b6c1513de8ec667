package retrieval

import (
	"math"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// BM25's usual constants: how soon a count saturates, and how far length is corrected for.
const (
	bm25K1 = 1.2
	bm25B  = 0.75
)

// bm25 scores each holder in a segment by the sum, over the query's terms, of
//
//	weight · f·(k1 + 1) / (f + k1·(1 − b + b·length/mean length))
//
// No term adds as much as weight·(k1 + 1). So once the heavy terms are added, most rows plainly
// cannot reach floor, and the long lists of the light ones only mark them (MaxScore: Turtle and Flood, 1995).
func (q *heldTerms) bm25(segment int, floor float64, scores *rowScores) {
	q.reset(segment, scores)
	var reach float64 // the most that the terms to come can add
	for _, term := range q.terms {
		reach += term.weight * (bm25K1 + 1)
	}
	perToken := bm25K1 * bm25B * float64(q.size.Documents) / float64(q.size.Tokens)
	for _, term := range q.terms {
		most := term.weight * (bm25K1 + 1)
		scores.addBM25(term.lists[segment], q.segments[segment].Index.Lengths, most, perToken, max(floor-reach-rounding*floor, 0))
		reach -= most
	}
	if q.shown[segment] == uncounted {
		q.shown[segment] = scores.countShown(&q.segments[segment])
	}
}

// addBM25 adds one term to the rows whose scores are at least needed, and marks its other holders.
func (r *rowScores) addBM25(list bag.List, lengths []uint32, most, perToken, needed float64) {
	rows, topBits, first, neededBits := r.rows, r.topBits, 0, math.Float64bits(needed)
	for row, count := range list.All() {
		before := math.Float64bits(rows[row])
		first += isZero(before)
		if before < neededBits {
			rows[row] = math.Float64frombits(max(before, markBits))
			continue
		}
		f := float64(count)
		raise(rows, topBits, row, most*f/(f+bm25K1*(1-bm25B)+perToken*float64(lengths[row])))
	}
	r.holders += first
}

// cosine returns a scorer by q·a/(‖q‖·‖a‖), over the space's columns. The
// global weights are the space's: live ones would change every ‖a‖ at each commit. Rounding may take a score just past 1.
func (q *heldTerms) cosine() scorer {
	weighting, factors := q.space.Weighting, make([]float64, len(q.terms))
	var squares float64
	for i, term := range q.terms {
		if column, ok := q.space.Column(term.Term); ok {
			weight := weighting.Local(term.Count) * q.space.Global[column]
			factors[i], squares = weight*q.space.Global[column], squares+weight*weight
		}
	}
	return func(segment int, _ float64, scores *rowScores) {
		q.reset(segment, scores)
		lengths := q.segments[segment].Vectors.Lengths
		for i, term := range q.terms {
			if factors[i] == 0 {
				continue
			}
			factor := factors[i] / math.Sqrt(squares)
			for row, count := range term.lists[segment].All() {
				if q.segments[segment].has(int(row)) { // An absent row may have no length.
					raise(scores.rows, scores.topBits, row, factor*weighting.Local(count)/float64(lengths[row]))
				}
			}
		}
	}
}

package retrieval

import (
	"context"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

const (
	// maxLatentShare keeps LSI from outweighing BM25 in a hybrid score.
	maxLatentShare = 0.5
	// feedbackDocuments and feedbackWeight are the usual depth and β of Rocchio's blind feedback.
	feedbackDocuments = 10
	feedbackWeight    = 0.75
	// poolSize is how many of BM25's hits give the feedback and the top cosine, to save two whole scans.
	poolSize = 200
)

// hybrid returns the best documents by
//
//	(1 − w)·BM25/(top BM25) + w·cosine/(top cosine)
//
// where the cosine is nested, and is taken after one round of feedback. So every
// document that holds a term of the query has a positive score.
func (s *Searcher) hybrid(query *heldTerms, limit int) []topk.Entry {
	if len(query.terms) == 0 {
		return nil
	}
	pool := s.bestMatches(query.bm25, poolSize, func(*Segment) bag.RowSet { return nil })
	if share := s.latentShare(query); share > 0 {
		if direction := query.direction(); direction != nil {
			s.feedBack(direction, pool, share)
			if b, blended := s.blendPool(direction, pool, share); b.latent > 0 {
				best, floor := s.bestShownOf(blended, limit)
				// The pool holds the answer if no cosine could lift a document outside it up to floor.
				if b.score(pool[len(pool)-1].Score, 1) < floor {
					return best
				}
				return s.bestBlended(b, query.bm25, floor, limit)
			}
		}
	}
	best := s.bestShown(query.bm25, limit)
	for i := range best {
		best[i].Score /= pool[0].Score
	}
	return best
}

// latentShare returns w: the model's agreement, up to maxLatentShare, times the share of the query's squared
// weight on terms that the model has. A query of words too rare or too new for the model is thus ranked by BM25.
func (s *Searcher) latentShare(query *heldTerms) float64 {
	if s.space == nil {
		return 0
	}
	var seen, total float64
	for _, term := range query.terms {
		total += term.weight * term.weight
		if _, ok := s.space.Column(term.Term); ok {
			seen += term.weight * term.weight
		}
	}
	return min(s.space.Agreement, maxLatentShare) * seen / total
}

// feedBack moves a direction towards the best documents of a first blend (Rocchio, 1971):
//
//	q ← q + β·(mean of their directions)
func (s *Searcher) feedBack(direction []float32, pool []topk.Entry, share float64) {
	_, blended := s.blendPool(direction, pool, share)
	list := topk.New(feedbackDocuments, nil)
	for i, entry := range blended {
		list.Add(i, entry.Score)
	}
	chosen := list.Best()
	for _, entry := range chosen {
		ref := s.ref(pool[entry.Item].Item)
		for j, coordinate := range s.segments[ref.Segment].Vectors.Directions.Row(ref.Row) {
			direction[j] += feedbackWeight * coordinate / float32(len(chosen))
		}
	}
}

// blendPool returns the blend that the pool's top scores give, and the pool under it. If no cosine there is positive, it is BM25 alone.
func (s *Searcher) blendPool(direction []float32, pool []topk.Entry, share float64) (blend, []topk.Entry) {
	b, cosines := blend{lexical: 1 / pool[0].Score, probe: lsi.NewNestedProbe(direction)}, make([]float64, len(pool))
	// The vectors lie far apart, so in a large corpus most of this time is a wait for memory.
	linalg.NewTeam(context.Background(), 0).Each(len(pool), poolSize/8, func(lo, hi int) {
		for i := lo; i < hi; i++ {
			ref := s.ref(pool[i].Item)
			cosines[i] = positive(b.probe.Cosine(s.segments[ref.Segment].Vectors, ref.Row))
		}
	})
	if top := slices.Max(cosines); top > 0 {
		b.lexical, b.latent = (1-share)*b.lexical, share/top
	}
	blended := make([]topk.Entry, len(pool))
	for i, entry := range pool {
		blended[i] = topk.Entry{Item: entry.Item, Score: b.score(entry.Score, cosines[i])}
	}
	return b, blended
}

// bestShownOf returns the best limit entries that may be shown, and a floor just under the last one's score. If there are too few, it is below 0.
func (s *Searcher) bestShownOf(entries []topk.Entry, limit int) (best []topk.Entry, floor float64) {
	list := topk.New(limit, s.tie)
	for _, entry := range entries {
		if ref := s.ref(entry.Item); s.segments[ref.Segment].shows(ref.Row) {
			list.Add(entry.Item, entry.Score)
		}
	}
	best = list.Best()
	return best, list.Floor() - rounding
}

package retrieval

import (
	"slices"

	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

const (
	// maxLatentShare keeps LSI from outweighing BM25 in a hybrid score.
	maxLatentShare = 0.5
	// feedbackDocuments and feedbackWeight are the usual depth and β of Rocchio's blind feedback.
	feedbackDocuments = 10
	feedbackWeight    = 0.75
	// feedbackPool is how many of BM25's hits are blended to choose the feedback, to save a whole scan.
	feedbackPool = 1000
)

// hybrid scores each document by
//
//	(1 − w)·BM25/(top BM25) + w·cosine/(top cosine)
//
// where the cosine is nested, and is taken after one round of feedback. So every
// document that holds a term of the query has a positive score. It overwrites BM25's scores.
func (s *Searcher) hybrid(lexical []float64, terms heldTerms) []float64 {
	if len(terms.postings) == 0 {
		return nil
	}
	share := s.latentShare(terms)
	var latent []float64
	if share > 0 {
		if direction := s.space.Fold(terms.postings); direction != nil {
			s.feedBack(direction, s.best(lexical, feedbackPool, hidden), share)
			latent = s.scan(direction, (*lsi.Probe).NestedCosine)
		}
	}
	return blend(lexical, latent, share)
}

// latentShare returns w: the model's agreement, up to maxLatentShare, times the share of the query's squared
// weight on terms that the model has. A query of words too rare or too new for the model is thus ranked by BM25.
func (s *Searcher) latentShare(terms heldTerms) float64 {
	if s.space == nil {
		return 0
	}
	var seen, total float64
	for i, weight := range terms.weights {
		total += weight * weight
		if _, ok := s.space.Column(terms.postings[i].Term); ok {
			seen += weight * weight
		}
	}
	return min(s.space.Agreement, maxLatentShare) * seen / total
}

// feedBack moves a direction towards the best documents of a first blend (Rocchio, 1971):
//
//	q ← q + β·(mean of their directions)
func (s *Searcher) feedBack(direction []float32, pool []topk.Entry, share float64) {
	probe := lsi.NewProbe(direction)
	lexical, latent := make([]float64, len(pool)), make([]float64, len(pool))
	for i, entry := range pool {
		ref := s.ref(entry.Item)
		lexical[i], latent[i] = entry.Score, positive(probe.NestedCosine(s.segments[ref.Segment].Vectors, ref.Row))
	}
	list := topk.New(feedbackDocuments, nil)
	for i, score := range blend(lexical, latent, share) {
		list.Add(i, score)
	}
	chosen := list.Best()
	for _, entry := range chosen {
		ref := s.ref(pool[entry.Item].Item)
		for j, coordinate := range s.segments[ref.Segment].Vectors.Directions.Row(ref.Row) {
			direction[j] += feedbackWeight * coordinate / float32(len(chosen))
		}
	}
}

// blend overwrites lexical with the hybrid scores. At least one lexical score must be positive; latent may be nil.
func blend(lexical, latent []float64, share float64) []float64 {
	var topLatent float64
	for _, cosine := range latent {
		topLatent = max(topLatent, cosine)
	}
	if topLatent == 0 {
		share = 0
	}
	topLexical := slices.Max(lexical)
	for i := range lexical {
		lexical[i] *= (1 - share) / topLexical
		if share > 0 {
			lexical[i] += share * latent[i] / topLatent
		}
	}
	return lexical
}

package retrieval

import (
	"fmt"

	"github.com/fqstream/fqstream/internal/maths/lsi"
)

// likeness is one of a probe's cosines.
type likeness func(p *lsi.Probe, v *lsi.Vectors, row int) float64

// scan scores every document against a direction, from 0 to 1. A nil direction gives no scores.
func (s *Searcher) scan(direction []float32, compare likeness) []float64 {
	if direction == nil {
		return nil
	}
	probe, scores := lsi.NewProbe(direction), make([]float64, len(s.presence))
	for i, first := range s.firsts {
		vectors := s.segments[i].Vectors
		for row := range vectors.Lengths {
			if s.presence[first+row] != absent {
				scores[first+row] = positive(compare(probe, vectors, row))
			}
		}
	}
	return scores
}

// positive clips a cosine to the range in which it shows likeness.
func positive(cosine float64) float64 {
	if cosine <= lsi.Negligible {
		return 0
	}
	return min(cosine, 1)
}

// Similar returns the other documents with the largest cosine to this one in the
// space. A document that lies outside the space has none.
func (s *Searcher) Similar(to Ref, limit int) ([]Hit, error) {
	if s.space == nil {
		return nil, fmt.Errorf("similar documents: %w", ErrNoModel)
	}
	scores := s.scan(s.segments[to.Segment].Vectors.Directions.Row(to.Row), (*lsi.Probe).Cosine)
	if scores != nil {
		scores[s.firsts[to.Segment]+to.Row] = 0
	}
	return s.hits(s.best(scores, limit, shown)), nil
}

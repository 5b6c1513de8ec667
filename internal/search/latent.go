package search

import (
	"fmt"

	"github.com/fqstream/fqstream/internal/lsi"
	"github.com/fqstream/fqstream/internal/lsi/top"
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

// Ends holds the typical documents at the two ends of a dimension, strongest first.
type Ends struct{ Positive, Negative []Hit }

// Typical returns, for each of the first rank dimensions, the documents whose weighted rows have the
// largest cosine with its loadings, and with their negative.
func (s *Searcher) Typical(limit, rank int) []Ends {
	above, below := make([]*top.List, rank), make([]*top.List, rank)
	for j := range rank {
		above[j], below[j] = top.New(limit, s.tie), top.New(limit, s.tie)
	}
	for i, first := range s.firsts {
		vectors := s.segments[i].Vectors
		for row, reach := range vectors.Reach {
			if s.presence[first+row] != shown {
				continue
			}
			for j, coordinate := range vectors.Directions.Row(row)[:rank] {
				if cosine := float64(coordinate * reach); cosine*cosine > lsi.Negligible*lsi.Negligible {
					above[j].Add(first+row, cosine)
					below[j].Add(first+row, -cosine)
				}
			}
		}
	}
	ends := make([]Ends, rank)
	for j := range ends {
		ends[j] = Ends{Positive: s.hits(above[j].Best()), Negative: s.hits(below[j].Best())}
	}
	return ends
}

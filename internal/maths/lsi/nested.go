package lsi

import "github.com/fqstream/fqstream/internal/maths/linalg"

// The leading dimensions of a fit are themselves the fit of a lower rank. Low
// ranks find a subject and high ranks its details, and which serves a query
// better cannot be known. So a nested cosine is the mean of the cosines at
// ranks k/8, k/4, k/2 and k.
const (
	nestedLevels = 4
	// minNestedRank is the least rank worth a level: below it most documents look alike.
	minNestedRank = 8
)

// nestedRanks returns the ranks of the levels, ascending.
func nestedRanks(rank int) []int {
	var ranks []int
	for level := nestedLevels - 1; level >= 0; level-- {
		if level == 0 || rank>>level >= minNestedRank {
			ranks = append(ranks, rank>>level)
		}
	}
	return ranks
}

// Scales has a factor for each level, which brings that much of a direction to unit length.
type Scales [nestedLevels]float32

// nestedScales returns 1/‖direction[:rank]‖ for each of the ranks, or 0 where that length is negligible.
func nestedScales(direction []float32, ranks []int) (scales Scales) {
	for level, rank := range ranks {
		if length := norm(direction[:rank]); length > minReach {
			scales[level] = float32(1 / length)
		}
	}
	return scales
}

// Probe compares one direction with folded documents.
type Probe struct {
	direction []float32
	ranks     []int
	scales    Scales
}

// NewProbe returns a probe for a direction of about unit length, which it keeps.
func NewProbe(direction []float32) *Probe {
	ranks := nestedRanks(len(direction))
	return &Probe{direction: direction, ranks: ranks, scales: nestedScales(direction, ranks)}
}

// Cosine returns the cosine with a document at the full rank.
func (p *Probe) Cosine(v *Vectors, row int) float64 {
	return float64(linalg.Dot(p.direction, v.Directions.Row(row)) * p.scales[len(p.ranks)-1])
}

// NestedCosine returns the mean of the cosines with a document at ranks k/8, k/4, k/2 and k.
func (p *Probe) NestedCosine(v *Vectors, row int) float64 {
	document, scales := v.Directions.Row(row), &v.Scales[row]
	var dot, sum float32
	done := 0
	for level, rank := range p.ranks {
		dot += linalg.Dot(p.direction[done:rank], document[done:rank])
		sum += dot * p.scales[level] * scales[level]
		done = rank
	}
	return float64(sum) / float64(len(p.ranks))
}

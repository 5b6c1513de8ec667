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
	levels    []level
}

// level is one of the cosines that a probe takes the mean of.
type level struct {
	// place is the level's own in [Scales].
	place, rank int
	// weight is its share of the mean, over the length of that much of the direction.
	weight float32
	// slack is the most, in steps, that rounding a document can move its product with that much of the direction.
	slack float32
}

// NewProbe returns a probe of cosines at the full rank. It keeps the direction.
func NewProbe(direction []float32) *Probe { return newProbe(direction, 1) }

// NewNestedProbe returns a probe of nested cosines. It keeps the direction.
func NewNestedProbe(direction []float32) *Probe { return newProbe(direction, nestedLevels) }

func newProbe(direction []float32, levels int) *Probe {
	const halfStep = 0.51 // with room for the error of float32
	p, ranks := &Probe{direction: direction}, nestedRanks(len(direction))
	scales, levels := nestedScales(direction, ranks), min(levels, len(ranks))
	for place := len(ranks) - levels; place < len(ranks); place++ {
		l := level{place: place, rank: ranks[place], weight: scales[place] / float32(levels)}
		for _, coordinate := range direction[:l.rank] {
			l.slack += halfStep * max(coordinate, -coordinate)
		}
		p.levels = append(p.levels, l)
	}
	return p
}

// Cosine returns the cosine with a document.
func (p *Probe) Cosine(v *Vectors, row int) float64 {
	document, scales := v.Directions.Row(row), &v.Scales[row]
	var dot, sum float32
	done := 0
	for _, l := range p.levels {
		dot += linalg.Dot(p.direction[done:l.rank], document[done:l.rank])
		sum += dot * l.weight * scales[l.place]
		done = l.rank
	}
	return float64(sum)
}

// Ceilings returns, for each document of a tile, a number a little above its [Probe.Cosine]. It reads only the narrow vectors.
func (p *Probe) Ceilings(v *Vectors, tile int) (ceilings [linalg.TileRows]float32) {
	first := tile * linalg.TileRows
	scales := v.Scales[first:min(first+linalg.TileRows, len(v.Scales))]
	var dots [linalg.TileRows]float32
	done := 0
	for _, l := range p.levels {
		v.Narrow.AddProducts(&dots, tile, p.direction[done:l.rank], done)
		for i := range scales {
			ceilings[i] += (dots[i] + l.slack) * l.weight * scales[i][l.place]
		}
		done = l.rank
	}
	for i, step := range v.Narrow.Steps[first:][:len(scales)] {
		ceilings[i] *= step
	}
	return ceilings
}

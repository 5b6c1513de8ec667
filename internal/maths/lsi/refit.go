package lsi

import (
	"cmp"
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/linalg"
)

const (
	// maxDrift is the change in a corpus after which its rank is measured again.
	maxDrift = 0.1
	// scouts is the least number of vectors that a warm start adds to look for new topics.
	scouts = 8
	// minLikeness is the least cosine between the loadings of one topic in two fits.
	minLikeness = 0.5
	// batchColumns of the matrix, which are rows of the loadings, make one task for a worker.
	batchColumns = 4096
)

// driftFrom returns how far the matrix has changed since the rank and the agreement were last
// measured, or 0 if they must be measured again. Each refit adds Σ|energy − previous energy| / Σ energy.
func (s *Space) driftFrom(previous *Space) float64 {
	if previous == nil || previous.Scheme != s.Scheme || previous.Rank() == 0 {
		return 0
	}
	var total, change float64
	// Start as if every old column had gone. The next loop corrects the sum for those that remain.
	for _, old := range previous.Energy {
		change += float64(old)
	}
	for column, id := range s.ids {
		energy, old := float64(s.Energy[column]), previous.energyOf(id)
		total += energy
		change += math.Abs(energy-old) - old
	}
	if total == 0 || previous.Drift+change/total > maxDrift {
		return 0
	}
	// A drift of 0 means "measured by this fit", so even an unchanged corpus gets a tiny one.
	return max(previous.Drift+change/total, 1e-9)
}

func (s *Space) energyOf(term uint32) float64 {
	if column, ok := s.Column(term); ok {
		return float64(s.Energy[column])
	}
	return 0
}

// alignTo writes s's loadings into the first columns of dst, which has a row for each of other's columns.
func (s *Space) alignTo(team linalg.Team, dst linalg.Dense, other *Space) {
	loadings := s.loadings()
	team.Each(len(other.ids), batchColumns, func(lo, hi int) {
		for row := lo; row < hi; row++ {
			if column, ok := s.Column(other.ids[row]); ok {
				copy(dst.Row(row), loadings.Row(column))
			}
		}
	})
}

// warmStart returns the previous loadings beside some scouts, or nothing if they would not help.
//
// The old loadings are blind to a topic made of new words. A scout is a random mix
// of the terms whose energy grew, times AᵀA, which turns it towards any such topic.
func (s *Space) warmStart(team linalg.Team, a *linalg.CSR, o Options, rank int) linalg.Dense {
	previous := o.Previous
	if previous == nil || previous.Scheme != s.Scheme || previous.Rank() == 0 || 10*previous.Rank() < 9*rank {
		return linalg.Dense{}
	}
	kept := min(rank, previous.Rank())
	// The kernels are fastest on multiples of 16 columns.
	start := linalg.NewDense(a.Cols, (rank+scouts+15)/16*16)
	previous.alignTo(team, start.Columns(0, kept), s)

	rng := rand.New(rand.NewPCG(o.Seed, uint64(a.Rows)))
	mix := linalg.NewDense(a.Cols, start.Cols-kept)
	for column, id := range s.ids {
		energy := float64(s.Energy[column])
		if growth := energy - previous.energyOf(id); growth > 0 {
			for j := range mix.Cols {
				mix.Row(column)[j] = float32(rng.NormFloat64() * growth * growth / energy)
			}
		}
	}
	start.Columns(kept, start.Cols).CopyFrom(team.GramDirections(a, mix))
	return start
}

// nameTopics gives each dimension its id and sign. Pairs of an old and a new dimension
// are matched greedily by the size of the cosine between their loadings. A
// dimension left over gets a new id, and the sign that makes its largest loading positive.
// It computes the cosines, in spare's memory, unless the warm start's overlap has them all.
func (s *Space) nameTopics(team linalg.Team, previous *Space, overlap, spare linalg.Dense) {
	loadings := s.loadings()
	signs := largestSigns(loadings)
	s.TopicIDs = make([]uint32, s.Rank())
	if previous != nil {
		s.LastTopicID = previous.LastTopicID
		if overlap.Rows < previous.Rank() || s.Rank() < previous.Rank() {
			old := spare.Reuse(loadings.Rows, previous.Rank())
			previous.alignTo(team, old, s)
			overlap = team.Inner([]linalg.Dense{old}, loadings)
		}
		taken := make([]bool, previous.Rank())
		for _, pair := range likelyPairs(overlap.RowRange(0, previous.Rank())) {
			if !taken[pair.old] && s.TopicIDs[pair.fresh] == 0 {
				taken[pair.old] = true
				s.TopicIDs[pair.fresh] = previous.TopicIDs[pair.old]
				signs[pair.fresh] = float32(math.Copysign(1, pair.cosine))
			}
		}
	}
	for dimension, id := range s.TopicIDs {
		if id == 0 {
			s.LastTopicID++
			s.TopicIDs[dimension] = s.LastTopicID
		}
	}
	team.Each(loadings.Rows, batchColumns, func(lo, hi int) { loadings.RowRange(lo, hi).ScaleColumns(signs) })
}

type topicPair struct {
	old, fresh int
	cosine     float64
}

// likelyPairs lists the pairs that are alike enough to be one topic, most alike first.
func likelyPairs(cosines linalg.Dense) []topicPair {
	var pairs []topicPair
	for old := range cosines.Rows {
		for fresh, cosine := range cosines.Row(old) {
			if math.Abs(float64(cosine)) >= minLikeness {
				pairs = append(pairs, topicPair{old, fresh, float64(cosine)})
			}
		}
	}
	slices.SortStableFunc(pairs, func(a, b topicPair) int { return cmp.Compare(math.Abs(b.cosine), math.Abs(a.cosine)) })
	return pairs
}

// largestSigns returns the sign of each column's largest value.
func largestSigns(d linalg.Dense) []float32 {
	largest := make([]float32, d.Cols)
	for i := range d.Rows {
		for j, v := range d.Row(i) {
			if v*v > largest[j]*largest[j] {
				largest[j] = v
			}
		}
	}
	for j, v := range largest {
		largest[j] = float32(math.Copysign(1, float64(v)))
	}
	return largest
}

package cluster

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// improve tries some new groups, and reports whether the division is the better for it. If not, it is left as it was.
func (p *partition) improve() bool {
	before, centroids, started := p.worth(), p.centroids, p.started
	added := p.promising(p.candidates())
	if len(added) == 0 {
		return false
	}
	p.centroids, p.started = linalg.NewDense(len(started)+len(added), p.points.Cols), slices.Clone(started)
	p.centroids.RowRange(0, len(started)).CopyFrom(centroids)
	for _, direction := range added {
		copy(p.centroids.Row(len(p.started)), direction)
		p.started = append(p.started, false)
	}
	p.settle()
	p.prune()
	margin := 1e-4 * math.Abs(before)
	if p.Start != nil { // A refit changes only for a clear gain.
		margin = max(margin, p.Price/4)
	}
	if p.worth() > before+margin {
		return true
	}
	p.centroids, p.started = centroids, started
	p.assign()
	return false
}

// candidates returns directions that might be groups. Each begins at a point that is far from its
// centroid, as in k-means++, and moves to the mean of the points that it would win.
func (p *partition) candidates() linalg.Dense {
	const count, steps = 32, 5
	directions := linalg.NewDense(count, p.points.Cols)
	for i := range directions.Rows {
		point := p.random.IntN(p.points.Rows)
		if other := p.random.IntN(p.points.Rows); p.best[other] < p.best[point] {
			point = other
		}
		copy(directions.Row(i), p.points.Row(point))
	}
	for range steps {
		won, cosines := make([][]uint32, directions.Rows), p.cosines(directions)
		for point, best := range p.best {
			for i, cosine := range cosines.Row(point) {
				if cosine > best {
					won[i] = append(won[i], uint32(point))
				}
			}
		}
		for i, points := range won {
			p.mean(directions.Row(i), points)
		}
	}
	return directions
}

// promising picks, best first, the candidates that gain their price beside those picked before them.
func (p *partition) promising(directions linalg.Dense) (picked [][]float32) {
	// A few more than there is room for may take the places of weaker groups.
	const spare = 3
	cosines, best := p.cosines(directions), slices.Clone(p.best)
	for len(p.started)+len(picked) < p.Most+spare {
		gains := make([]float32, directions.Rows)
		for point, floor := range best {
			for i, cosine := range cosines.Row(point) {
				if cosine > floor {
					gains[i] += cosine - floor
				}
			}
		}
		top := slices.Index(gains, slices.Max(gains))
		if float64(gains[top]) <= p.Price {
			break
		}
		picked = append(picked, directions.Row(top))
		for point := range best {
			best[point] = max(best[point], cosines.Row(point)[top])
		}
	}
	return picked
}

package cluster

import (
	"math"
	"math/rand/v2"
	"slices"

	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// alikeAt is the cosine from which two centroids are one group. In prose of one style, different subjects can pass 0.7.
const alikeAt = 0.8

// Options says what [Partition] looks for.
type Options struct {
	// Most bounds the number of groups.
	Most int
	// Price is the least by which a group must raise the sum of the points' cosines with their centroids.
	Price float64
	// Start, if not nil, gives each point a first group, from 0 up, or -1. Those groups are
	// left standing at half the price, so that a refit does not move points without cause.
	Start []int
}

// Partition divides rows of unit length by spherical k-means, and returns a centroid of unit length for each group.
// It chooses the number of groups so as to maximize
//
//	Σ_points cos(point, its centroid) − Price · groups
//
// Lloyd's iteration alone stops at a poor optimum, so between its runs groups are dropped where they
// gain less than their price, and added where they gain more. It is seeded, and takes time in points × columns × Most.
func Partition(team linalg.Team, points linalg.Dense, o Options) (centroids linalg.Dense, err error) {
	if points.Rows == 0 || points.Cols == 0 {
		return linalg.Dense{}, nil
	}
	p := &partition{
		team: team, points: points, Options: o, random: rand.New(rand.NewPCG(1, 2)),
		of: make([]int, points.Rows), best: make([]float32, points.Rows), second: make([]float32, points.Rows),
	}
	if o.Start == nil || slices.Max(o.Start) < 0 {
		p.started = []bool{false}
	} else {
		copy(p.of, o.Start)
		p.started = slices.Repeat([]bool{true}, slices.Max(o.Start)+1)
	}
	p.recenter()
	p.settle()
	p.prune()
	for round, failures := 0, 0; failures < 2 && round < 8+o.Most/4 && team.Err() == nil; round++ {
		if !p.improve() {
			failures++
		}
	}
	return p.centroids, team.Err()
}

type partition struct {
	Options
	team   linalg.Team
	points linalg.Dense
	random *rand.Rand

	centroids linalg.Dense
	// started says of each group whether it is one of [Options.Start].
	started []bool
	// of holds each point's group, best its cosine with that, and second its cosine with the next nearest.
	of           []int
	best, second []float32
	scratch      linalg.Dense
}

// cosines returns every point's cosine with every one of some directions. The result is valid until the next call.
func (p *partition) cosines(directions linalg.Dense) linalg.Dense {
	p.scratch = p.scratch.Reuse(p.points.Rows, directions.Rows)
	p.team.MulAdd(p.scratch, []linalg.Dense{p.points}, directions.Transposed())
	return p.scratch
}

// mean sets dst to the direction of the sum of some points.
func (p *partition) mean(dst []float32, members []uint32) {
	linalg.Combine(dst, members, slices.Repeat([]float32{1}, len(members)), p.points)
	if length := float32(math.Sqrt(float64(linalg.Dot(dst, dst)))); length > 0 {
		for i := range dst {
			dst[i] /= length
		}
	}
}

// recenter computes the centroids from the points' groups, and leaves out the groups that are empty.
func (p *partition) recenter() {
	members := make([][]uint32, len(p.started))
	for point, group := range p.of {
		if group >= 0 {
			members[group] = append(members[group], uint32(point))
		}
	}
	centroids, started := linalg.NewDense(len(members), p.points.Cols), []bool{}
	for group, points := range members {
		if len(points) > 0 {
			p.mean(centroids.Row(len(started)), points)
			started = append(started, p.started[group])
		}
	}
	p.centroids, p.started = centroids.RowRange(0, len(started)), started
}

// assign gives each point its nearest centroid, and returns how many points moved.
func (p *partition) assign() (moved int) {
	cosines := p.cosines(p.centroids)
	for point := range p.points.Rows {
		nearest, best, second := 0, float32(-1), float32(-1)
		for group, cosine := range cosines.Row(point) {
			if cosine > best {
				nearest, best, second = group, cosine, best
			} else if cosine > second {
				second = cosine
			}
		}
		if p.of[point] != nearest {
			moved++
		}
		p.of[point], p.best[point], p.second[point] = nearest, best, second
	}
	return moved
}

// settle runs Lloyd's iteration until few points move.
func (p *partition) settle() {
	const mostSteps, fewMoved = 12, 200
	for step := 0; p.assign() > p.points.Rows/fewMoved && step < mostSteps; step++ {
		p.recenter()
	}
}

// prune drops groups one at a time while there are too many, two are alike, or one is not worth its price.
func (p *partition) prune() {
	dropped := false
	for len(p.started) > 1 {
		losses := make([]float64, len(p.started))
		for point, group := range p.of {
			losses[group] += float64(p.best[point] - p.second[point])
		}
		weakest, least := -1, math.Inf(1)
		for group, loss := range losses {
			if p.started[group] {
				loss *= 2
			}
			if loss < least && (loss < p.Price || len(losses) > p.Most || p.hasTwin(group)) {
				weakest, least = group, loss
			}
		}
		if weakest < 0 {
			break
		}
		last := len(p.started) - 1
		copy(p.centroids.Row(weakest), p.centroids.Row(last))
		p.started[weakest] = p.started[last]
		p.centroids, p.started, dropped = p.centroids.RowRange(0, last), p.started[:last], true
		p.assign()
		p.recenter()
		p.assign()
	}
	if dropped {
		p.settle()
	}
}

func (p *partition) hasTwin(group int) bool {
	for other := range p.centroids.Rows {
		if other != group && float64(linalg.Dot(p.centroids.Row(group), p.centroids.Row(other))) >= alikeAt {
			return true
		}
	}
	return false
}

func (p *partition) worth() float64 {
	sum := -p.Price * float64(len(p.started))
	for _, cosine := range p.best {
		sum += float64(cosine)
	}
	return sum
}

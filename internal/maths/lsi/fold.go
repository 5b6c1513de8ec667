package lsi

import (
	"context"
	"math"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// minReach is the share of a row's length below which its projection is only the
// fit's error, and has no direction worth comparing.
const minReach = 1e-3

// Vectors holds documents folded into a space: a·V, for each weighted row a.
// It holds no term ids, so it stays valid when the model is bound to another snapshot.
type Vectors struct {
	// Directions has a row for each document: a·V at unit length, or zeros for a
	// document that lies outside the space.
	Directions linalg.Dense
	// Reach holds ‖a·V‖/‖a‖: how much of each document the space captures.
	Reach []float32
	// Lengths holds ‖a‖, before any normalizing.
	Lengths []float32
	// Scales holds what a nested cosine needs of each.
	Scales []Scales
	// Narrow is Directions, rounded.
	Narrow linalg.Narrow
}

// FoldAll folds in every document, on that many workers.
func (s *Space) FoldAll(ctx context.Context, documents bag.Documents, workers int) (*Vectors, error) {
	n := documents.Len()
	v := &Vectors{
		Directions: linalg.NewDense(n, s.Rank()), Reach: make([]float32, n), Lengths: make([]float32, n),
		Scales: make([]Scales, n), Narrow: linalg.NewNarrow(n, s.Rank()),
	}
	ranks := nestedRanks(s.Rank())
	linalg.NewTeam(ctx, workers).Each(n, batchRows, func(lo, hi int) {
		f := folder{space: s}
		var postings []bag.Posting
		for row := lo; row < hi; row++ {
			postings = documents.Postings(postings[:0], row)
			v.Reach[row], v.Lengths[row] = f.fold(v.Directions.Row(row), postings)
			v.Scales[row] = nestedScales(v.Directions.Row(row), ranks)
			v.Narrow.SetRow(row, v.Directions.Row(row))
		}
	})
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	return v, nil
}

// Cosines sets dst to a folded document's cosines with the first len(dst) dimensions: a·V/‖a‖.
func (v *Vectors) Cosines(dst []float32, row int) {
	copy(dst, v.Directions.Row(row))
	scale(dst, float64(v.Reach[row]))
}

// EachCosines gives visit what [Vectors.Cosines] would for each document and that many dimensions,
// without keeping a vector or computing the other dimensions. The calls come one at a time, in no order.
func (s *Space) EachCosines(ctx context.Context, documents bag.Documents, dimensions int, visit func(row int, cosines []float32)) error {
	loadings := s.loadings().Columns(0, dimensions)
	batches := sync.Pool{New: func() any { return new(linalg.NewDense(batchRows, dimensions)) }}
	var visiting sync.Mutex
	linalg.NewTeam(ctx, 0).Each(documents.Len(), batchRows, func(lo, hi int) {
		f, batch := folder{space: s}, batches.Get().(*linalg.Dense)
		defer batches.Put(batch)
		var postings []bag.Posting
		for row := lo; row < hi; row++ {
			postings = documents.Postings(postings[:0], row)
			if length := f.weigh(postings); length > 0 {
				scale(f.values, 1/length)
			}
			linalg.Combine(batch.Row(row-lo), f.columns, f.values, loadings)
		}
		visiting.Lock()
		defer visiting.Unlock()
		for row := lo; row < hi; row++ {
			visit(row, batch.Row(row-lo))
		}
	})
	return ctx.Err()
}

// Fold returns the unit direction of a query or a document, or nil if it lies outside the space.
func (s *Space) Fold(postings []bag.Posting) []float32 {
	direction := make([]float32, s.Rank())
	f := folder{space: s}
	if reach, _ := f.fold(direction, postings); reach == 0 {
		return nil
	}
	return direction
}

// DocumentVector returns a folded document's coordinates: its row of U·Σ, if it was in the fit.
func (s *Space) DocumentVector(v *Vectors, row int) []float32 {
	length := float64(v.Reach[row])
	if !s.Normalize {
		length *= float64(v.Lengths[row])
	}
	vector := append([]float32(nil), v.Directions.Row(row)...)
	scale(vector, length)
	return vector
}

// folder keeps the buffers for weighing and folding in one document after another.
type folder struct {
	space   *Space
	columns []uint32
	values  []float32
}

// weigh leaves a document's entries in the buffers, not normalized, and returns their Euclidean length.
func (f *folder) weigh(postings []bag.Posting) (length float64) {
	f.columns, f.values, length = f.space.appendRow(f.columns[:0], f.values[:0], postings)
	return length
}

func (f *folder) fold(direction []float32, postings []bag.Posting) (reach, length float32) {
	whole := f.weigh(postings)
	linalg.Combine(direction, f.columns, f.values, f.space.loadings())
	projected := norm(direction)
	if projected <= minReach*whole {
		clear(direction)
		return 0, float32(whole)
	}
	scale(direction, 1/projected)
	return float32(projected / whole), float32(whole)
}

func norm(x []float32) float64 { return math.Sqrt(float64(linalg.Dot(x, x))) }

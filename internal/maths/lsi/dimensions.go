package lsi

import (
	"context"
	"math"
	"math/rand/v2"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// ExactLimit is the longest that a matrix's shorter side, documents or terms, may
// be for its whole spectrum to be computed. Beyond it the spectrum is estimated.
const ExactLimit = 3500

const (
	// exactNulls is how many null matrices, which hold the corpus's values in random cells, are
	// averaged for an exact spectrum. An estimate uses only one, since large null spectra hardly vary.
	exactNulls  = 3
	screePoints = 300
)

// Dimensions holds each rule's number of dimensions, and the curves behind them.
type Dimensions struct {
	Scheme       Scheme
	PL, AMDL, PA int
	// Estimated says that the spectrum was estimated rather than computed.
	Estimated bool
	// Documents and Terms are the matrix's shape.
	Documents, Terms int
	Part
	// Scree samples the spectrum: densely at its head, and at each rule's cut.
	Scree []ScreePoint
	// Reason says why there are no dimensions, if there are none.
	Reason string
}

// ScreePoint is the singular value of one dimension, counted from 1, beside the null matrix's.
type ScreePoint struct {
	Dimension   int
	Value, Null float64
}

// Measure applies the three rules to a corpus. It ignores the options' Rank and MaxRank.
func Measure(ctx context.Context, corpus bag.Documents, o Options) (*Dimensions, error) {
	space, entries, err := survey(ctx, corpus, o)
	if err != nil {
		return nil, err
	}
	size := Size{Documents: space.Documents, Terms: len(space.Global), Entries: entries}
	if err := o.allow("measuring the dimensions", size.measureBytes(o)); err != nil {
		return nil, err
	}
	a, err := space.matrix(linalg.NewTeam(ctx, o.Workers), corpus, entries)
	if err != nil {
		return nil, err
	}
	s, err := computeSpectra(ctx, a, o, true)
	if err != nil {
		return nil, err
	}
	d := &Dimensions{
		Scheme: o.Scheme, PL: s.cut(ProfileLikelihood), AMDL: s.cut(AMDL), PA: s.cut(ParallelAnalysis),
		Estimated: s.estimated, Documents: a.Rows, Terms: a.Cols, Part: space.Part, Reason: space.Reason(),
	}
	d.Scree = s.scree(d.PL, d.AMDL, d.PA)
	return d, nil
}

// Of returns one rule's answer.
func (d *Dimensions) Of(rule Rule) int {
	switch rule {
	case ProfileLikelihood:
		return d.PL
	case AMDL:
		return d.AMDL
	default:
		return d.PA
	}
}

// spectra holds the eigenvalues of a matrix, and the mean of those of its nulls.
type spectra struct {
	observed, null []float64
	longSide       int
	estimated      bool
}

func (o Options) isExact(rows, cols int) bool { return !o.Estimate && min(rows, cols) <= ExactLimit }

func computeSpectra(ctx context.Context, a *linalg.CSR, o Options, withNull bool) (spectra, error) {
	team := linalg.NewTeam(ctx, o.Workers)
	s := spectra{longSide: max(a.Rows, a.Cols), estimated: !o.isExact(a.Rows, a.Cols)}
	// Matrix 0 is a itself, and the rest are nulls.
	matrix := func(i int) *linalg.CSR {
		if i == 0 {
			return a
		}
		return a.Scattered(rand.New(rand.NewPCG(o.Seed, uint64(i))))
	}
	nulls := 0
	if withNull {
		nulls = exactNulls
		if s.estimated {
			nulls = 1
		}
	}
	results := make([][]float64, 1+nulls)
	if s.estimated {
		for i := range results {
			var err error
			if results[i], err = team.EstimateSpectrum(matrix(i), o.Seed); err != nil {
				return spectra{}, err
			}
		}
	} else {
		// An exact spectrum is mostly serial work, so the workers take a matrix each.
		// Spectrum fails only when the context ends, which is checked below.
		alone := linalg.NewTeam(ctx, 1)
		team.Each(len(results), 1, func(i, _ int) { results[i], _ = alone.Spectrum(matrix(i)) })
	}
	if err := ctx.Err(); err != nil {
		return spectra{}, err
	}
	s.observed, s.null = results[0], make([]float64, len(results[0]))
	for _, null := range results[1:] {
		for i, square := range null {
			s.null[i] += square / float64(nulls)
		}
	}
	return s, nil
}

func (s spectra) cut(rule Rule) int {
	switch rule {
	case ProfileLikelihood:
		return profileLikelihood(s.observed)
	case AMDL:
		return amdl(s.observed, s.longSide)
	default:
		return parallelAnalysis(s.observed, s.null)
	}
}

// scree picks the dimensions p·(i/points)², which suits both linear and logarithmic axes.
func (s spectra) scree(cuts ...int) []ScreePoint {
	p := len(s.observed)
	chosen := make([]bool, p+1)
	for i := 1; i <= screePoints; i++ {
		share := float64(i) / screePoints
		chosen[max(min(i, p), int(float64(p)*share*share))] = true
	}
	for _, cut := range cuts {
		chosen[cut] = true
	}
	var points []ScreePoint
	for k := 1; k <= p; k++ {
		if chosen[k] {
			points = append(points, ScreePoint{Dimension: k, Value: math.Sqrt(s.observed[k-1]), Null: math.Sqrt(s.null[k-1])})
		}
	}
	return points
}

package classify

import (
	"errors"
	"fmt"
	"math"
	"slices"
)

// Model is the result of [Fit]. It is plain data: store every field and it will
// classify, and warm-start a later fit, in any process. It never changes.
type Model struct {
	// TooLarge says that the fit was declined. Every other field is then empty,
	// but for the Constants of [CalibrateCounts].
	TooLarge bool

	// Sampled says that the examples were only some of the labelled documents. The caller of [Fit] sets it.
	Sampled bool

	// Labels holds the categories in ascending order, and Sizes their documents. After a sample, make those the corpus's.
	Labels []string
	Sizes  []uint32

	// Terms holds, for each row of weights, the id that its term had in the
	// examples. IDF holds the row's 1 + ln(N/N_i).
	Terms []uint32
	IDF   []float32

	// Keys identifies each example together with its labels.
	Keys []uint64

	// Plain answers for [SVM]. Weighted, which stretches the terms that mark each
	// category, answers for [Auto].
	Plain, Weighted Machine

	// Wording has learnt from the words of short texts: stop words, their order and their spelling.
	// Latent has learnt from unlabelled documents too. Each is fitted only if it has a share.
	Wording, Latent Aid

	Constants
}

func (m *Model) aids() [Aids]*Aid { return [Aids]*Aid{wordingAid: &m.Wording, latentAid: &m.Latent} }

// Caveat returns what the limits of a fit have cost one of the model's machines, if anything.
func (m *Model) Caveat(machine *Machine) Reason {
	switch {
	case m.TooLarge:
		return TooLarge
	case m.Sampled:
		return Sampled
	case machine.Pruned:
		return Pruned
	}
	return ""
}

// Machine is a one-against-rest linear SVM.
type Machine struct {
	// Bias has an entry for each label.
	Bias []float32
	// Weights is terms × labels.
	Weights Sparse
	// Duals is labels × keys. Only a warm start reads it, and it may be left empty.
	Duals Sparse
	// Pruned says that weights were dropped to stay within the limit.
	Pruned bool
}

// Constants holds what a fit chooses by cross-validation.
type Constants struct {
	// C is the SVMs' cost of a margin violation.
	C float64
	// Blend is the weight of born, scaled to a top score of 1, beside the margin.
	Blend float64
	// Shares holds how much of the margin each aid gives, as [mix] reads them. Offered says which could be tried.
	Shares  [Aids]float64
	Offered [Aids]bool
	// If MultiLabel is set, a further label is predicted when its score reaches
	// Threshold + ThresholdSlope × the top score.
	MultiLabel     bool
	Threshold      float64
	ThresholdSlope float64
	// Calibration holds the coefficients of the logistic model of confidence.
	Calibration [CalibrationSize]float64
	// HeldOut is how many held-out answers these were chosen on; 0 means defaults.
	HeldOut int
	// Changes is how many examples have come or gone since they were chosen.
	Changes int
}

// ErrDamagedModel marks a model that [Fit] cannot have made.
var ErrDamagedModel = errors.New("damaged category model")

// Validate checks a model that was loaded from storage. One that passes can
// cause no panic and no NaN.
func (m *Model) Validate() error {
	if err := m.check(); err != nil {
		return fmt.Errorf("%w: %w; fit it again", ErrDamagedModel, err)
	}
	return nil
}

func (m *Model) check() error {
	if len(m.Sizes) != len(m.Labels) {
		return fmt.Errorf("%d sizes for %d labels", len(m.Sizes), len(m.Labels))
	}
	for i := 1; i < len(m.Labels); i++ {
		if m.Labels[i-1] >= m.Labels[i] {
			return fmt.Errorf("label %q follows %q", m.Labels[i], m.Labels[i-1])
		}
	}
	if len(m.Terms) != len(m.IDF) {
		return fmt.Errorf("%d idf values for %d terms", len(m.IDF), len(m.Terms))
	}
	if !moderate(m.IDF...) || !moderate(m.Calibration[:]...) || !moderate(m.C, m.Blend, m.Threshold, m.ThresholdSlope) {
		return errors.New("an idf or a constant is out of range")
	}
	if len(m.Labels) > 0 && (m.C < minCost || m.Blend < 0 || m.HeldOut < 0) {
		return fmt.Errorf("the cost is %g, the blend %g and the held-out count %d", m.C, m.Blend, m.HeldOut)
	}
	if err := m.Plain.check(m); err != nil {
		return fmt.Errorf("plain machine: %w", err)
	}
	if err := m.Weighted.check(m); err != nil {
		return fmt.Errorf("weighted machine: %w", err)
	}
	for a, aid := range m.aids() {
		if !inUnitRange(m.Shares[a]) {
			return fmt.Errorf("aid %d has a share of %g", a, m.Shares[a])
		}
		if err := aid.check(len(m.Labels)); err != nil {
			return fmt.Errorf("aid %d: %w", a, err)
		}
	}
	return nil
}

func (m *Machine) check(model *Model) error {
	labels := len(model.Labels)
	if len(m.Bias) != labels || !moderate(m.Bias...) {
		return fmt.Errorf("need a finite bias for each of %d labels, have %d biases", labels, len(m.Bias))
	}
	if err := m.Weights.check(len(model.IDF), labels); err != nil {
		return fmt.Errorf("weights: %w", err)
	}
	if len(m.Duals.Starts) == 0 {
		return nil
	}
	if err := m.Duals.check(labels, len(model.Keys)); err != nil {
		return fmt.Errorf("duals: %w", err)
	}
	if slices.ContainsFunc(m.Duals.Values, func(dual float32) bool { return dual < 0 }) {
		return errors.New("a dual is negative")
	}
	return nil
}

func (s *Sparse) check(rows, columns int) error {
	switch {
	case s.rows() != rows:
		return fmt.Errorf("%d rows, want %d", s.rows(), rows)
	case len(s.Columns) != len(s.Values):
		return fmt.Errorf("%d columns for %d values", len(s.Columns), len(s.Values))
	case !slices.IsSorted(s.Starts) || rows > 0 && (s.Starts[0] != 0 || int(s.Starts[rows]) != len(s.Values)):
		return fmt.Errorf("the rows do not divide the %d values", len(s.Values))
	case !moderate(s.Values...):
		return errors.New("a value is out of range")
	}
	for i := range rows {
		row, _ := s.row(i)
		for k, column := range row {
			if int64(column) >= int64(columns) || k > 0 && column <= row[k-1] {
				return fmt.Errorf("row %d has column %d out of order, or beyond %d", i, column, columns)
			}
		}
	}
	return nil
}

// moderate reports whether the values are numbers too small for sums of their
// products to overflow.
func moderate[T float32 | float64](values ...T) bool {
	for _, v := range values {
		if math.IsNaN(float64(v)) || math.Abs(float64(v)) > 1e9 {
			return false
		}
	}
	return true
}

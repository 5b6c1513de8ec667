// Package aizawa computes Aizawa's feature quantities ("The feature quantity: an
// information theoretic perspective of tfidf-like measures", SIGIR 2000). Each is
// a probability times an amount of information. Logarithms are natural.
package aizawa

import (
	"math"
)

// CellInformation returns the logarithm of Eq. 19 for one cell of any table of
// co-occurrences, given the sums of its row and column and of the whole table:
//
//	ln(cell·total / (row·column))
//
// The cell's feature quantity is cell/total times this. It is 0 for an empty cell.
func CellInformation(cell, row, column, total uint64) float64 {
	if cell == 0 {
		return 0
	}
	return math.Log(float64(cell) * float64(total) / (float64(row) * float64(column)))
}

// KLI returns K_i of Eq. 12, how far a term's spread over the documents is from
// that of all terms, given S_i = Σ_j f_ij·ln(f_ij/f_dj):
//
//	S_i/f_wi + ln(F/f_wi)
//
// The paper's Eq. 18 is misprinted, and loses the F/f_wi.
func KLI(s float64, frequency, tokens uint64) float64 {
	// The two parts cancel for an evenly spread term. What rounding leaves
	// would otherwise order terms that are tied at zero.
	const roundingError = 1e-13
	information := s/float64(frequency) + math.Log(float64(tokens)/float64(frequency))
	if information < roundingError {
		return 0
	}
	return information
}

// IDF returns ln(N/N_i), for a term that holders of the units hold.
func IDF(holders uint32, units uint64) float64 {
	return math.Log(float64(units) / float64(holders))
}

// Probability says how a term's count becomes the probability that weights its information.
type Probability struct {
	// Discount is subtracted from each count, down to 0 (§3.1).
	Discount float64
	// TF is one of the constants below (§3.3).
	TF string
	// Draws is k of Eq. 20. It is positive, and may be infinite.
	Draws float64
}

// The ways to turn a count into a weight.
const (
	TFLinear = "linear"
	TFSqrt   = "sqrt"
	TFLog    = "log"
	TFFlat   = "flat"
)

// Linear is the plain count/F.
var Linear = Probability{TF: TFLinear, Draws: 1}

// Of returns a probability for each of the counts being ranked, in a table that sums to tokens.
func (p Probability) Of(counts []uint64, tokens uint64) []float64 {
	weights, total := make([]float64, len(counts)), 0.0
	for i, count := range counts {
		weights[i] = p.scale(max(float64(count)-p.Discount, 0))
		total += weights[i]
	}
	if p.TF == TFLinear {
		total = float64(tokens)
	}
	for i, weight := range weights {
		if total > 0 {
			weights[i] = atLeastOnce(weight/total, p.Draws)
		}
	}
	return weights
}

func (p Probability) scale(count float64) float64 {
	switch p.TF {
	case TFSqrt:
		return math.Sqrt(count)
	case TFLog:
		return math.Log1p(count)
	case TFFlat:
		return 1
	}
	return count
}

// atLeastOnce returns 1 − (1 − p)^draws, and 1 for infinite draws.
func atLeastOnce(p, draws float64) float64 {
	switch {
	case draws == 1:
		return p
	case math.IsInf(draws, 1):
		return 1
	}
	return -math.Expm1(draws * math.Log1p(-p))
}

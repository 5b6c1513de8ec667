package aizawa

import "math"

// Translation returns the feature quantity, in bits, of a term x of one language and a term y of another:
//
//	P(x,y) · log₂(P(x,y) / (P(x)·P(y)))
//
// Each P is a share of some pairs of documents: withX have x in their first, withY have y in their second, and both
// have both, which must be at least 1. It is highest for a given x if y is in just the same pairs.
func Translation(both, withX, withY uint32, pairs int) float64 {
	return float64(both) / float64(pairs) * CellInformation(uint64(both), uint64(withX), uint64(withY), uint64(pairs)) / math.Ln2
}

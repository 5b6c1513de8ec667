package lsi

import (
	"fmt"
	"math"
	"slices"
	"strconv"
)

// Rule names a way to read the number of dimensions from the spectrum.
type Rule string

// The rules.
const (
	ProfileLikelihood Rule = "pl"
	AMDL              Rule = "amdl"
	ParallelAnalysis  Rule = "pa"
	// Auto is the rule that served search best.
	Auto = ParallelAnalysis
)

var rules = []Rule{ProfileLikelihood, AMDL, ParallelAnalysis}

// Rank is a choice of rank: a rule, or else a fixed number.
type Rank struct {
	Rule  Rule
	Fixed int
}

// ParseRank reads "auto", "pl", "amdl", "pa" or a positive number.
func ParseRank(text string) (Rank, error) {
	if text == "auto" {
		return Rank{Rule: Auto}, nil
	}
	if slices.Contains(rules, Rule(text)) {
		return Rank{Rule: Rule(text)}, nil
	}
	if fixed, err := strconv.Atoi(text); err == nil && fixed > 0 {
		return Rank{Fixed: fixed}, nil
	}
	return Rank{}, fmt.Errorf("rank %.60q is not auto, pl, amdl, pa or a positive number", text)
}

// The rules take all p eigenvalues λ = σ², zeros included, in descending order.
// Under each, a matrix of rank 0 or 1 reports that rank.

func matrixRank(squares []float64) int {
	if zero := slices.Index(squares, 0); zero >= 0 {
		return zero
	}
	return len(squares)
}

// profileLikelihood splits the singular values into the two normal samples, of
// one pooled variance, that are likeliest (Zhu and Ghodsi, 2006). The least sum
// of squares within the groups is at the q that maximizes
//
//	(Σ_{i≤q} σ_i)²/q + (Σ_{i>q} σ_i)²/(p − q)
func profileLikelihood(squares []float64) int {
	rank := matrixRank(squares)
	if rank <= 1 {
		return rank
	}
	var total, head float64
	for _, square := range squares {
		total += math.Sqrt(square)
	}
	p, best, bestScore := len(squares), 1, 0.0
	for q := 1; q < p; q++ {
		head += math.Sqrt(squares[q-1])
		// The margin keeps rounding from choosing among splits that are equally likely.
		if score := head*head/float64(q) + (total-head)*(total-head)/float64(p-q); score > bestScore*(1+1e-13) {
			best, bestScore = q, score
		}
	}
	return best
}

// amdl returns the k ≥ 1 of least description length,
//
//	n(p − k)·ln(Q_k/A_k) + ½·k(2p − k)·ln n
//
// where A_k > 0 and Q_k are the arithmetic and quadratic means of λ_{k+1} … λ_p,
// and n is the matrix's longer side. This is Wax and Kailath's MDL with the ratio
// that the paper describes; the paper prints no formula.
func amdl(squares []float64, longSide int) int {
	rank := matrixRank(squares)
	n, p := float64(longSide), float64(len(squares))
	best, bestLength := rank, math.Inf(1)
	var sum, sumSquares float64
	for k := rank - 1; k >= 1; k-- {
		sum += squares[k]
		sumSquares += squares[k] * squares[k]
		tail := p - float64(k)
		length := n*tail*math.Log(math.Sqrt(sumSquares/tail)/(sum/tail)) + float64(k)*(p+tail)*math.Log(n)/2
		if length <= bestLength {
			best, bestLength = k, length
		}
	}
	return best
}

// parallelAnalysis returns the largest k such that λ_2 … λ_k all exceed the
// null's (Horn, 1965). λ_1 is not compared, as it is mostly the mean.
func parallelAnalysis(squares, null []float64) int {
	k := min(1, matrixRank(squares))
	for k > 0 && k < len(squares) && squares[k] > null[k] {
		k++
	}
	return k
}

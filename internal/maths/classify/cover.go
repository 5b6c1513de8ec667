package classify

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/svm"
)

// Cover returns the places of n texts that stand for them all, best first. Each is the one that most raises
//
//	Σ over all texts of the cosine with the nearest that is chosen
//
// on log tf-idf, and among equals the earliest. It takes memory in the square of the number of texts.
func Cover(texts [][]bag.Posting, n int, idf func(term uint32) float64) (chosen []int) {
	cosines := cosinesOf(texts, idf)
	nearest, gains := make([]float32, len(texts)), slices.Repeat([]float64{math.Inf(1)}, len(texts))
	for len(chosen) < min(n, len(texts)) {
		// A gain can only fall, so one that is still the largest when brought up to date needs no others to be.
		i := best(gains)
		gains[i] = 0
		for j, cosine := range cosines[i] {
			gains[i] += float64(max(cosine-nearest[j], 0))
		}
		if best(gains) != i {
			continue
		}
		for j, cosine := range cosines[i] {
			nearest[j] = max(nearest[j], cosine)
		}
		chosen, gains[i] = append(chosen, i), math.Inf(-1)
	}
	return chosen
}

func cosinesOf(texts [][]bag.Posting, idf func(term uint32) float64) [][]float32 {
	cosines, earlier := make([][]float32, len(texts)), map[uint32][]svm.Cell{} // by term: its texts so far, and its weight in each
	for i, text := range texts {
		var squares float64
		for _, p := range text {
			x := logCount(p.Count) * idf(p.Term)
			squares += x * x
		}
		cosines[i] = make([]float32, len(texts))
		for _, p := range text {
			x := float32(ratio(logCount(p.Count)*idf(p.Term), math.Sqrt(squares)))
			for _, other := range earlier[p.Term] {
				cosines[i][other.Feature] += x * other.Value
			}
			earlier[p.Term] = append(earlier[p.Term], svm.Cell{Feature: uint32(i), Value: x})
		}
		for j := range i {
			cosines[j][i] = cosines[i][j]
		}
		cosines[i][i] = 1
	}
	return cosines
}

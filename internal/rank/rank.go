// Package rank picks the best items of a list.
package rank

import (
	"cmp"
	"slices"
	"strings"
)

// Top returns the indexes of the n highest scores, or of all if n is 0. The
// highest comes first, and ties are in the byte order of their names.
func Top(scores []float64, n int, name func(index int) string) []int {
	order := func(a, b int) int {
		if scores[a] != scores[b] {
			return cmp.Compare(scores[b], scores[a])
		}
		return strings.Compare(name(a), name(b))
	}
	if n == 0 || n > len(scores) {
		n = len(scores)
	}
	// Candidates gather until there are twice too many, and are then cut back.
	// After a cut, one comparison with the nth best turns away nearly all the rest.
	best, worst := make([]int, 0, min(2*n, len(scores))), -1
	for index := range scores {
		if worst >= 0 && order(index, worst) >= 0 {
			continue
		}
		if best = append(best, index); len(best) == 2*n {
			slices.SortFunc(best, order)
			best, worst = best[:n], best[n-1]
		}
	}
	slices.SortFunc(best, order)
	return best[:n]
}

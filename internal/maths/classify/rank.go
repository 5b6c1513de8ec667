package classify

import (
	"cmp"
	"slices"
)

// best returns the first category with the top score.
func best(scores []float64) int {
	top := 0
	for c, s := range scores {
		if s > scores[top] {
			top = c
		}
	}
	return top
}

// rank returns the n best categories, or all if n is 0. Categories are in label
// order, so a tie goes to the lower index.
func rank(scores []float64, n int) []int {
	if n == 0 || n > len(scores) {
		n = len(scores)
	}
	const longList = 64
	if n > longList {
		order := make([]int, len(scores))
		for c := range order {
			order[c] = c
		}
		sortByScore(order, scores)
		return order[:n]
	}
	// Among thousands of categories, most fail the first comparison.
	order := make([]int, 0, n)
	for c, s := range scores {
		if len(order) < n {
			order = append(order, c)
		} else if s <= scores[order[n-1]] {
			continue
		}
		at := len(order) - 1
		for ; at > 0 && scores[order[at-1]] < s; at-- {
			order[at] = order[at-1]
		}
		order[at] = c
	}
	return order
}

func sortByScore(categories []int, scores []float64) {
	slices.SortFunc(categories, func(a, b int) int {
		return cmp.Or(cmp.Compare(scores[b], scores[a]), cmp.Compare(a, b))
	})
}

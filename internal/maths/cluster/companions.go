package cluster

import "github.com/fqstream/fqstream/internal/maths/linalg"

// Companions returns, for each column, how many others are in nearly the same rows: their Jaccard index
// is at least 0.7. A signature or a legal notice makes dozens of words companions, and a subject hardly any.
// Columns in fewer than 5 rows have none. Only the columns of a term's shortest row are tried, so a few may be missed.
func Companions(a *linalg.CSR) []int {
	const leastRows, alike = 5, 0.7
	columns, companions := a.Transpose(), make([]int, a.Cols)
	for column := range a.Cols {
		rows, _ := columns.Row(column)
		if len(rows) < leastRows {
			continue
		}
		var candidates []uint32
		for _, row := range rows[len(rows)/2-1 : len(rows)/2+2] {
			if terms, _ := a.Row(int(row)); candidates == nil || len(terms) < len(candidates) {
				candidates = terms
			}
		}
		for _, other := range candidates {
			if others, _ := columns.Row(int(other)); int(other) != column && overlap(rows, others, alike) {
				companions[column]++
			}
		}
	}
	return companions
}

// overlap reports whether two ascending sets have a Jaccard index of at least this.
func overlap(a, b []uint32, least float64) bool {
	// With d items in only one set, the index is (|a| + |b| − d) / (|a| + |b| + d).
	spare := int(float64(len(a)+len(b)) * (1 - least) / (1 + least))
	for len(a) > 0 && len(b) > 0 && max(len(a)-len(b), len(b)-len(a)) <= spare {
		switch {
		case a[0] == b[0]:
			a, b = a[1:], b[1:]
		case a[0] < b[0]:
			a, spare = a[1:], spare-1
		default:
			b, spare = b[1:], spare-1
		}
	}
	return max(len(a)-len(b), len(b)-len(a)) <= spare
}

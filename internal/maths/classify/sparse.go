package classify

import "slices"

// Sparse is a matrix in compressed rows. Row i has the entries from Starts[i] up
// to Starts[i+1], with ascending columns.
type Sparse struct {
	Starts  []uint32
	Columns []uint32
	Values  []float32
}

func (s *Sparse) rows() int { return max(len(s.Starts)-1, 0) }

func (s *Sparse) row(i int) (columns []uint32, values []float32) {
	from, to := s.Starts[i], s.Starts[i+1]
	return s.Columns[from:to], s.Values[from:to]
}

func (s *Sparse) at(i int, column uint32) float32 {
	columns, values := s.row(i)
	if k, ok := slices.BinarySearch(columns, column); ok {
		return values[k]
	}
	return 0
}

// vector holds the non-zero entries of a dense slice, with ascending indices.
type vector struct {
	indices []uint32
	values  []float32
	// cut says that entries above the floor were dropped to meet a limit.
	cut bool
}

// compress keeps the entries whose size is above floor, or the largest limit of them.
func compress(dense []float32, floor float32, limit int) vector {
	var v vector
	count := 0
	for _, x := range dense {
		if max(x, -x) > floor {
			count++
		}
	}
	if count > limit {
		sizes := make([]float32, 0, count)
		for _, x := range dense {
			if size := max(x, -x); size > floor {
				sizes = append(sizes, size)
			}
		}
		slices.Sort(sizes)
		floor, count, v.cut = sizes[count-limit-1], limit, true
	}
	v.indices, v.values = make([]uint32, 0, count), make([]float32, 0, count)
	for i, x := range dense {
		if max(x, -x) > floor {
			v.indices, v.values = append(v.indices, uint32(i)), append(v.values, x)
		}
	}
	return v
}

// fromRows returns the matrix that has these rows.
func fromRows(rows []vector) Sparse {
	starts := make([]uint32, len(rows)+1)
	for i, row := range rows {
		starts[i+1] = starts[i] + uint32(len(row.values))
	}
	s := newSparse(starts)
	for i, row := range rows {
		copy(s.Columns[starts[i]:], row.indices)
		copy(s.Values[starts[i]:], row.values)
	}
	return s
}

// fromColumns returns the matrix that has these columns.
func fromColumns(columns []vector, rows int) Sparse {
	starts := make([]uint32, rows+1)
	for _, column := range columns {
		for _, i := range column.indices {
			starts[i+1]++
		}
	}
	for i := range rows {
		starts[i+1] += starts[i]
	}
	s, next := newSparse(starts), slices.Clone(starts)
	for j, column := range columns {
		for k, i := range column.indices {
			s.Columns[next[i]], s.Values[next[i]] = uint32(j), column.values[k]
			next[i]++
		}
	}
	return s
}

func newSparse(starts []uint32) Sparse {
	entries := starts[len(starts)-1]
	return Sparse{Starts: starts, Columns: make([]uint32, entries), Values: make([]float32, entries)}
}

package linalg

import "math"

// TileRows is how many rows of a [Narrow] matrix are multiplied at once.
const TileRows = 64

// Narrow is a matrix rounded to a byte a value, for scans that would otherwise wait for memory.
type Narrow struct {
	Cols int
	// Data holds one tile of rows after another, and each tile column by column.
	Data []int8
	// Steps holds the unit of each row's values. Rounding has moved each value by at most half of it.
	Steps []float32
}

// NewNarrow returns a matrix of zeros.
func NewNarrow(rows, cols int) Narrow {
	tiles := (rows + TileRows - 1) / TileRows
	return Narrow{Cols: cols, Data: make([]int8, tiles*TileRows*cols), Steps: make([]float32, rows)}
}

// SetRow rounds values into a row that is still zeros.
func (n Narrow) SetRow(row int, values []float32) {
	var largest float32
	for _, v := range values {
		largest = max(largest, v, -v)
	}
	if largest == 0 {
		return
	}
	n.Steps[row] = largest / math.MaxInt8
	cells, perUnit := n.Data[row/TileRows*TileRows*n.Cols+row%TileRows:], math.MaxInt8/largest
	for j, v := range values {
		cells[j*TileRows] = int8(math.RoundToEven(float64(v * perUnit)))
	}
}

// AddProducts adds to each sum the product of one of a tile's rows, in its own steps, with weights for the columns that begin at first.
func (n Narrow) AddProducts(sums *[TileRows]float32, tile int, weights []float32, first int) {
	addNarrow(sums, weights, n.Data[(tile*n.Cols+first)*TileRows:][:len(weights)*TileRows])
}

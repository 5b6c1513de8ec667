package linalg

// This file holds the plain twins of the assembly kernels.

// gatherGo is one row of a sparse × block product:
//
//	dst[j] = Σ_k value[k] · x[index[k]·stride + j]
func gatherGo(dst []float32, index []uint32, value, x []float32, stride int) {
	clear(dst)
	for k, row := range index {
		weight := value[k]
		for j, v := range x[int(row)*stride:][:len(dst)] {
			dst[j] += weight * v
		}
	}
}

// scatterGo is one row's part of a transposed sparse × block product:
//
//	dst[index[k]][j] += value[k] · x[j]
func scatterGo(dst Dense, index []uint32, value, x []float32) {
	for k, row := range index {
		sums := dst.Row(int(row))
		for j, v := range x[:len(sums)] {
			sums[j] += value[k] * v
		}
	}
}

// strided is a matrix whose cell (i, k) is data[i·row + k·step], so that one
// kernel serves for a matrix and for its transpose.
type strided struct {
	data      []float32
	row, step int
}

// mulAddGo adds a product to c:
//
//	c[i][j] += Σ_k a[i][k] · b[k][j]
func mulAddGo(c Dense, a strided, b Dense) {
	for i := range c.Rows {
		sums := c.Row(i)
		for k := range b.Rows {
			factor := a.data[i*a.row+k*a.step]
			for j, v := range b.Row(k)[:len(sums)] {
				sums[j] += factor * v
			}
		}
	}
}

// reflectRowGo finishes one Householder step on a row of a symmetric matrix and
// begins the next, so that the matrix is read once a step:
//
//	row -= vr·w + wr·v;  p += ur·row;  return row·u
func reflectRowGo(row, v, w, u, p []float64, vr, wr, ur float64) float64 {
	v, w, u, p = v[:len(row)], w[:len(row)], u[:len(row)], p[:len(row)]
	var dot float64
	for j, x := range row {
		x -= vr*w[j] + wr*v[j]
		row[j] = x
		p[j] += ur * x
		dot += x * u[j]
	}
	return dot
}

// rotateGo applies a plane rotation: x, y = c·x + s·y, c·y − s·x.
func rotateGo(x, y []float64, c, s float64) {
	y = y[:len(x)]
	for j := range x {
		x[j], y[j] = c*x[j]+s*y[j], c*y[j]-s*x[j]
	}
}

func dotGo(x, y []float32) (sum float32) {
	for j, v := range y[:len(x)] {
		sum += x[j] * v
	}
	return sum
}

// addNarrowGo adds a product with some columns of a [Narrow] matrix's tile:
//
//	sums[i] += Σ_k weights[k] · tile[k·TileRows + i]
func addNarrowGo(sums *[TileRows]float32, weights []float32, tile []int8) {
	for k, weight := range weights {
		for i, v := range tile[k*TileRows:][:TileRows] {
			sums[i] += weight * float32(v)
		}
	}
}

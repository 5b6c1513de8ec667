//go:build (amd64 || arm64) && !purego

package linalg

import (
	"runtime"

	"golang.org/x/sys/cpu"
)

// Every 64-bit Arm processor has NEON.
var hasVectors = runtime.GOARCH == "arm64" || cpu.X86.HasAVX2 && cpu.X86.HasFMA

func gather(dst []float32, index []uint32, value, x []float32, stride int) {
	n := len(index)
	if !hasVectors || n == 0 || len(dst) < 8 {
		gatherGo(dst, index, value, x, stride)
		return
	}
	value = value[:n]
	for j := 0; j < len(dst); {
		switch left := len(dst) - j; {
		case left >= 64:
			gather64(&dst[j], &index[0], &value[0], n, &x[j], stride)
			j += 64
		case left >= 32:
			gather32(&dst[j], &index[0], &value[0], n, &x[j], stride)
			j += 32
		case left >= 16:
			gather16(&dst[j], &index[0], &value[0], n, &x[j], stride)
			j += 16
		default:
			// The kernel overwrites, so an odd end can overlap columns already done.
			j = min(j, len(dst)-8)
			gather8(&dst[j], &index[0], &value[0], n, &x[j], stride)
			j += 8
		}
	}
}

func scatter(dst Dense, index []uint32, value, x []float32) {
	j := 0
	for ; hasVectors && len(index) > 0 && j+32 <= dst.Cols; j += 32 {
		scatter32(&dst.Data[j], dst.Stride, &index[0], &value[0], len(index), &x[j])
	}
	for ; hasVectors && len(index) > 0 && j+8 <= dst.Cols; j += 8 {
		scatter8(&dst.Data[j], dst.Stride, &index[0], &value[0], len(index), &x[j])
	}
	if j < dst.Cols {
		scatterGo(dst.Columns(j, dst.Cols), index, value, x[j:])
	}
}

func mulAdd(c Dense, a strided, b Dense) {
	rows, cols := c.Rows&^3, c.Cols&^7
	if !hasVectors || rows == 0 || cols == 0 || b.Rows == 0 {
		mulAddGo(c, a, b)
		return
	}
	for j := 0; j < cols; j += 16 {
		for i := 0; i < rows; i += 4 {
			corner, factors := &c.Data[i*c.Stride+j], &a.data[i*a.row]
			if cols-j >= 16 {
				tile16(corner, c.Stride, factors, a.row, a.step, &b.Data[j], b.Stride, b.Rows)
			} else {
				tile8(corner, c.Stride, factors, a.row, a.step, &b.Data[j], b.Stride, b.Rows)
			}
		}
	}
	if cols < c.Cols {
		mulAddGo(c.RowRange(0, rows).Columns(cols, c.Cols), a, b.Columns(cols, c.Cols))
	}
	if rows < c.Rows {
		mulAddGo(c.RowRange(rows, c.Rows), strided{a.data[rows*a.row:], a.row, a.step}, b)
	}
}

func reflectRow(row, v, w, u, p []float64, vr, wr, ur float64) float64 {
	n := len(row) &^ 3
	if !hasVectors || n == 0 {
		return reflectRowGo(row, v, w, u, p, vr, wr, ur)
	}
	return reflectRowGo(row[n:], v[n:], w[n:], u[n:], p[n:], vr, wr, ur) +
		reflectRow4(&row[0], &v[0], &w[0], &u[0], &p[0], n, vr, wr, ur)
}

func rotate(x, y []float64, c, s float64) {
	n := len(x) &^ 3
	if !hasVectors || n == 0 {
		rotateGo(x, y, c, s)
		return
	}
	rotateGo(x[n:], y[n:], c, s)
	rotate4(&x[0], &y[0], n, c, s)
}

func dot(x, y []float32) float32 {
	n := len(x) &^ 7
	if !hasVectors || n == 0 {
		return dotGo(x, y)
	}
	return dotGo(x[n:], y[n:]) + dot8(&x[0], &y[0], n)
}

func addNarrow(sums *[TileRows]float32, weights []float32, tile []int8) {
	if !hasVectors || len(weights) == 0 {
		addNarrowGo(sums, weights, tile)
		return
	}
	addNarrow64(&sums[0], &weights[0], len(weights), &tile[0])
}

//go:build !(amd64 || arm64) || purego

package linalg

func gather(dst []float32, index []uint32, value, x []float32, stride int) {
	gatherGo(dst, index, value, x, stride)
}

func scatter(dst Dense, index []uint32, value, x []float32) { scatterGo(dst, index, value, x) }

func mulAdd(c Dense, a strided, b Dense) { mulAddGo(c, a, b) }

func reflectRow(row, v, w, u, p []float64, vr, wr, ur float64) float64 {
	return reflectRowGo(row, v, w, u, p, vr, wr, ur)
}

func rotate(x, y []float64, c, s float64) { rotateGo(x, y, c, s) }

func dot(x, y []float32) float32 { return dotGo(x, y) }

func addNarrow(sums *[TileRows]float32, weights []float32, tile []int8) {
	addNarrowGo(sums, weights, tile)
}

//go:build (amd64 || arm64) && !purego

package linalg

// Each of these does the work of its plain twin for the number of columns in its name, or for
// a multiple of that many values. Every n and depth is positive, and a tile has four rows.

//go:noescape
func gather64(dst *float32, index *uint32, value *float32, n int, x *float32, stride int)

//go:noescape
func gather32(dst *float32, index *uint32, value *float32, n int, x *float32, stride int)

//go:noescape
func gather16(dst *float32, index *uint32, value *float32, n int, x *float32, stride int)

//go:noescape
func gather8(dst *float32, index *uint32, value *float32, n int, x *float32, stride int)

//go:noescape
func scatter32(dst *float32, stride int, index *uint32, value *float32, n int, x *float32)

//go:noescape
func scatter8(dst *float32, stride int, index *uint32, value *float32, n int, x *float32)

//go:noescape
func tile16(c *float32, cStride int, a *float32, aRow, aStep int, b *float32, bStride, depth int)

//go:noescape
func tile8(c *float32, cStride int, a *float32, aRow, aStep int, b *float32, bStride, depth int)

//go:noescape
func reflectRow4(row, v, w, u, p *float64, n int, vr, wr, ur float64) float64

//go:noescape
func rotate4(x, y *float64, n int, c, s float64)

//go:noescape
func dot8(x, y *float32, n int) float32

//go:noescape
func addNarrow64(sums, weights *float32, n int, tile *int8)

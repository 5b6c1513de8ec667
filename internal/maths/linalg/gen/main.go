// Command gen writes linalg's AVX2 and FMA kernels. It is a module of its own
// so that avo is no dependency of the product. Run "go generate" in linalg.
package main

import (
	"fmt"

	"github.com/mmcloughlin/avo/build"
	"github.com/mmcloughlin/avo/operand"
	"github.com/mmcloughlin/avo/reg"
)

const (
	vectorBytes = 32
	lanes32     = 8 // float32 values in a vector
	lanes64     = 4
	tileRows    = 4
)

func main() {
	build.ConstraintExpr("amd64,!purego")
	for _, width := range []int{64, 32, 16, 8} {
		gather(width)
	}
	for _, width := range []int{32, 8} {
		scatter(width)
	}
	for _, width := range []int{16, 8} {
		tile(width)
	}
	reflectRow()
	rotate()
	dot()
	addNarrow()
	build.Generate()
}

func declare(name, signature string) { build.TEXT(name, build.NOSPLIT, signature) }

func integer(name string) reg.Register { return build.Load(build.Param(name), build.GP64()) }

// stride loads a distance in float32 values, as bytes.
func stride(name string) reg.Register {
	r := integer(name)
	build.SHLQ(operand.U8(2), r)
	return r
}

func broadcast64(name string) reg.VecVirtual {
	v := build.YMM()
	build.VBROADCASTSD(build.Load(build.Param(name), build.XMM()), v)
	return v
}

func vectorAt(base reg.Register, i int) operand.Mem {
	return operand.Mem{Base: base, Disp: i * vectorBytes}
}

func zeros(n int) []reg.VecVirtual {
	vectors := make([]reg.VecVirtual, n)
	for i := range vectors {
		vectors[i] = build.YMM()
		build.VXORPS(vectors[i], vectors[i], vectors[i])
	}
	return vectors
}

// loop emits: for i := 0; i < n; i += step { body(i) }, for n > 0.
func loop(n reg.Register, step uint8, body func(i reg.Register)) {
	i := build.GP64()
	build.XORQ(i, i)
	build.Label("loop")
	body(i)
	build.ADDQ(operand.U8(step), i)
	build.CMPQ(i, n)
	build.JL(operand.LabelRef("loop"))
}

func finish() {
	build.VZEROUPPER()
	build.RET()
}

func gather(width int) {
	declare(fmt.Sprintf("gather%d", width),
		"func(dst *float32, index *uint32, value *float32, n int, x *float32, stride int)")
	index, value, x, rowBytes := integer("index"), integer("value"), integer("x"), stride("stride")
	sums := zeros(width / lanes32)
	loop(integer("n"), 1, func(i reg.Register) {
		row, weight := build.GP64(), build.YMM()
		build.MOVL(operand.Mem{Base: index, Index: i, Scale: 4}, row.As32())
		build.IMULQ(rowBytes, row)
		build.ADDQ(x, row)
		build.VBROADCASTSS(operand.Mem{Base: value, Index: i, Scale: 4}, weight)
		for j, sum := range sums {
			build.VFMADD231PS(vectorAt(row, j), weight, sum)
		}
	})
	dst := integer("dst")
	for j, sum := range sums {
		build.VMOVUPS(sum, vectorAt(dst, j))
	}
	finish()
}

func scatter(width int) {
	declare(fmt.Sprintf("scatter%d", width),
		"func(dst *float32, stride int, index *uint32, value *float32, n int, x *float32)")
	dst, rowBytes, index, value, from := integer("dst"), stride("stride"), integer("index"), integer("value"), integer("x")
	x := make([]reg.VecVirtual, width/lanes32)
	for j := range x {
		x[j] = build.YMM()
		build.VMOVUPS(vectorAt(from, j), x[j])
	}
	loop(integer("n"), 1, func(i reg.Register) {
		row, weight := build.GP64(), build.YMM()
		build.MOVL(operand.Mem{Base: index, Index: i, Scale: 4}, row.As32())
		build.IMULQ(rowBytes, row)
		build.ADDQ(dst, row)
		build.VBROADCASTSS(operand.Mem{Base: value, Index: i, Scale: 4}, weight)
		for j := range x {
			sum := build.YMM()
			build.VMOVUPS(vectorAt(row, j), sum)
			build.VFMADD231PS(x[j], weight, sum)
			build.VMOVUPS(sum, vectorAt(row, j))
		}
	})
	finish()
}

func tile(width int) {
	declare(fmt.Sprintf("tile%d", width),
		"func(c *float32, cStride int, a *float32, aRow, aStep int, b *float32, bStride, depth int)")
	a, aRow, aStep := integer("a"), stride("aRow"), stride("aStep")
	b, bStride := integer("b"), stride("bStride")
	threeRows := build.GP64()
	build.LEAQ(operand.Mem{Base: aRow, Index: aRow, Scale: 2}, threeRows)
	factors := [tileRows]operand.Mem{
		{Base: a},
		{Base: a, Index: aRow, Scale: 1},
		{Base: a, Index: aRow, Scale: 2},
		{Base: a, Index: threeRows, Scale: 1},
	}
	across := width / lanes32
	sums := zeros(tileRows * across)
	loop(integer("depth"), 1, func(reg.Register) {
		row := make([]reg.VecVirtual, across)
		for j := range row {
			row[j] = build.YMM()
			build.VMOVUPS(vectorAt(b, j), row[j])
		}
		for i, address := range factors {
			factor := build.YMM()
			build.VBROADCASTSS(address, factor)
			for j := range row {
				build.VFMADD231PS(row[j], factor, sums[i*across+j])
			}
		}
		build.ADDQ(aStep, a)
		build.ADDQ(bStride, b)
	})
	c, cStride := integer("c"), stride("cStride")
	for i := range tileRows {
		for j, sum := range sums[i*across : (i+1)*across] {
			build.VADDPS(vectorAt(c, j), sum, sum)
			build.VMOVUPS(sum, vectorAt(c, j))
		}
		build.ADDQ(cStride, c)
	}
	finish()
}

func reflectRow() {
	declare("reflectRow4", "func(row, v, w, u, p *float64, n int, vr, wr, ur float64) float64")
	row, v, w, u, p := integer("row"), integer("v"), integer("w"), integer("u"), integer("p")
	vr, wr, ur := broadcast64("vr"), broadcast64("wr"), broadcast64("ur")
	dot := zeros(1)[0]
	loop(integer("n"), lanes64, func(i reg.Register) {
		at := func(base reg.Register) operand.Mem { return operand.Mem{Base: base, Index: i, Scale: 8} }
		x, sum, product := build.YMM(), build.YMM(), build.YMM()
		build.VMOVUPD(at(row), x)
		build.VFNMADD231PD(at(w), vr, x)
		build.VFNMADD231PD(at(v), wr, x)
		build.VMOVUPD(x, at(row))
		// An addition has a shorter latency than an FMA, and this chain sets the pace.
		build.VMULPD(at(u), x, product)
		build.VADDPD(product, dot, dot)
		build.VMOVUPD(at(p), sum)
		build.VFMADD231PD(x, ur, sum)
		build.VMOVUPD(sum, at(p))
	})
	total := build.XMM()
	build.VEXTRACTF128(operand.U8(1), dot, total)
	build.VADDPD(dot.AsX(), total, total)
	build.VHADDPD(total, total, total)
	build.VZEROUPPER()
	build.Store(total, build.ReturnIndex(0))
	build.RET()
}

func rotate() {
	declare("rotate4", "func(x, y *float64, n int, c, s float64)")
	x, y, c, s := integer("x"), integer("y"), broadcast64("c"), broadcast64("s")
	loop(integer("n"), lanes64, func(i reg.Register) {
		atX, atY := operand.Mem{Base: x, Index: i, Scale: 8}, operand.Mem{Base: y, Index: i, Scale: 8}
		oldX, oldY, newX, newY := build.YMM(), build.YMM(), build.YMM(), build.YMM()
		build.VMOVUPD(atX, oldX)
		build.VMOVUPD(atY, oldY)
		build.VMULPD(oldX, c, newX)
		build.VMULPD(oldY, c, newY)
		build.VFMADD231PD(oldY, s, newX)
		build.VFNMADD231PD(oldX, s, newY)
		build.VMOVUPD(newX, atX)
		build.VMOVUPD(newY, atY)
	})
	finish()
}

func dot() {
	declare("dot8", "func(x, y *float32, n int) float32")
	x, y, sum := integer("x"), integer("y"), zeros(1)[0]
	loop(integer("n"), lanes32, func(i reg.Register) {
		product := build.YMM()
		build.VMOVUPS(operand.Mem{Base: x, Index: i, Scale: 4}, product)
		build.VMULPS(operand.Mem{Base: y, Index: i, Scale: 4}, product, product)
		build.VADDPS(product, sum, sum)
	})
	total := build.XMM()
	build.VEXTRACTF128(operand.U8(1), sum, total)
	build.VADDPS(sum.AsX(), total, total)
	build.VHADDPS(total, total, total)
	build.VHADDPS(total, total, total)
	build.VZEROUPPER()
	build.Store(total, build.ReturnIndex(0))
	build.RET()
}

func addNarrow() {
	const rows = 64
	declare("addNarrow64", "func(sums, weights *float32, n int, tile *int8)")
	weights, tile := integer("weights"), integer("tile")
	sums := zeros(rows / lanes32)
	loop(integer("n"), 1, func(k reg.Register) {
		weight := build.YMM()
		build.VBROADCASTSS(operand.Mem{Base: weights, Index: k, Scale: 4}, weight)
		for j, sum := range sums {
			values := build.YMM()
			build.VPMOVSXBD(operand.Mem{Base: tile, Disp: j * lanes32}, values)
			build.VCVTDQ2PS(values, values)
			build.VFMADD231PS(values, weight, sum)
		}
		build.ADDQ(operand.U8(rows), tile)
	})
	dst := integer("sums")
	for j, sum := range sums {
		build.VADDPS(vectorAt(dst, j), sum, sum)
		build.VMOVUPS(sum, vectorAt(dst, j))
	}
	finish()
}

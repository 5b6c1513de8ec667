package linalg

import (
	"context"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

var oddSizes = []int{0, 1, 3, 4, 7, 8, 9, 16, 23, 33, 71, 130}

func testTeam() Team { return NewTeam(context.Background(), 3) }

func seeded(seed uint64) *rand.Rand { return rand.New(rand.NewPCG(seed, 0)) }

func randomDense(rng *rand.Rand, rows, cols int) Dense {
	d := NewDense(rows, cols)
	d.addNoise(rng, 1)
	return d
}

// guarded returns two equal views, each inside a larger matrix, so that a write out of bounds shows.
func guarded(rng *rand.Rand, rows, cols int) (a, b Dense) {
	a = randomDense(rng, rows+2, cols+5)
	b = a
	b.Data = slices.Clone(a.Data)
	return a.RowRange(1, rows+1).Columns(2, cols+2), b.RowRange(1, rows+1).Columns(2, cols+2)
}

func randomEntries(rng *rand.Rand, n, limit int) ([]uint32, []float32) {
	index := make([]uint32, n)
	for k := range index {
		index[k] = rng.Uint32N(uint32(limit))
	}
	return index, randomDense(rng, 1, n).Data
}

func expectClose(t *testing.T, what string, got, want []float32) {
	t.Helper()
	for i := range want {
		if near := math.Abs(float64(got[i]-want[i])) <= 1e-4; !near {
			t.Fatalf("%s: value %d is %g, want %g", what, i, got[i], want[i])
		}
	}
}

func toGonum(d Dense) *mat.Dense {
	m := mat.NewDense(d.Rows, d.Cols, nil)
	m.Apply(func(i, j int, _ float64) float64 { return float64(d.Row(i)[j]) }, m)
	return m
}

func expectProduct(t *testing.T, what string, got Dense, a, b mat.Matrix) {
	t.Helper()
	var want mat.Dense
	want.Mul(a, b)
	if !mat.EqualApprox(toGonum(got), &want, 1e-3) {
		t.Errorf("%s differs from gonum's product", what)
	}
}

func TestSparseKernelsMatchTheirTwins(t *testing.T) {
	rng := seeded(1)
	for _, width := range oddSizes {
		for _, n := range oddSizes {
			index, value := randomEntries(rng, n, 19)
			x, twin := guarded(rng, 19, width)
			got, want := guarded(rng, 1, width)
			gather(got.Row(0), index, value, x.Data, x.Stride)
			gatherGo(want.Row(0), index, value, x.Data, x.Stride)
			expectClose(t, "gather", got.Data, want.Data)

			row := randomDense(rng, 1, width).Data
			scatter(x, index, value, row)
			scatterGo(twin, index, value, row)
			expectClose(t, "scatter", x.Data, twin.Data)
		}
	}
}

func TestMulAddMatchesItsTwin(t *testing.T) {
	rng := seeded(2)
	for _, rows := range oddSizes {
		for _, cols := range oddSizes {
			for _, depth := range []int{1, 2, 37} {
				a := randomDense(rng, rows, depth).Data
				b, _ := guarded(rng, depth, cols)
				for _, layout := range []strided{{a, depth, 1}, {a, 1, rows}} {
					got, want := guarded(rng, rows, cols)
					mulAdd(got, layout, b)
					mulAddGo(want, layout, b)
					expectClose(t, "mulAdd", got.Data, want.Data)
				}
			}
		}
	}
}

func TestEigenKernelsMatchTheirTwins(t *testing.T) {
	rng := seeded(3)
	for _, n := range oddSizes {
		vector := func() []float64 { return toGonum(randomDense(rng, 1, n+4)).RawRowView(0) }
		row, p, v, w, u := vector(), vector(), vector(), vector(), vector()
		twinRow, twinP := slices.Clone(row), slices.Clone(p)
		got := reflectRow(row[:n], v, w, u, p, 0.3, -0.7, 1.1)
		want := reflectRowGo(twinRow[:n], v, w, u, twinP, 0.3, -0.7, 1.1)
		rotate(row[:n], p, 0.6, 0.8)
		rotateGo(twinRow[:n], twinP, 0.6, 0.8)
		if math.Abs(got-want) > 1e-12 || !floats.EqualApprox(row, twinRow, 1e-12) || !floats.EqualApprox(p, twinP, 1e-12) {
			t.Errorf("length %d: the kernels differ from their twins", n)
		}
	}
}

func TestDotMatchesItsTwin(t *testing.T) {
	for _, n := range oddSizes {
		x, y := randomDense(seeded(10), 1, n).Data, randomDense(seeded(11), 1, n+3).Data
		expectClose(t, "Dot", []float32{Dot(x, y[:n])}, []float32{dotGo(x, y)})
	}
}

func TestNarrowProductsAreWithinHalfAStep(t *testing.T) {
	rng := seeded(12)
	for _, cols := range oddSizes {
		wide, weights := randomDense(rng, TileRows+7, cols), randomDense(rng, 1, cols).Data
		clear(wide.Row(3))
		narrow, slack := NewNarrow(wide.Rows, cols), 1e-4
		for _, weight := range weights {
			slack += math.Abs(float64(weight)) / 2
		}
		for row := range wide.Rows {
			narrow.SetRow(row, wide.Row(row))
		}
		for row := range wide.Rows {
			var sums [TileRows]float32
			narrow.AddProducts(&sums, row/TileRows, weights[:cols/3], 0)
			narrow.AddProducts(&sums, row/TileRows, weights[cols/3:], cols/3)
			got, want := sums[row%TileRows]*narrow.Steps[row], dotGo(weights, wide.Row(row))
			if near := math.Abs(float64(got-want)) <= slack*float64(narrow.Steps[row]); !near || narrow.Steps[row] > 0.05 {
				t.Fatalf("%d columns, row %d: got %g in steps of %g, want %g", cols, row, got, narrow.Steps[row], want)
			}
		}
	}
}

func TestTallProducts(t *testing.T) {
	rng, team := seeded(4), testTeam()
	a, b, small := randomDense(rng, 2501, 37), randomDense(rng, 2501, 21), randomDense(rng, 37, 21)
	blocks := []Dense{a.Columns(0, 10), a.Columns(10, 37)}
	expectProduct(t, "Inner", team.Inner(blocks, b), toGonum(a).T(), toGonum(b))
	expectProduct(t, "symmetricInner", team.symmetricInner(a, a), toGonum(a).T(), toGonum(a))
	clear(b.Data)
	team.MulAdd(b, blocks, small)
	expectProduct(t, "MulAdd", b, toGonum(a), toGonum(small))
	before, square := toGonum(a), randomDense(rng, 37, 37)
	team.mulInPlace(a, square)
	expectProduct(t, "mulInPlace", a, before, toGonum(square))
}

func TestSparseProducts(t *testing.T) {
	rng, team := seeded(5), testTeam()
	a := textLike(rng, 3000, 301, 40)
	dense, x := csrToGonum(a), randomDense(rng, 301, 11)
	got := randomDense(rng, 3000, 11)
	team.MulSparse(got, a, x)
	expectProduct(t, "MulSparse", got, dense, toGonum(x))
	if !mat.Equal(csrToGonum(a.Transpose()), dense.T()) {
		t.Error("Transpose differs from gonum's")
	}

	var want mat.Dense
	want.Product(dense.T(), dense, toGonum(x.Columns(0, 1)))
	want.Scale(1/mat.Norm(&want, 2), &want)
	if !mat.EqualApprox(toGonum(team.GramDirections(a, x).Columns(0, 1)), &want, 1e-4) {
		t.Error("GramDirections differs from AᵀA·x at unit length")
	}
}

// The widths lie on both sides of the one at which the product changes its method.
func TestGramProducts(t *testing.T) {
	rng := seeded(8)
	tall := textLike(rng, 1500, 61, 4)
	var want mat.Dense
	want.Mul(csrToGonum(tall).T(), csrToGonum(tall))
	for _, a := range []*CSR{tall, tall.Transpose()} {
		g := newGram(a)
		for _, width := range []int{45, 3, sweepPanels * panelWidth, sweepPanels*panelWidth + 43} {
			x, got, alone := randomDense(rng, 61, width), randomDense(rng, 61, width), NewDense(61, width)
			g.apply(testTeam(), got, x)
			expectProduct(t, "the Gram operator", got, &want, toGonum(x))
			if g.apply(NewTeam(t.Context(), 1), alone, x); !slices.Equal(alone.Data, got.Data) {
				t.Errorf("width %d: one worker and three gave different bits", width)
			}
		}
	}
}

func TestReuseGivesZeros(t *testing.T) {
	for _, cols := range []int{2, 5, 6} {
		if got := randomDense(seeded(9), 4, 5).Reuse(4, cols); !reflect.DeepEqual(got, NewDense(4, cols)) {
			t.Errorf("got %v", got)
		}
	}
}

func TestScatteredKeepsValuesInDistinctCells(t *testing.T) {
	for _, perRow := range []int{3, 500} {
		a := textLike(seeded(6), 40, 12, perRow)
		s := a.Scattered(seeded(7))
		var cells []float32
		for _, v := range csrToGonum(s).RawMatrix().Data {
			if v != 0 {
				cells = append(cells, float32(v))
			}
		}
		slices.Sort(cells)
		if !slices.Equal(cells, slices.Sorted(slices.Values(a.Value))) {
			t.Errorf("%d draws a row: the values changed", perRow)
		}
	}
}

func BenchmarkMulSparse(b *testing.B) {
	rng, team := seeded(1), NewTeam(b.Context(), 1)
	a := textLike(rng, 20_000, 30_000, 100)
	x, dst := randomDense(rng, a.Cols, blockWidth), NewDense(a.Rows, blockWidth)
	for b.Loop() {
		team.MulSparse(dst, a, x)
	}
	reportFlops(b, 2*len(a.Value)*blockWidth)
}

func BenchmarkProject(b *testing.B) {
	rng, team := seeded(1), NewTeam(b.Context(), 1)
	const rows, blocks = 30_000, 12
	basis := make([]Dense, blocks)
	for i := range basis {
		basis[i] = NewDense(rows, blockWidth)
		basis[i].addNoise(rng, 1e-3)
	}
	w := randomDense(rng, rows, blockWidth)
	for b.Loop() {
		team.project(w, basis)
	}
	reportFlops(b, 4*rows*blocks*blockWidth*blockWidth)
}

func reportFlops(b *testing.B, each int) {
	b.ReportMetric(float64(each)*float64(b.N)/b.Elapsed().Seconds()/1e9, "GFLOP/s")
}

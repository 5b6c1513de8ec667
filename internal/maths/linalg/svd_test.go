package linalg

import (
	"context"
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"
)

func (a *CSR) addRow(index []uint32, value []float32) {
	if a.Start == nil {
		a.Start = []int{0}
	}
	a.Index, a.Value = append(a.Index, index...), append(a.Value, value...)
	a.Start = append(a.Start, len(a.Index))
	a.Rows++
}

// textLike draws each row's columns from Zipf's law, half of them shifted by one of 20 topics.
func textLike(rng *rand.Rand, rows, cols, draws int) *CSR {
	a := &CSR{Cols: cols}
	for row := range rows {
		var index []uint32
		var value []float32
		shift := rng.IntN(20) * cols / 20
		for k := range draws * min(row%50, 1) {
			column := uint32((int(math.Pow(float64(cols), rng.Float64())) + k%2*shift) % cols)
			if !slices.Contains(index, column) {
				index, value = append(index, column), append(value, 0.5+rng.Float32())
			}
		}
		a.addRow(index, value)
	}
	return a
}

// withDiagonal appends to a one new row and column for each value.
func withDiagonal(a *CSR, values ...float32) *CSR {
	for _, value := range values {
		a.addRow([]uint32{uint32(a.Cols)}, []float32{value})
		a.Cols++
	}
	return a
}

func csrToGonum(a *CSR) *mat.Dense {
	m := mat.NewDense(a.Rows, a.Cols, nil)
	for i := range a.Rows {
		index, value := a.Row(i)
		for k, j := range index {
			m.Set(i, int(j), float64(value[k]))
		}
	}
	return m
}

func gonumValues(t *testing.T, a *CSR) []float64 {
	t.Helper()
	var svd mat.SVD
	if !svd.Factorize(csrToGonum(a), mat.SVDNone) {
		t.Fatal("gonum's SVD failed")
	}
	return svd.Values(nil)
}

// expectSVD checks the values, and that the vectors are orthonormal with ‖A·v‖ = σ.
func expectSVD(t *testing.T, a *CSR, o SVDOptions, want []float64, tolerance float64) SVD {
	t.Helper()
	s, err := testTeam().SVD(a, o)
	if err != nil || len(s.Values) != len(want) {
		t.Fatalf("got %d values and error %v, want %d", len(s.Values), err, len(want))
	}
	image := NewDense(a.Rows, len(want))
	testTeam().MulSparse(image, a, s.Right)
	lengths, inner := normalizeColumns(image), testTeam().symmetricInner(s.Right, s.Right)
	for j, value := range want {
		if near := math.Abs(s.Values[j]/value-1) <= tolerance && math.Abs(lengths[j]/value-1) <= tolerance; !near {
			t.Fatalf("value %d is %g with ‖A·v‖ = %g, want %g", j, s.Values[j], lengths[j], value)
		}
		inner.Row(j)[j]--
	}
	expectClose(t, "VᵀV − I", inner.Data, make([]float32, len(inner.Data)))
	return s
}

func TestEigenMatchesGonum(t *testing.T) {
	for _, n := range []int{1, 2, 3, 10, 97} {
		x := randomDense(seeded(uint64(n)), n/2+1, n)
		g := testTeam().symmetricInner(x, x)
		var oracle mat.EigenSym
		oracle.Factorize(mat.NewSymDense(n, toGonum(g).RawMatrix().Data), false)
		want := oracle.Values(nil)
		slices.Reverse(want)
		values, vectors := symmetricFrom(g).eigen(testTeam(), n)
		if !floats.EqualApprox(values, want, 1e-10) {
			t.Errorf("order %d: values %v, want %v", n, values, want)
		}
		var scaled mat.Dense
		scaled.Mul(toGonum(vectors), mat.NewDiagDense(n, values))
		expectProduct(t, "V·Λ·Vᵀ", g, &scaled, toGonum(vectors).T())
	}
}

func TestSVDMatchesGonum(t *testing.T) {
	a := textLike(seeded(1), 700, 500, 30)
	want := gonumValues(t, a)
	for name, a := range map[string]*CSR{"tall": a, "wide": a.Transpose()} {
		t.Run(name, func(t *testing.T) {
			if s := expectSVD(t, a, SVDOptions{Rank: 90}, want[:90], 1e-5); s.Products != 0 {
				t.Error("rank 90 of 500 was not solved directly")
			}
			expectSVD(t, a, SVDOptions{Rank: 1}, want[:1], 5e-3)
			expectSVD(t, a, SVDOptions{Rank: 29}, want[:29], 5e-3)
			expectSVD(t, a, SVDOptions{Rank: 29, Tolerance: 1e-4}, want[:29], 1e-5)
		})
	}
}

func TestSVDRestarts(t *testing.T) {
	// Evenly spaced values converge slowly.
	a, want := &CSR{}, make([]float64, 3000)
	for i := range want {
		want[i] = float64(len(want) - i)
		withDiagonal(a, float32(want[i]))
	}
	if s := expectSVD(t, a, SVDOptions{Rank: 20, Tolerance: 1e-3}, want[:20], 1e-4); s.Products <= basisLimit(20) {
		t.Errorf("%d products did not need a restart", s.Products)
	}
}

func TestSVDDropsZeros(t *testing.T) {
	for _, distinct := range []int{2, 6, 41} {
		few := textLike(seeded(2), distinct, 900, 200)
		const copies = 400
		a := &CSR{Cols: few.Cols}
		for i := range copies * distinct {
			a.addRow(few.Row(i % distinct))
		}
		// The first row is empty, and copying the rows scales the values by √copies.
		want := gonumValues(t, few)[:distinct-1]
		expectSVD(t, few, SVDOptions{Rank: 50}, want, 1e-5)
		floats.Scale(math.Sqrt(copies), want)
		expectSVD(t, a, SVDOptions{Rank: 50}, want, 1e-3)
	}
	if s, err := testTeam().SVD(textLike(seeded(2), 5, 5, 0), SVDOptions{Rank: 3}); err != nil || len(s.Values) != 0 {
		t.Errorf("a matrix of zeros gave %v and %v", s.Values, err)
	}
}

func TestSVDFindsRepeatedValues(t *testing.T) {
	identity := withDiagonal(&CSR{}, slices.Repeat([]float32{1}, 900)...)
	expectSVD(t, identity, SVDOptions{Rank: 70}, slices.Repeat([]float64{1}, 70), 1e-4)

	// More copies than a block has columns, among values that are all different.
	values := slices.Repeat([]float32{1.2}, 75)
	for i := range 3000 {
		values = append(values, 1.3/float32(math.Pow(float64(i+1), 0.05)))
	}
	want := toGonum(Dense{Rows: 1, Cols: len(values), Data: values}).RawRowView(0)
	slices.Sort(want)
	slices.Reverse(want)
	expectSVD(t, withDiagonal(&CSR{}, values...), SVDOptions{Rank: 90}, want[:90], 1e-2)
}

func TestWarmStart(t *testing.T) {
	const rank = 24
	whole := textLike(seeded(3), 4000, 800, 40)
	old := &CSR{Cols: whole.Cols}
	for i := range whole.Rows * 99 / 100 {
		old.addRow(whole.Row(i))
	}
	first, err := testTeam().SVD(old, SVDOptions{Rank: rank})
	if err != nil {
		t.Fatal(err)
	}
	squares, _ := testTeam().Spectrum(whole)
	want := positiveRoots(squares[:rank], 0)
	// Only the columns before one that has lost its unit length can stay as they are.
	for _, kept := range []int{rank, 5, 0} {
		start := randomDense(seeded(7), whole.Cols, rank+8)
		start.Columns(0, rank).CopyFrom(first.Right)
		start.Columns(kept, kept+1).ScaleColumns([]float32{0.999})
		s := expectSVD(t, whole, SVDOptions{Rank: rank, Start: start}, want, 5e-3)
		if !s.Warm || 2*s.Products > first.Products || s.Overlap.Rows != kept {
			t.Fatalf("a refit took %d products and kept %d of %d columns; the cold fit took %d", s.Products, s.Overlap.Rows, kept, first.Products)
		}
		cosines := testTeam().Inner([]Dense{first.Right}, s.Right)
		for i := range kept {
			expectClose(t, "overlap", s.Overlap.Row(i), cosines.Row(i))
		}
	}
	if s := expectSVD(t, whole, SVDOptions{Rank: rank, Start: first.Right}, want, 5e-3); !s.Warm || 3*s.Products > first.Products {
		t.Errorf("a refit took %d products, and the cold fit %d", s.Products, first.Products)
	}
	for _, useless := range []Dense{randomDense(seeded(4), whole.Cols, rank), NewDense(whole.Cols, rank)} {
		expectSVD(t, whole, SVDOptions{Rank: rank, Start: useless}, want, 5e-3)
	}
}

func TestSVDDoesNotDependOnWorkers(t *testing.T) {
	a := textLike(seeded(5), 3000, 2500, 30)
	one, _ := NewTeam(t.Context(), 1).SVD(a, SVDOptions{Rank: 10})
	many, _ := NewTeam(t.Context(), 5).SVD(a, SVDOptions{Rank: 10})
	if len(one.Values) != 10 || !slices.Equal(one.Right.Data, many.Right.Data) {
		t.Error("one worker and five gave different bits")
	}
}

// expiring is a context that ends after it has been asked a number of times.
type expiring struct {
	context.Context
	left *int
}

func (e expiring) Err() error {
	if *e.left--; *e.left < 0 {
		return context.Canceled
	}
	return nil
}

func TestCancelAtAnyPoint(t *testing.T) {
	a := textLike(seeded(6), 700, 900, 20)
	for name, work := range map[string]func(Team) error{
		"lanczos":  func(team Team) error { _, err := team.SVD(a, SVDOptions{Rank: 10}); return err },
		"direct":   func(team Team) error { _, err := team.SVD(a, SVDOptions{Rank: 100}); return err },
		"spectrum": func(team Team) error { _, err := team.Spectrum(a); return err },
		"estimate": func(team Team) error { _, err := team.EstimateSpectrum(a, 0); return err },
	} {
		for after := 0; ; after = 3*after + 1 {
			left := after
			err := work(NewTeam(expiring{t.Context(), &left}, 1))
			if left >= 0 {
				break
			}
			if !errors.Is(err, context.Canceled) {
				t.Errorf("%s, cancelled after %d looks: error %v", name, after, err)
			}
		}
	}
}

func TestSpectrum(t *testing.T) {
	a := textLike(seeded(7), 150, 220, 30)
	want := gonumValues(t, a)
	floats.Mul(want, want)
	got, err := testTeam().Spectrum(a)
	if err != nil || !floats.EqualApprox(got, want, 1e-9) || got[len(got)-1] != 0 {
		t.Errorf("got %v and %v, want %v", got, err, want)
	}
}

func TestEstimateSpectrum(t *testing.T) {
	for _, rows := range []int{10, 70, 1000} {
		a := textLike(seeded(8), rows, 1500, 40)
		want, _ := testTeam().Spectrum(a)
		got, err := testTeam().EstimateSpectrum(a, 1)
		if err != nil || len(got) != len(want) {
			t.Fatalf("%d rows: %d values and error %v", rows, len(got), err)
		}
		for i := range rows * 9 / 10 {
			if near := math.Abs(math.Sqrt(got[i]/want[i])-1) <= 0.05; !near {
				t.Fatalf("%d rows: value %d is %g, want %g", rows, i, got[i], want[i])
			}
		}
	}
}

func TestEstimateSpectrumKeepsZeros(t *testing.T) {
	few := textLike(seeded(9), 92, 900, 60)
	a := &CSR{Cols: few.Cols}
	for i := range 8 * few.Rows {
		a.addRow(few.Row(i % few.Rows))
	}
	// Two of the rows are empty.
	got, err := testTeam().EstimateSpectrum(a, 1)
	if rank := slices.Index(got, 0); err != nil || rank < 87 || rank > 93 {
		t.Errorf("rank %d and error %v, want about 90", rank, err)
	}
}

func BenchmarkSVD(b *testing.B) {
	a := textLike(seeded(1), 20_000, 15_000, 100)
	for b.Loop() {
		if _, err := NewTeam(b.Context(), 0).SVD(a, SVDOptions{Rank: 100}); err != nil {
			b.Fatal(err)
		}
	}
}

func BenchmarkSpectrum(b *testing.B) {
	a := textLike(seeded(1), 1000, 5000, 100)
	for b.Loop() {
		if _, err := NewTeam(b.Context(), 1).Spectrum(a); err != nil {
			b.Fatal(err)
		}
	}
}

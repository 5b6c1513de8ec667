package counts

import (
	"math"
	"slices"
	"testing"
)

func TestTheFixedPointLogarithm(t *testing.T) {
	for _, n := range []uint64{1, 2, 3, 10, 1023, 1024, 1025, 123456789, 1 << 40, math.MaxUint64} {
		if got, want := float64(log2Fixed(n))/(1<<fractionBits), math.Log2(float64(n)); math.Abs(got-want) > 1e-14*max(1, want) {
			t.Errorf("log2(%d) is %v, want %v", n, got, want)
		}
	}
}

func TestRemovingRestoresTheSumsExactly(t *testing.T) {
	var sums Sums
	sums.Add(3, LengthOf(7))
	before := sums
	for range 100 {
		sums.Add(1<<30, LengthOf(math.MaxUint32))
	}
	for range 100 {
		sums.Remove(1<<30, LengthOf(math.MaxUint32))
	}
	if sums != before || math.Abs(sums.S()-3*math.Log(3.0/7)) > 1e-14 {
		t.Errorf("the sums are %+v with S = %v, and were %+v", sums, sums.S(), before)
	}
}

func TestSegmentFindsRowsAcrossGaps(t *testing.T) {
	const span = 8
	for held := range 1 << span {
		var documents []Document
		for row := range uint64(span) {
			if held>>row&1 == 1 {
				documents = append(documents, Document{Row: 1 + row})
			}
		}
		segment := NewSegment(documents, nil)
		for row := range uint64(span + 2) {
			want := slices.Index(segment.rows, row)
			if index, found := segment.indexOf(row); found != (want >= 0) || found && index != want {
				t.Fatalf("row %d in %v is at %d, %v; want %d", row, segment.rows, index, found, want)
			}
		}
	}
}

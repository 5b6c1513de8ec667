package cluster

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

func TestProfileWeighsByCountAndRarity(t *testing.T) {
	holders := []uint32{1, 20, 200}
	got := Profile(nil, []bag.Posting{{Term: 0, Count: 1}, {Term: 1, Count: 1}, {Term: 2, Count: 4}}, func(term uint32) uint32 { return holders[term] }, 1000)
	want := []float64{math.Log(1000), math.Log(100), (1 + 1.5*math.Log(4)) * math.Log(10)}
	length := math.Hypot(want[0], math.Hypot(want[1], want[2]))
	for i, w := range got {
		if w.Term != uint64(i) || math.Abs(float64(w.Value)-want[i]/length) > 1e-6 {
			t.Errorf("entry %d is %v, want %g", i, w, want[i]/length)
		}
	}
}

func TestProfileKeepsTheHeaviestTerms(t *testing.T) {
	var postings []bag.Posting
	for term := range uint32(100) {
		postings = append(postings, bag.Posting{Term: term, Count: 1})
	}
	got := Profile(nil, postings, func(term uint32) uint32 { return 200 - term }, 1000)
	if len(got) != 25 || got[0].Term != 99 || got[24].Term != 75 {
		t.Errorf("got %v", got)
	}
}

// flat is a report with equal weight on each term.
func flat(id uint64, day float64, terms ...uint64) Report {
	r := Report{ID: id, Day: day}
	for _, term := range terms {
		r.Terms = append(r.Terms, Weight{term, float32(1 / math.Sqrt(float64(len(terms))))})
	}
	return r
}

func TestAReportJoinsAStoryThatIsAlikeAndRecent(t *testing.T) {
	for _, tc := range []struct {
		name   string
		second Report
		want   uint64
	}{
		{"half the terms", flat(2, 0, 1, 2, 5, 6), 1},
		{"a cosine of 1/6", flat(2, 0, 1, 5, 6, 7, 8, 9, 10, 11, 12), 2},
		{"half the terms, faded to 0.6", flat(2, 4, 1, 2, 5, 6), 1},
		{"half the terms, faded to 0.4", flat(2, -8, 1, 2, 5, 6), 2},
		{"no terms", flat(2, 0), 2},
	} {
		tracker := NewTracker(nil)
		tracker.Add(flat(1, 0, 1, 2, 3, 4))
		if got, _ := tracker.Add(tc.second); got != tc.want {
			t.Errorf("%s: it is in story %d, want %d", tc.name, got, tc.want)
		}
	}
}

func TestABridgeMergesTwoStoriesUnderTheKnownID(t *testing.T) {
	for known, want := range map[uint64]Merge{0: {From: 2, Into: 1}, 2: {From: 1, Into: 2}} {
		tracker := NewTracker(func(id uint64) bool { return id == known })
		tracker.Add(flat(1, 0, 1, 2, 3))
		tracker.Add(flat(2, 0, 4, 5, 6))
		if _, merges := tracker.Add(flat(3, 0, 1, 2, 3, 4, 5)); !slices.Equal(merges, []Merge{want}) {
			t.Errorf("with %d known the merges are %v", known, merges)
		}
		if got, _ := tracker.Add(flat(4, 0, 4, 5, 6)); got != want.Into {
			t.Errorf("a later report is in story %d", got)
		}
	}
}

func TestLargeStoriesMergeOnlyIfMoreAlike(t *testing.T) {
	// The two stories share one term of five, which is a cosine of 0.2: enough to merge, and too little to join.
	for size, want := range map[uint64]int{3: 1, 100: 0} {
		tracker := NewTracker(nil)
		for range size {
			tracker.Put(flat(1, 0, 1, 2, 3, 4, 5), 1)
			tracker.Put(flat(2, 0, 5, 6, 7, 8, 9), 2)
		}
		if _, merges := tracker.Add(flat(3, 0, 1, 2, 3, 4, 5)); len(merges) != want {
			t.Errorf("with %d reports each the merges are %v", size, merges)
		}
	}
}

func TestCentroidsKeepTheirLengthsThroughMerges(t *testing.T) {
	random, tracker, merged := rand.New(rand.NewPCG(3, 4)), NewTracker(nil), 0
	for id := range uint64(2000) {
		first := random.Uint64N(3000)
		_, merges := tracker.Add(flat(id+1, 0, first, first+1+random.Uint64N(3), first+4+random.Uint64N(3)))
		merged += len(merges)
	}
	squares, reports := make([]float64, len(tracker.stories)), 0
	for _, list := range tracker.lists {
		for _, e := range list {
			squares[e.story] += float64(e.weight) * float64(e.weight)
		}
	}
	for at, s := range tracker.stories {
		if reports += s.size; math.Abs(s.square-squares[at]) > 1e-3*(1+squares[at]) {
			t.Fatalf("story %d has the squared length %g, and its entries give %g", s.id, s.square, squares[at])
		}
	}
	if merged == 0 || reports != 2000 {
		t.Errorf("%d merges leave %d reports", merged, reports)
	}
}

// around returns points near the first axes, with these numbers for each.
func around(sizes ...int) linalg.Dense {
	random, total := rand.New(rand.NewPCG(5, 6)), 0
	for _, size := range sizes {
		total += size
	}
	points, row := linalg.NewDense(total, 40), 0
	for axis, size := range sizes {
		for range size {
			point := points.Row(row)
			for j := range point {
				point[j] = float32(random.NormFloat64() / 10)
			}
			point[axis]++
			length := float32(math.Sqrt(float64(linalg.Dot(point, point))))
			for j := range point {
				point[j] /= length
			}
			row++
		}
	}
	return points
}

func TestPartitionFindsTheGroupsThatAreWorthTheirPrice(t *testing.T) {
	points := around(400, 200, 100, 40, 3)
	for _, tc := range []struct {
		options Options
		axes    []int
	}{
		{Options{Most: 10, Price: 5}, []int{0, 1, 2, 3}},
		{Options{Most: 10, Price: 50}, []int{0, 1, 2}},
		{Options{Most: 2, Price: 5}, []int{0, 1}},
		{Options{Most: 10, Price: 5, Start: slices.Repeat([]int{0}, points.Rows)}, []int{0, 1, 2, 3}},
	} {
		centroids, err := Partition(linalg.NewTeam(t.Context(), 1), points, tc.options)
		var axes []int
		for i := range centroids.Rows {
			axes = append(axes, slices.Index(centroids.Row(i), slices.Max(centroids.Row(i))))
		}
		if slices.Sort(axes); err != nil || !slices.Equal(axes, tc.axes) {
			t.Errorf("at most %d at a price of %g: the centroids are near the axes %v, %v", tc.options.Most, tc.options.Price, axes, err)
		}
	}
}

func TestCompanionsAreInNearlyTheSameRows(t *testing.T) {
	// Columns 0 and 1 are in ten rows, 2 in eight of those, 3 in five of them, and 4 and 5 in too few.
	a := &linalg.CSR{Cols: 6, Start: []int{0}}
	for row := range 10 {
		for column, rows := range []int{10, 10, 8, 5, 3, 3} {
			if row < rows {
				a.Index, a.Value = append(a.Index, uint32(column)), append(a.Value, 1)
			}
		}
		a.Rows, a.Start = row+1, append(a.Start, len(a.Index))
	}
	if got := Companions(a); !slices.Equal(got, []int{2, 2, 2, 0, 0, 0}) {
		t.Errorf("got %v", got)
	}
}

// BenchmarkTracker's reports have 8 terms, drawn as words are from a language.
func BenchmarkTracker(b *testing.B) {
	words := rand.NewZipf(rand.New(rand.NewPCG(7, 8)), 1.05, 50, 50_000)
	for b.Loop() {
		tracker := NewTracker(nil)
		for id := range uint64(50_000) {
			terms := make([]uint64, 8)
			for i := range terms {
				terms[i] = words.Uint64()
			}
			slices.Sort(terms)
			tracker.Add(flat(id+1, 0, slices.Compact(terms)...))
		}
	}
	b.ReportMetric(float64(b.N)*50_000/b.Elapsed().Seconds(), "reports/s")
}

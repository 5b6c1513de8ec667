package lsi

import (
	"context"
	"errors"
	"math"
	"slices"
	"strings"
	"testing"

	"gonum.org/v1/gonum/floats"
	"gonum.org/v1/gonum/mat"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/lsi/lsitest"
)

func fit(t testing.TB, corpus lsitest.Bags, o Options) *Space {
	t.Helper()
	space, err := Fit(t.Context(), corpus, o)
	if err == nil {
		err = space.Validate()
	}
	if err != nil {
		t.Fatal(err)
	}
	return space
}

func plain(rank int) Options { return Options{Scheme: Scheme{None, 1, false}, Rank: Rank{Fixed: rank}} }

func fixed(rank int) Options {
	o := usual()
	o.Rank = Rank{Fixed: rank}
	return o
}

func TestFitAndFoldMatchGonum(t *testing.T) {
	const rank = 16
	corpus := lsitest.Topical{Documents: 60, Topics: 4, Words: 20, Tokens: 30}.Generate(1)
	for i, weighting := range Weightings() {
		space := fit(t, corpus, Options{Scheme: Scheme{weighting, 2, i%2 == 0}, Rank: Rank{Fixed: rank}})
		a := mat.NewDense(len(corpus), len(space.Terms), nil)
		a.Apply(func(row, column int, _ float64) float64 { return space.Weight(space.Terms[column], corpus[row]) }, a)
		var svd mat.SVD
		var u mat.Dense
		svd.Factorize(a, mat.SVDThinU)
		svd.UTo(&u)
		values := svd.Values(nil)[:rank]
		if !floats.EqualApprox(space.SingularValues, values, 1e-5) {
			t.Errorf("%s: values %v, want %v", weighting, space.SingularValues, values)
		}

		vectors, err := space.FoldAll(t.Context(), corpus, 2)
		if err != nil {
			t.Fatal(err)
		}
		coordinates := func(row int) []float64 { return floats.MulTo(make([]float64, rank), u.RawRowView(row)[:rank], values) }
		x, y := coordinates(3), coordinates(7)
		for j, got := range space.DocumentVector(vectors, 3) {
			if !near(math.Abs(float64(got)), math.Abs(x[j]), 1e-3) {
				t.Errorf("%s: coordinate %d is %g, want ±%g", weighting, j, got, x[j])
			}
		}
		cosine := func(k int) float64 { return floats.Dot(x[:k], y[:k]) / floats.Norm(x[:k], 2) / floats.Norm(y[:k], 2) }
		probe, nested := NewProbe(space.Fold(corpus[3])), NewNestedProbe(space.Fold(corpus[3]))
		for row := range corpus {
			for _, p := range []*Probe{probe, nested} {
				if room := float64(p.Ceilings(vectors, row/64)[row%64]) - p.Cosine(vectors, row); room < 0 || room > 0.1 {
					t.Errorf("%s: the ceiling of document %d is %g above its cosine", weighting, row, room)
				}
			}
		}
		if !near(probe.Cosine(vectors, 7), cosine(16), 1e-4) || !near(nested.Cosine(vectors, 7), (cosine(8)+cosine(16))/2, 1e-4) {
			t.Errorf("%s: the cosines differ from those of U·Σ", weighting)
		}
	}
}

func TestStreamedCosinesEqualFoldedOnes(t *testing.T) {
	const dimensions = 9
	corpus := append(lsitest.Topical{Documents: 3 * batchRows, Topics: 12, Words: 10, Tokens: 200}.Generate(6), nil)
	space := fit(t, corpus, fixed(12))
	vectors, err := space.FoldAll(t.Context(), corpus, 0)
	if err != nil {
		t.Fatal(err)
	}
	want, visited := make([]float32, dimensions), map[int]bool{}
	err = space.EachCosines(t.Context(), corpus, dimensions, func(row int, got []float32) {
		visited[row] = true
		vectors.Cosines(want, row)
		if !slices.EqualFunc(got, want, func(a, b float32) bool { return near(float64(a), float64(b), 1e-5) }) {
			t.Errorf("row %d: got %v, want %v", row, got, want)
		}
	})
	if err != nil || len(visited) != len(corpus) {
		t.Errorf("%d rows of %d were visited: %v", len(visited), len(corpus), err)
	}
}

func TestFitGivesReasons(t *testing.T) {
	for _, tc := range []struct {
		corpus lsitest.Bags
		o      Options
		values []float64
		reason string
	}{
		{nil, usual(), nil, "empty"},
		{lsitest.Letters("", ""), plain(5), nil, "no terms"},
		{lsitest.Letters("ab"), usual(), nil, "lower min-df"},
		{lsitest.Letters("ab", "ab"), usual(), nil, "every document"},
		{lsitest.Letters("ab", "ab"), plain(1), []float64{2}, ""},
		{lsitest.Letters("o", "o", "e"), plain(math.MaxInt), []float64{math.Sqrt2, 1}, "has rank 2"},
	} {
		space := fit(t, tc.corpus, tc.o)
		tc.o.Previous = space
		for _, space := range []*Space{space, fit(t, tc.corpus, tc.o)} {
			if !floats.EqualApprox(space.SingularValues, tc.values, 1e-6) || !strings.Contains(space.Reason(), tc.reason) {
				t.Errorf("%v: values %v because %q", tc.corpus, space.SingularValues, space.Reason())
			}
			if _, err := space.FoldAll(t.Context(), lsitest.Letters("abo", ""), 1); err != nil || len(space.Topics(TermList{}, 0, space.Rank())) != len(tc.values) {
				t.Errorf("%v: folding or topics failed: %v", tc.corpus, err)
			}
		}
	}
}

func TestRuleAndCap(t *testing.T) {
	corpus := lsitest.Topical{Documents: 300, Topics: 12, Words: 30, Tokens: 30}.Generate(2)
	o := usual()
	if space := fit(t, corpus, o); space.Rank() != 12 || space.Capped || space.Reason() != "" {
		t.Errorf("rank %d for 12 topics: %s", space.Rank(), space.Reason())
	}
	o.MaxRank, o.Measured = 5, measure(t, corpus, o)
	if space := fit(t, corpus, o); space.Rank() != 5 || space.Wanted != 12 || !space.Capped {
		t.Errorf("rank %d under a cap of 5: %s", space.Rank(), space.Reason())
	}
	o.Rank = Rank{Fixed: 9}
	if space := fit(t, corpus, o); space.Rank() != 9 || space.Capped {
		t.Errorf("the cap cut a given rank to %d", space.Rank())
	}
}

func TestRefusals(t *testing.T) {
	corpus := lsitest.Topical{Documents: 2000, Topics: 50, Words: 50, Tokens: 20}.Generate(3)
	o := fixed(1500)
	o.MaxBytes = 20e6
	if _, err := Fit(t.Context(), corpus, o); !errors.Is(err, ErrTooLarge) || !strings.Contains(err.Error(), "20 MB") {
		t.Errorf("Fit: %v", err)
	}
	if _, err := Measure(t.Context(), corpus, o); !errors.Is(err, ErrTooLarge) {
		t.Errorf("Measure: %v", err)
	}
	o.Rank.Fixed = 10
	fit(t, corpus, o)

	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := Fit(ctx, corpus, o); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled fit: %v", err)
	}
}

func TestTopicsAndRelatedTerms(t *testing.T) {
	// AᵀA on a and b is [[5, 2], [2, 2]], with the eigenpairs 6, (2, 1)/√5 and 1, (−1, 2)/√5.
	space := fit(t, lsitest.Letters("aab", "a", "b", "cc"), plain(3))
	topics := space.Topics(TermList{}, 0, space.Rank())
	unit := 1 / math.Sqrt(5)
	for i, want := range []Topic{
		{Positive: []TermScore{{'a', 2 * unit}, {'b', unit}}},
		{Positive: []TermScore{{'c', 1}}},
		{Positive: []TermScore{{'b', 2 * unit}}, Negative: []TermScore{{'a', -unit}}},
	} {
		if !sameTerms(topics[i].Positive, want.Positive) || !sameTerms(topics[i].Negative, want.Negative) {
			t.Errorf("topic %d is %v, want %v", i, topics[i], want)
		}
	}
	hidden := space.Topics(TermList{Top: 1, Hide: func(term uint32) bool { return term == 'a' }}, 0, space.Rank())
	if !sameTerms(hidden[0].Positive, []TermScore{{'b', unit}}) {
		t.Errorf("with a hidden: %v", hidden[0])
	}
	inFour := func(uint32) uint32 { return 4 } // The evidence is then 4/(4 + √4).
	if got, ok := space.Related('a', TermList{}, inFour); !ok || !sameTerms(got, []TermScore{{'b', 2 / math.Sqrt(10) * 4 / 6}}) {
		t.Errorf("related to a: %v", got)
	}
	narrow := fit(t, lsitest.Letters("aab", "a", "b", "cc"), plain(1))
	if _, ok := narrow.Related('c', TermList{}, inFour); ok || narrow.Fold(lsitest.Letters("cz")[0]) != nil {
		t.Error("c lies outside a space of rank 1")
	}
}

func sameTerms(got, want []TermScore) bool {
	return slices.EqualFunc(got, want, func(a, b TermScore) bool { return a.Term == b.Term && near(a.Score, b.Score, 1e-5) })
}

func TestTopicsKeepIDsAndSigns(t *testing.T) {
	first := fit(t, lsitest.Letters("aab", "a", "b", "cc"), plain(4))
	// c overtakes the rest, d is new, and b overtakes a, so that the sign rule alone would flip their second topic.
	o := plain(4)
	o.Previous = first
	second := fit(t, lsitest.Letters("aab", "a", "b", "bb", "cccccc", "dddd"), o)
	if want := []uint32{2, 4, 1, 3}; !slices.Equal(second.TopicIDs, want) {
		t.Errorf("ids %v, want %v", second.TopicIDs, want)
	}
	if last := second.Topics(TermList{}, 0, second.Rank())[3]; last.Positive[0].Term != 'b' || last.Positive[0].Score > -last.Negative[0].Score {
		t.Errorf("the topic's sign changed: %v", last)
	}
}

func TestAWarmRefitKeepsIDsAndSigns(t *testing.T) {
	corpus := lsitest.Topical{Documents: 2020, Topics: 20, Words: 40, Tokens: 30}.Generate(4)
	o := fixed(8)
	old := fit(t, corpus[:2000], o)
	// Neither is what a fit would give by itself.
	slices.Reverse(old.TopicIDs)
	old.loadings().ScaleColumns(slices.Repeat([]float32{-1}, old.Rank()))
	o.Previous = old
	fresh, matched := fit(t, corpus, o), 0
	for j, id := range fresh.TopicIDs {
		i := slices.Index(old.TopicIDs, id)
		if i < 0 {
			continue
		}
		var cosine float32
		for column, term := range fresh.Terms {
			if row, ok := old.Column(term); ok {
				cosine += fresh.loadings().Row(column)[j] * old.loadings().Row(row)[i]
			}
		}
		if matched++; cosine < minLikeness {
			t.Errorf("topic %d has a cosine of %g with its old self", id, cosine)
		}
	}
	if matched < old.Rank()-1 {
		t.Errorf("ids %v became %v", old.TopicIDs, fresh.TopicIDs)
	}
}

func TestBindToOtherIDs(t *testing.T) {
	space := fit(t, lsitest.Letters("aab", "a", "b", "cc"), plain(3))
	renamed := map[uint32]uint32{'a': 'b', 'b': 'x', 'c': bag.NoTerm}
	ids := slices.Clone(space.Terms)
	for i, id := range ids {
		ids[i] = renamed[id]
	}
	later := space.Bind(ids)
	if got, want := later.Fold(lsitest.Letters("bbxc")[0]), space.Fold(lsitest.Letters("aab")[0]); !slices.Equal(got, want) {
		t.Errorf("folded to %v, want %v", got, want)
	}
	if lost := later.Topics(TermList{}, 0, later.Rank())[1]; len(lost.Positive) != 0 {
		t.Errorf("a lost term is shown: %v", lost)
	}
}

func TestRefitFindsATopicOfNewWords(t *testing.T) {
	for _, words := range []int{40, 400} {
		corpus := lsitest.Topical{Documents: 2000, Topics: 20, Words: words, Tokens: 30}.Generate(4)
		o := fixed(24)
		o.Previous = fit(t, corpus, o)
		for i := range uint32(20) {
			corpus = append(corpus, []bag.Posting{{Term: 90_000, Count: 2}, {Term: 90_001, Count: 1}, {Term: 90_002 + i%3, Count: 1}})
		}
		warm, cold := fit(t, corpus, o), fit(t, corpus, fixed(24))
		if warm.Drift == 0 || !floats.EqualApprox(warm.SingularValues, cold.SingularValues, 0.01) {
			t.Errorf("drift %g and values %v, want %v", warm.Drift, warm.SingularValues, cold.SingularValues)
		}
		if v, err := warm.FoldAll(t.Context(), corpus[len(corpus)-1:], 1); err != nil || v.Reach[0] < 0.8 {
			t.Errorf("the space misses the new topic: %v, %v", v, err)
		}
	}
}

func TestRankIsMeasuredAgainAfterDrift(t *testing.T) {
	shape := lsitest.Topical{Documents: 300, Topics: 6, Words: 30, Tokens: 30}
	o := usual()
	o.Previous = fit(t, shape.Generate(5), o)
	if same := fit(t, shape.Generate(5), o); same.Drift == 0 || same.Rank() != 6 {
		t.Errorf("an unchanged corpus: drift %g, rank %d", same.Drift, same.Rank())
	}
	shape.Topics = 10
	if moved := fit(t, shape.Generate(5), o); moved.Drift != 0 || moved.Rank() != 10 {
		t.Errorf("a changed corpus: drift %g, rank %d", moved.Drift, moved.Rank())
	}
}

func TestValidate(t *testing.T) {
	for name, spoil := range map[string]func(*Model){
		"weighting": func(m *Model) { m.Weighting = "" },
		"shape":     func(m *Model) { m.Loadings = m.Loadings[1:] },
		"loading":   func(m *Model) { m.Loadings[0] = float32(math.NaN()) },
		"weight":    func(m *Model) { m.Global[0] = math.Inf(1) },
		"order":     func(m *Model) { slices.Reverse(m.SingularValues) },
		"ids":       func(m *Model) { m.TopicIDs[1] = m.TopicIDs[0] },
		"rule":      func(m *Model) { m.Rule = "elbow" },
		"agreement": func(m *Model) { m.Agreement = 2 },
	} {
		m := fit(t, lsitest.Letters("aab", "a", "b", "cc"), plain(3)).Model
		spoil(m)
		if err := m.Validate(); !errors.Is(err, ErrInvalidModel) {
			t.Errorf("a bad %s gave %v", name, err)
		}
	}
}

func BenchmarkFit(b *testing.B) {
	corpus := lsitest.Topical{Documents: 20_000, Topics: 150, Words: 100, Tokens: 120}.Generate(1)
	cold, warm := fixed(100), fixed(100)
	warm.Previous = fit(b, corpus[:len(corpus)*99/100], cold)
	for name, o := range map[string]Options{"cold": cold, "warm": warm} {
		b.Run(name, func(b *testing.B) {
			for b.Loop() {
				fit(b, corpus, o)
			}
		})
	}
}

func usual() Options {
	return Options{Scheme: Scheme{Weighting: LogIDF, MinDF: 2, Normalize: true}, Rank: Rank{Rule: Auto}, MaxRank: 200}
}

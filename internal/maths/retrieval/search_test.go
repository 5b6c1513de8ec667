package retrieval

import (
	"cmp"
	"errors"
	"maps"
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/lsi"
	"github.com/fqstream/fqstream/internal/maths/lsi/lsitest"
)

var (
	modes   = []Mode{BM25, Cosine, LSI, Hybrid}
	topical = lsitest.Topical{Documents: 400, Topics: 10, Words: 60, Tokens: 24}
)

func query(text string) []bag.Posting { return lsitest.Letters(text)[0] }

func fit(t testing.TB, corpus lsitest.Bags, o lsi.Options) *lsi.Space {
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

// split cuts a corpus into segments of that size.
func split(t testing.TB, corpus lsitest.Bags, space *lsi.Space, size int) []Segment {
	t.Helper()
	var segments []Segment
	for part := range slices.Chunk(corpus, size) {
		index, err := bag.NewIndex(t.Context(), part)
		segment := Segment{Index: index}
		if err == nil && space != nil {
			segment.Vectors, err = space.FoldAll(t.Context(), part, 0)
		}
		if err != nil {
			t.Fatal(err)
		}
		segments = append(segments, segment)
	}
	return segments
}

func whole(t testing.TB, corpus lsitest.Bags, space *lsi.Space) *Searcher {
	return over(split(t, corpus, space, max(1, len(corpus))), space)
}

func over(segments []Segment, space *lsi.Space) *Searcher {
	return New(segments, Measure(segments), space, nil)
}

func ask(t testing.TB, s *Searcher, query []bag.Posting, mode Mode, limit int) []Hit {
	t.Helper()
	hits, err := s.Search(query, mode, limit)
	if err != nil {
		t.Fatal(err)
	}
	return hits
}

func every(step int, segment Segment) bag.RowSet {
	rows := make(bag.RowSet, (segment.len()+63)/64)
	for row := 0; row < segment.len(); row += step {
		rows.Add(row)
	}
	return rows
}

func hit(row int, score float64) Hit { return Hit{Ref{Row: row}, score} }

func expectHits(t *testing.T, what string, got []Hit, want ...Hit) {
	t.Helper()
	if !slices.EqualFunc(got, want, func(a, b Hit) bool { return a.Ref == b.Ref && math.Abs(a.Score-b.Score) < 1e-5 }) {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

func TestScoresByHand(t *testing.T) {
	corpus := lsitest.Letters("aabb", "ac", "cc", "")
	space := fit(t, corpus, lsi.Options{Scheme: lsi.Scheme{Weighting: lsi.None, MinDF: 1}, Rank: lsi.Rank{Fixed: 3}})
	s := whole(t, corpus, space)
	// The idf of a is ln(1 + 2.5/2.5), and the mean length is 2.
	expectHits(t, "bm25", ask(t, s, query("az"), BM25, 0), hit(0, math.Ln2*2*2.2/(2+1.2*1.75)), hit(1, math.Ln2))
	// At full rank, LSI is the plain cosine.
	for _, mode := range []Mode{Cosine, LSI} {
		expectHits(t, string(mode), ask(t, s, query("aab"), mode, 0), hit(0, 3/math.Sqrt(10)), hit(1, 2/math.Sqrt(10)))
	}
	similar, _ := s.Similar(Ref{Row: 1}, 0)
	expectHits(t, "similar", similar, hit(2, math.Sqrt(0.5)), hit(0, 0.5))
	similar, _ = s.Similar(Ref{Row: 3}, 0)
	expectHits(t, "similar to an empty document", similar)
}

func TestSegmentsAndFiltersEqualOneCleanSegment(t *testing.T) {
	const size = 37
	corpus := topical.Generate(1)
	space := fit(t, corpus, usual())
	segments := split(t, corpus, space, size)
	var kept lsitest.Bags
	var refs []Ref
	for i, document := range corpus {
		if ref := (Ref{i / size, i % size}); ref.Row%3 != 0 {
			kept, refs = append(kept, document), append(refs, ref)
		}
	}
	for i := range segments {
		segments[i].Absent, segments[i].Hidden = every(3, segments[i]), every(4, segments[i])
	}
	filtered, clean := over(segments, space), whole(t, kept, space)
	for _, mode := range modes {
		for _, q := range corpus[:20] {
			var want []Hit
			for _, h := range ask(t, clean, q[:4], mode, 0) {
				if ref := refs[h.Row]; ref.Row%4 != 0 {
					want = append(want, Hit{ref, h.Score})
				}
			}
			expectHits(t, string(mode), ask(t, filtered, q[:4], mode, 15), want[:15]...)
		}
	}
}

// With no limit nothing can be skipped.
func TestSkippingLosesNoHit(t *testing.T) {
	corpus := lsitest.Topical{Documents: 5000, Topics: 40, Words: 60, Tokens: 24}.Generate(5)
	o := usual()
	o.Rank = lsi.Rank{Fixed: 40}
	space := fit(t, corpus[:1000], o)
	s := over(split(t, corpus, space, 700), space)
	for _, mode := range modes {
		for i, q := range corpus[:12] {
			q = q[len(q)-1-i%6:]
			all := ask(t, s, q, mode, 0)
			for _, limit := range []int{1, 10, 300} {
				expectHits(t, string(mode), ask(t, s, q, mode, limit), all[:min(limit, len(all))]...)
			}
		}
	}
	q, holders := corpus[0][:5], 0
	for _, document := range corpus {
		if slices.ContainsFunc(document, func(p bag.Posting) bool {
			return slices.ContainsFunc(q, func(other bag.Posting) bool { return other.Term == p.Term })
		}) {
			holders++
		}
	}
	for _, mode := range modes {
		if _, got, _ := s.SearchAndCount(q, mode, 1); got != holders {
			t.Errorf("%s: %d documents hold a term, want %d", mode, got, holders)
		}
	}
}

// Words as uneven as a language's let BM25 skip most rows. The reference scores every document.
func TestBM25OverManySegmentsEqualsANaiveScan(t *testing.T) {
	const size = 150
	random := rand.New(rand.NewPCG(7, 0))
	words := rand.NewZipf(random, 1.2, 2, 300)
	draw := func(tokens int) (postings []bag.Posting) {
		counts := map[uint32]uint32{}
		for range tokens {
			counts[uint32(words.Uint64())]++
		}
		for _, term := range slices.Sorted(maps.Keys(counts)) {
			postings = append(postings, bag.Posting{Term: term, Count: counts[term]})
		}
		return postings
	}
	corpus := make(lsitest.Bags, 20*size)
	for i := range corpus {
		corpus[i] = draw(random.IntN(120))
	}
	segments := split(t, corpus, nil, size)
	for i := range segments {
		if i%2 == 0 {
			segments[i].Absent = every(3, segments[i])
		}
		if i%3 == 0 {
			segments[i].Hidden = every(2, segments[i])
		}
	}
	present := map[Ref]map[uint32]float64{}
	lengths, holders, tokens := map[Ref]float64{}, map[uint32]float64{}, 0.0
	for i, document := range corpus {
		if ref := (Ref{i / size, i % size}); ref.Segment%2 != 0 || ref.Row%3 != 0 {
			present[ref] = map[uint32]float64{}
			for _, p := range document {
				present[ref][p.Term] = float64(p.Count)
				lengths[ref] += float64(p.Count)
				tokens += float64(p.Count)
				holders[p.Term]++
			}
		}
	}
	s, n := over(segments, nil), float64(len(present))
	for range 60 {
		q := draw(1 + random.IntN(10))
		var want []Hit
		for ref, counts := range present {
			var score float64
			for _, p := range q {
				f, idf := counts[p.Term], math.Log(1+(n-holders[p.Term]+0.5)/(holders[p.Term]+0.5))
				score += float64(p.Count) * idf * f * 2.2 / (f + 1.2*(0.25+0.75*lengths[ref]*n/tokens))
			}
			if score > 0 && (ref.Segment%3 != 0 || ref.Row%2 != 0) {
				want = append(want, Hit{ref, score})
			}
		}
		slices.SortFunc(want, func(a, b Hit) int { return cmp.Or(cmp.Compare(b.Score, a.Score), a.Segment-b.Segment, a.Row-b.Row) })
		for _, limit := range []int{1, 10, 200} {
			hits, matches, _ := s.SearchAndCount(q, BM25, limit)
			expectHits(t, "bm25", hits, want[:min(limit, len(want))]...)
			if matches != len(want) {
				t.Fatalf("%v has %d matches, want %d", q, matches, len(want))
			}
		}
	}
}

func TestHybridFindsTheTopicWithoutTheWord(t *testing.T) {
	corpus := topical.Generate(2)
	space := fit(t, corpus, usual())
	s, q := whole(t, corpus, space), []bag.Posting{{Term: 12, Count: 1}}
	members := topical.Documents / topical.Topics
	holders, hits := ask(t, s, q, BM25, 0), ask(t, s, q, Hybrid, members)
	if len(holders) > members/2 || len(hits) != members {
		t.Fatalf("%d holders and %d hits, at agreement %g", len(holders), len(hits), space.Agreement)
	}
	for rank, h := range hits {
		holds := slices.ContainsFunc(holders, func(other Hit) bool { return other.Ref == h.Ref })
		if h.Row%topical.Topics != 0 || holds != (rank < len(holders)) {
			t.Errorf("hit %d is document %d; holds the word: %t", rank, h.Row, holds)
		}
	}
}

func TestHybridFindsARareOrNewWord(t *testing.T) {
	const word = 50_000
	corpus := topical.Generate(3)
	before := fit(t, corpus, usual())
	last := len(corpus) - 1
	corpus[last] = append(corpus[last], bag.Posting{Term: word, Count: 1})
	for _, space := range []*lsi.Space{nil, before, fit(t, corpus, usual())} {
		s := whole(t, corpus, space)
		expectHits(t, "alone", ask(t, s, []bag.Posting{{Term: word, Count: 1}}, Hybrid, 0), hit(last, 1))
		if hits := ask(t, s, []bag.Posting{{Term: word, Count: 1}, {Term: 0, Count: 1}}, Hybrid, 1); hits[0].Row != last {
			t.Errorf("beside another topic's word: %v", hits)
		}
	}
}

func TestNothingToFind(t *testing.T) {
	for _, corpus := range []lsitest.Bags{nil, lsitest.Letters(""), lsitest.Letters("ab", "ab"), lsitest.Letters("ab", "ab", "cd", "cd")} {
		space := fit(t, corpus, usual())
		segments := split(t, corpus, space, 2)
		if len(segments) > 0 {
			segments[0].Absent = every(1, segments[0])
		}
		for _, mode := range modes {
			for _, text := range []string{"", "z", "a"} {
				expectHits(t, string(mode), ask(t, over(segments, space), query(text), mode, 0))
			}
		}
	}
}

func TestTiesAndErrors(t *testing.T) {
	s := New(split(t, lsitest.Letters("a", "a", "a"), nil, 3), Size{3, 3}, nil, func(a, b Ref) int { return b.Row - a.Row })
	expectHits(t, "ties", ask(t, s, query("a"), Hybrid, 2), hit(2, 1), hit(1, 1))
	if _, err := s.Search(query("a"), LSI, 1); !errors.Is(err, ErrNoModel) {
		t.Errorf("lsi without a model: %v", err)
	}
	if _, err := s.Similar(Ref{}, 1); !errors.Is(err, ErrNoModel) {
		t.Errorf("similar without a model: %v", err)
	}
	if _, err := s.Search(query("a"), "fuzzy", 1); err == nil {
		t.Error("an unknown mode was accepted")
	}
}

func TestAgreement(t *testing.T) {
	corpus := topical.Generate(4)
	o := usual()
	apt := fit(t, corpus, o)
	o.Previous = apt
	if refit := fit(t, corpus[1:], o); refit.Agreement != apt.Agreement {
		t.Errorf("a small change moved the agreement from %g to %g", apt.Agreement, refit.Agreement)
	}
	o.Rank = lsi.Rank{Fixed: 2}
	if coarse := fit(t, corpus, o); coarse.Agreement >= 0.7*apt.Agreement {
		t.Errorf("agreement is %g at rank 2 and %g at rank %d", coarse.Agreement, apt.Agreement, apt.Rank())
	}
}

func BenchmarkSearch(b *testing.B) {
	corpus := lsitest.Topical{Documents: 50_000, Topics: 250, Words: 100, Tokens: 120}.Generate(1)
	o := usual()
	o.Rank = lsi.Rank{Fixed: 200}
	space := fit(b, corpus[:5000], o)
	segments := split(b, corpus, space, 2000)
	size := Measure(segments)
	for _, mode := range modes {
		b.Run(string(mode), func(b *testing.B) {
			for i := 0; b.Loop(); i++ {
				ask(b, New(segments, size, space, nil), corpus[i%len(corpus)][:8], mode, 20)
			}
		})
	}
}

func BenchmarkNewIndex(b *testing.B) {
	corpus := lsitest.Topical{Documents: 10_000, Topics: 250, Words: 100, Tokens: 120}.Generate(1)
	for b.Loop() {
		split(b, corpus, nil, len(corpus))
	}
}

func usual() lsi.Options {
	return lsi.Options{Scheme: lsi.Scheme{Weighting: lsi.LogIDF, MinDF: 2, Normalize: true}, Rank: lsi.Rank{Rule: lsi.Auto}, MaxRank: 200}
}

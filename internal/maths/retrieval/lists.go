package retrieval

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// heldTerm is a term of a query that some document holds.
type heldTerm struct {
	bag.Posting
	// weight is the term's count in the query times its idf, ln(1 + (N − N_i + ½)/(N_i + ½)).
	weight float64
	// lists has one for each segment.
	lists []bag.List
}

// heldTerms is the part of a query that some document holds.
type heldTerms struct {
	*Searcher
	// terms has the heaviest first.
	terms []heldTerm
	// shown has, for each segment, how many of the documents that may be shown hold a term. Scoring by BM25 counts them.
	shown []int
}

const uncounted = -1

// held returns the terms of a query that some document holds.
func (s *Searcher) held(query []bag.Posting) *heldTerms {
	segments := len(s.segments)
	lists, holders := make([]bag.List, len(query)*segments), make([]int, len(query)*segments)
	s.eachSegment(func(i int) {
		for j, p := range query {
			lists[j*segments+i], holders[j*segments+i] = s.segments[i].list(p.Term, s.variants[p.Term])
		}
	})
	q := &heldTerms{Searcher: s, shown: slices.Repeat([]int{uncounted}, segments)}
	for j, p := range query {
		var n float64
		for _, count := range holders[j*segments:][:segments] {
			n += float64(count)
		}
		if n > 0 {
			idf := math.Log1p((float64(s.size.Documents) - n + 0.5) / (n + 0.5))
			q.terms = append(q.terms, heldTerm{p, float64(p.Count) * idf, lists[j*segments:][:segments]})
		}
	}
	slices.SortStableFunc(q.terms, func(a, b heldTerm) int { return cmp.Compare(b.weight, a.weight) })
	return q
}

// matches returns how many of the documents that may be shown hold a term.
func (q *heldTerms) matches() (shown int) {
	if slices.Contains(q.shown, uncounted) {
		q.eachSegment(func(i int) { scorer(q.bm25).with(i, math.MaxFloat64, func(*rowScores) {}) })
	}
	for _, count := range q.shown {
		shown += count
	}
	return shown
}

// direction folds the query into the space. It returns nil if the query lies outside it.
func (q *heldTerms) direction() []float32 {
	postings := make([]bag.Posting, len(q.terms))
	for i, term := range q.terms {
		postings[i] = term.Posting
	}
	return q.space.Fold(postings)
}

// eachSegment shares the segments among the cores.
func (s *Searcher) eachSegment(work func(i int)) {
	linalg.NewTeam(context.Background(), 0).Each(len(s.segments), 1, func(i, _ int) { work(i) })
}

// list returns the documents that hold a term or a variant of it, and how many of them are not absent.
func (s *Segment) list(term uint32, variants []uint32) (list bag.List, holders int) {
	list, holders = s.Index.List(term)
	var others []bag.List
	for _, variant := range variants {
		if other, count := s.Index.List(variant); count > 0 {
			others = append(others, other)
		}
	}
	if len(others) > 0 {
		list, holders = bag.Merge(append(others, list))
	}
	if absent := s.Absent; absent != nil {
		for row := range list.All() {
			holders -= int(absent[row/64] >> (row % 64) & 1)
		}
	}
	return list, holders
}

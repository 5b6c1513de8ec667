package retrieval

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
)

// holder is a posting of an inverted list: it has a document's row in place of the term.
type holder = bag.Posting

var (
	spareHolders = sync.Pool{New: func() any { return new([]holder) }}
	spareMatches = sync.Pool{New: func() any { return new(matches) }}
)

// heldTerms is the part of a query that some document holds.
type heldTerms struct {
	*Searcher
	terms []bag.Posting
	// holders has N_i for each of the terms. It leaves out absent documents, so it is exact under any filter.
	holders []int
	// matches passes its memory from one query to the next.
	matches *matches
}

// held returns the terms of a query that some document holds. Call release on them afterwards.
func (s *Searcher) held(query []bag.Posting) *heldTerms {
	counts := make([][]int, len(s.segments))
	s.eachSegment(func(i int, buffer *[]holder) {
		segment := &s.segments[i]
		counts[i] = make([]int, len(query))
		for j, p := range query {
			if segment.Absent == nil && len(s.variants[p.Term]) == 0 {
				counts[i][j] = segment.Index.Holders(p.Term)
			} else {
				counts[i][j] = len(s.read(segment, p.Term, buffer))
			}
		}
	})
	q := &heldTerms{Searcher: s, matches: spareMatches.Get().(*matches)}
	for j, p := range query {
		holders := 0
		for i := range counts {
			holders += counts[i][j]
		}
		if holders > 0 {
			q.terms, q.holders = append(q.terms, p), append(q.holders, holders)
		}
	}
	return q
}

func (q *heldTerms) release() { spareMatches.Put(q.matches) }

// eachSegment shares the segments among the cores, and lends each call a buffer for [Searcher.read].
func (s *Searcher) eachSegment(work func(i int, buffer *[]holder)) {
	linalg.NewTeam(context.Background(), 0).Each(len(s.segments), 1, func(i, _ int) {
		buffer := spareHolders.Get().(*[]holder)
		work(i, buffer)
		spareHolders.Put(buffer)
	})
}

// read returns a segment's documents that hold a term or a variant of it, and are not absent.
func (s *Searcher) read(segment *Segment, term uint32, buffer *[]holder) []holder {
	holders := segment.Index.List((*buffer)[:0], term)
	plain := len(holders)
	for _, variant := range s.variants[term] {
		holders = segment.Index.List(holders, variant)
	}
	if *buffer = holders; len(holders) > plain {
		holders = merged(holders)
	}
	if segment.Absent != nil {
		holders = slices.DeleteFunc(holders, func(h holder) bool { return segment.Absent(int(h.Term)) })
	}
	return holders
}

// merged sorts holders in place, and sums the counts of those that are the same document.
func merged(holders []holder) []holder {
	slices.SortFunc(holders, func(a, b holder) int { return cmp.Compare(a.Term, b.Term) })
	distinct := holders[:0]
	for _, h := range holders {
		if last := len(distinct) - 1; last >= 0 && distinct[last].Term == h.Term {
			distinct[last].Count += h.Count
		} else {
			distinct = append(distinct, h)
		}
	}
	return distinct
}

// sum returns the documents that add gives a score. add is called for each segment with one term's
// holders after another, and must [raise] their scores. The result is valid until the next call.
func (q *heldTerms) sum(add func(segment *Segment, term int, holders []holder, scores *rowScores)) matches {
	all := slices.Grow((*q.matches)[:0], len(q.segments))[:len(q.segments)]
	*q.matches = all
	q.eachSegment(func(i int, buffer *[]holder) {
		segment, scores := &q.segments[i], &all[i]
		scores.reset(0)
		for term, p := range q.terms {
			holders := q.read(segment, p.Term, buffer)
			if len(holders) > 0 && len(scores.rows) == 0 {
				scores.reset(segment.len())
			}
			add(segment, term, holders, scores)
		}
	})
	return all
}

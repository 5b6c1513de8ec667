package retrieval

import (
	"cmp"
	"math/bits"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// window is how many documents' scores are summed at once. They stay in the first-level cache.
const window = 2048

// holder is a document that holds a term, in place of the posting's term, and the count there.
type holder = bag.Posting

// lists is a query's inverted lists, without the absent documents. Its buffers pass from one query to the next.
type lists struct {
	*Searcher
	// terms is the part of the query that some document holds. The list of terms[i] is holders[starts[i]:starts[i+1]].
	terms   []bag.Posting
	starts  []int
	holders []holder
	matches []topk.Entry
	sums    [window]float64
}

var spareLists = sync.Pool{New: func() any { return new(lists) }}

// read returns a query's lists. Call release on them afterwards.
func (s *Searcher) read(query []bag.Posting) *lists {
	l := spareLists.Get().(*lists)
	l.Searcher, l.terms, l.starts, l.holders = s, l.terms[:0], append(l.starts[:0], 0), l.holders[:0]
	clear(l.sums[:]) // A panic may have left some.
	for _, p := range query {
		start := len(l.holders)
		l.appendHolders(p.Term)
		if len(s.variants[p.Term]) > 0 {
			for _, variant := range s.variants[p.Term] {
				l.appendHolders(variant)
			}
			l.holders = l.holders[:start+len(merged(l.holders[start:]))]
		}
		if len(l.holders) > start {
			l.terms, l.starts = append(l.terms, p), append(l.starts, len(l.holders))
		}
	}
	return l
}

func (l *lists) release() {
	l.Searcher = nil
	spareLists.Put(l)
}

func (l *lists) appendHolders(term uint32) {
	for i := range l.segments {
		segment, first, start := &l.segments[i], uint32(l.firsts[i]), len(l.holders)
		if l.holders = segment.Index.List(l.holders, term, first); segment.Absent != nil {
			present := slices.DeleteFunc(l.holders[start:], func(h holder) bool { return segment.Absent(int(h.Term - first)) })
			l.holders = l.holders[:start+len(present)]
		}
	}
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

// span is a window of one segment. Its first document has this row there, and this number.
type span struct {
	segment    *Segment
	row, first int
	sums       *[window]float64
}

// sum returns, in order, each document that holds a term, with what add has put in its place of the
// sums. add is called for one term after another, with its holders in a span. The result is valid until the next call.
func (l *lists) sum(add func(term int, holders []holder, in span)) []topk.Entry {
	matches, next := l.matches[:0], slices.Clone(l.starts[:len(l.terms)])
	for i := range l.segments {
		for row, rows := 0, l.segments[i].len(); row < rows; row += window {
			in := span{segment: &l.segments[i], row: row, first: l.firsts[i] + row, sums: &l.sums}
			var held [window / 64]uint64
			for term, start := range next {
				holders, size, n := l.holders[start:l.starts[term+1]], min(window, rows-row), 0
				for ; n < len(holders) && int(holders[n].Term)-in.first < size; n++ {
					place := uint(int(holders[n].Term)-in.first) % window
					held[place/64] |= 1 << (place % 64)
				}
				if next[term] += n; n > 0 {
					add(term, holders[:n], in)
				}
			}
			for word, places := range held {
				for ; places != 0; places &= places - 1 {
					place := 64*word + bits.TrailingZeros64(places)
					matches = append(matches, topk.Entry{Item: in.first + place, Score: l.sums[place]})
					l.sums[place] = 0
				}
			}
		}
	}
	l.matches = matches
	return matches
}

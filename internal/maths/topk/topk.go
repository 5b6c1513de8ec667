// Package topk keeps the highest scores of a stream.
package topk

import (
	"cmp"
	"slices"
)

// Entry is an item, by its number, and its score.
type Entry struct {
	Item  int
	Score float64
}

// List keeps the best entries that have a positive score.
type List struct {
	limit   int
	tie     func(a, b int) int
	floor   float64 // no lower score can still be among the best
	entries []Entry
}

// New returns a list of at most limit entries, or of all if limit is not positive.
// tie orders items of equal score; nil puts the lower number first.
func New(limit int, tie func(a, b int) int) *List {
	if tie == nil {
		tie = cmp.Compare[int]
	}
	return &List{limit: limit, tie: tie}
}

// Add offers an item.
func (l *List) Add(item int, score float64) {
	if score >= l.floor && score > 0 {
		l.keep(item, score)
	}
}

// Floor returns a score below which Add would keep nothing.
func (l *List) Floor() float64 { return l.floor }

func (l *List) keep(item int, score float64) {
	l.entries = append(l.entries, Entry{item, score})
	// Sorting only when the list has doubled costs a logarithm for each entry kept.
	if l.limit > 0 && len(l.entries)/2 >= l.limit {
		l.floor = l.Best()[l.limit-1].Score
	}
}

// Best returns the entries, best first. They are valid until the next Add.
func (l *List) Best() []Entry {
	slices.SortFunc(l.entries, func(a, b Entry) int {
		if a.Score != b.Score {
			return cmp.Compare(b.Score, a.Score)
		}
		return l.tie(a.Item, b.Item)
	})
	if l.limit > 0 && len(l.entries) > l.limit {
		l.entries = l.entries[:l.limit]
	}
	return l.entries
}

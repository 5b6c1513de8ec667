// Package topk keeps the highest scores of a list or a stream.
package topk

import (
	"cmp"
	"math"
	"slices"
	"strings"
)

// Entry is an item, by its number, and its score.
type Entry struct {
	Item  int
	Score float64
}

// List keeps the best of the entries that it is offered.
type List struct {
	limit   int
	tie     func(a, b int) int
	floor   float64 // no lower score can still be among the best
	cut     bool    // the entries begin with the best limit of those before, in order
	entries []Entry
}

// New returns a list of the best entries that have a positive score: at most limit of them, or all
// if limit is not positive. tie orders items of equal score; nil puts the lower number first.
func New(limit int, tie func(a, b int) int) *List {
	if tie == nil {
		tie = cmp.Compare[int]
	}
	return &List{limit: limit, tie: tie, floor: math.SmallestNonzeroFloat64}
}

// Signed is [New] for scores of any sign.
func Signed(limit int, tie func(a, b int) int) *List {
	list := New(limit, tie)
	list.floor = math.Inf(-1)
	return list
}

// Add offers an item.
func (l *List) Add(item int, score float64) {
	if score >= l.floor {
		l.keep(Entry{item, score})
	}
}

// Floor returns a score below which Add would keep nothing.
func (l *List) Floor() float64 { return l.floor }

// Raise has the list keep no score below this one. Call it before any Add.
func (l *List) Raise(floor float64) { l.floor = max(l.floor, floor) }

func (l *List) keep(entry Entry) {
	// After a cut, the entry at the limit is the one to beat. Most scores that tie with it lose.
	if l.cut && entry.Score == l.floor && l.order(entry, l.entries[l.limit-1]) > 0 {
		return
	}
	// Sorting only when the list has doubled costs a logarithm for each entry kept.
	if l.entries = append(l.entries, entry); l.limit > 0 && len(l.entries)/2 >= l.limit {
		l.Best()
	}
}

func (l *List) order(a, b Entry) int {
	if a.Score != b.Score {
		return cmp.Compare(b.Score, a.Score)
	}
	return l.tie(a.Item, b.Item)
}

// Best returns the entries, best first. They are valid until the next Add.
func (l *List) Best() []Entry {
	slices.SortFunc(l.entries, l.order)
	if l.limit > 0 && len(l.entries) >= l.limit {
		l.entries, l.floor, l.cut = l.entries[:l.limit], l.entries[l.limit-1].Score, true
	}
	return l.entries
}

// Of returns the indexes of the n highest scores of any sign, or of all if n is 0. The highest
// comes first. Ties are in the byte order of their names, or by index if name is nil.
func Of(scores []float64, n int, name func(index int) string) []int {
	list := Signed(n, nil)
	if name != nil {
		list.tie = func(a, b int) int { return strings.Compare(name(a), name(b)) }
	}
	list.entries = make([]Entry, 0, min(2*min(cmp.Or(n, len(scores)), len(scores)), len(scores)))
	for index, score := range scores {
		if !(score < list.floor) { // Unlike Add, this gives NaN a place, at the end.
			list.keep(Entry{index, score})
		}
	}
	best := list.Best()
	indexes := make([]int, len(best))
	for i, entry := range best {
		indexes[i] = entry.Item
	}
	return indexes
}

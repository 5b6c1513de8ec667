package cluster

import (
	"math"
	"slices"
)

const (
	// A report joins the nearest story at joinAt, and two stories merge at mergeAt. Both are cosines, faded by time.
	joinAt, mergeAt = 0.23, 0.17
	// Time takes a cosine down to leastFade of itself, and half way there in halfLifeDays.
	halfLifeDays, leastFade = 4, 0.2
	// A story looks for another to merge with each time that it has grown by this factor.
	mergeGrowth = 1.25
	// Once both stories have settledSize reports, each doubling of the smaller adds cautionStep of mergeAt to what a merge takes.
	settledSize, cautionStep = 8, 0.4
	// commonShare is the share of the stories that a term is in when it counts for half.
	commonShare = 0.03
	// newestHolders bounds the stories that one term is compared with, and so the cost of a report.
	newestHolders = 2000
)

// Report is a document as a [Tracker] sees it.
type Report struct {
	// ID is that of the story which the report begins if it joins none.
	ID uint64
	// Day is its time, in days.
	Day float64
	// Terms is its [Profile].
	Terms []Weight
}

// Merge says that one story has become part of another.
type Merge struct{ From, Into uint64 }

// Tracker assigns reports to stories in one pass. A story's centroid is the sum of its reports,
// and is kept in an inverted index. It forgets nothing: to bound it, make another from the latest reports.
type Tracker struct {
	// known, if set, names the stories whose ids people have been told. Those outlive the others' in a merge.
	known   func(id uint64) bool
	stories []story
	byID    map[uint64]int32
	byTerm  map[uint64]int32
	// lists holds, for each term, its weight in each story's centroid.
	lists [][]entry

	// dots holds the inner products being summed, by story, and touched the places that are not zero.
	dots    []float32
	touched []int32
}

type story struct {
	id uint64
	// checked is the size at which it last looked for a merge.
	size, checked int
	// square is the squared length of the centroid.
	square float64
	// day is the mean time of the reports, and scatter the sum of their squared distances from it.
	day, scatter float64
	lists        []int32
}

type entry struct {
	story  int32
	weight float32
}

// NewTracker returns a tracker with no story. In a merge, a story that known accepts keeps its id over one that it does not.
func NewTracker(known func(id uint64) bool) *Tracker {
	return &Tracker{known: known, byID: map[uint64]int32{}, byTerm: map[uint64]int32{}}
}

// Add returns the story that a report joins or begins, and then the merges that follow from that, in order.
func (t *Tracker) Add(r Report) (id uint64, merges []Merge) {
	for _, w := range r.Terms {
		if list, found := t.byTerm[w.Term]; found {
			t.accumulate(list, w.Value)
		}
	}
	id = r.ID
	if nearest, found := t.nearest(&story{size: 1, square: 1, day: r.Day}, joinAt); found {
		id = t.stories[nearest].id
	}
	t.Put(r, id)
	for at := t.byID[id]; ; {
		s := &t.stories[at]
		if s.size == 1 || float64(s.size) < mergeGrowth*float64(s.checked) {
			return id, merges
		}
		s.checked = s.size
		for _, list := range s.lists {
			t.accumulate(list, t.lists[list][t.find(list, at)].weight)
		}
		other, found := t.nearest(s, mergeAt)
		if !found {
			return id, merges
		}
		if t.outlives(&t.stories[other], s) {
			at, other = other, at
		}
		merges = append(merges, Merge{From: t.stories[other].id, Into: t.stories[at].id})
		t.merge(other, at)
	}
}

// Put adds a report to the story with this id, which need not exist yet.
func (t *Tracker) Put(r Report, id uint64) {
	at, found := t.byID[id]
	if !found {
		at = int32(len(t.stories))
		t.byID[id], t.stories, t.dots = at, append(t.stories, story{id: id, lists: make([]int32, 0, len(r.Terms))}), append(t.dots, 0)
	}
	for _, w := range r.Terms {
		list, found := t.byTerm[w.Term]
		if !found {
			list = int32(len(t.lists))
			t.byTerm[w.Term], t.lists = list, append(t.lists, nil)
		}
		t.raise(at, list, w.Value)
	}
	t.stories[at].absorb(&story{size: 1, day: r.Day})
}

// accumulate adds one term's part to the inner products. A term that many different stories
// have belongs to a form letter, and not to an event, so it counts for less.
func (t *Tracker) accumulate(list int32, weight float32) {
	entries := t.lists[list]
	commonness := float32(len(entries)) / float32(len(t.stories)+unseen) / commonShare
	weight /= 1 + commonness*commonness
	entries = entries[max(0, len(entries)-newestHolders):]
	// Each story is written down, and kept only if it is new, since a processor cannot predict which are.
	dots, count := t.dots, len(t.touched)
	touched := slices.Grow(t.touched, len(entries))[:count+len(entries)]
	for _, e := range entries {
		dot := dots[e.story]
		touched[count], dots[e.story] = e.story, dot+weight*e.weight
		if math.Float32bits(dot) == 0 {
			count++
		}
	}
	t.touched = touched[:count]
}

// nearest returns the story that is most like this one, if any reaches floor. It uses up the inner products.
func (t *Tracker) nearest(to *story, floor float64) (best int32, found bool) {
	// No centroid is shorter than one report, so most stories are ruled out without being read.
	const rounding = 0.99
	least := rounding * floor * math.Sqrt(to.square)
	for _, at := range t.touched {
		s, dot := &t.stories[at], float64(t.dots[at])
		t.dots[at] = 0
		if dot < least || s == to || dot*dot < floor*floor*s.square*to.square {
			continue
		}
		if likeness := dot / math.Sqrt(s.square*to.square) * fade(s, to) / caution(s, to); likeness >= floor {
			best, floor, found = at, likeness, true
		}
	}
	t.touched = t.touched[:0]
	return best, found
}

// fade is the factor by which time lowers the likeness of two stories. Their own spread, of two standard
// deviations, counts as distance too: a routine that goes on for weeks is not an event, and so stops growing.
func fade(a, b *story) float64 {
	gap, variance := a.day-b.day, a.scatter/float64(a.size)+b.scatter/float64(b.size)
	return leastFade + (1-leastFade)*math.Exp2(-math.Sqrt(gap*gap+4*variance)/halfLifeDays)
}

// caution is the factor by which two large stories must be more alike than two small ones. The centroid of many reports is
// rid of their own words, so any two in one field are fairly near, and each merge would bring the next until one story held all.
func caution(a, b *story) float64 {
	return 1 + cautionStep*math.Log2(max(1, float64(min(a.size, b.size))/settledSize))
}

func (t *Tracker) outlives(a, b *story) bool {
	if t.known != nil && t.known(a.id) != t.known(b.id) {
		return t.known(a.id)
	}
	return a.size > b.size || a.size == b.size && a.id < b.id
}

// find returns a story's place in a list, or -1. It looks from the end, where the active stories are.
func (t *Tracker) find(list, story int32) int {
	for i, e := range slices.Backward(t.lists[list]) {
		if e.story == story {
			return i
		}
	}
	return -1
}

// raise adds to a term's weight in a story's centroid.
func (t *Tracker) raise(at, list int32, weight float32) {
	s, i := &t.stories[at], -1
	if s.size > 0 {
		i = t.find(list, at)
	}
	if i < 0 {
		i, t.lists[list], s.lists = len(t.lists[list]), append(t.lists[list], entry{story: at}), append(s.lists, list)
	}
	e := &t.lists[list][i]
	s.square += float64(weight) * float64(2*e.weight+weight)
	e.weight += weight
}

func (t *Tracker) merge(from, into int32) {
	old := t.stories[from]
	for _, list := range old.lists {
		i := t.find(list, from)
		weight := t.lists[list][i].weight
		t.lists[list] = slices.Delete(t.lists[list], i, i+1)
		t.raise(into, list, weight)
	}
	t.stories[into].absorb(&old)
	t.stories[into].checked, t.stories[from] = 0, story{}
	delete(t.byID, old.id)
}

// absorb adds another story's size and times, by Chan's rule for joining two variances.
func (s *story) absorb(other *story) {
	gap, both := other.day-s.day, float64(s.size+other.size)
	s.scatter += other.scatter + gap*gap*float64(s.size)*float64(other.size)/both
	s.day += gap * float64(other.size) / both
	s.size += other.size
}

package trends

import (
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
)

const (
	week = int64(7 * 24 * time.Hour / time.Microsecond)
	// routineFactor is how many times its share of a week earlier a term may have, and still be about as high.
	routineFactor = 2
)

// lastWeek follows the recent period a week behind. It reads nothing until it is asked, since most steps have no term to ask about.
type lastWeek struct {
	snapshot *counts.Snapshot
	length   int64
	// until is the last step that can be asked about.
	until int64

	// documents is in order of age. It and periods are nil until the first question.
	documents []counts.Ref
	periods   []laggingPeriod
	postings  []bag.Posting
}

// laggingPeriod counts documents[left:entered], which end this long before a step.
type laggingPeriod struct {
	period
	lag           int64
	left, entered int
}

// hadShare reports whether a term had about this share a week before a step. Steps must come in order.
func (l *lastWeek) hadShare(id uint32, share float64, step int64) bool {
	if l.periods == nil {
		l.load(step)
	}
	for i := range l.periods {
		p := &l.periods[i]
		l.slide(p, step-p.lag)
		if holders := p.holders[id]; holders >= leastMissed && routineFactor*float64(holders) >= share*float64(p.cells) {
			return true
		}
	}
	return false
}

func (l *lastWeek) load(step int64) {
	l.periods = []laggingPeriod{}
	// A weekly event may have begun a little later last time, so a second period ends half a length after the first.
	for _, lag := range []int64{week, week - l.length/2} {
		if lag >= l.length { // Otherwise it would overlap the recent period.
			l.periods = append(l.periods, laggingPeriod{period: period{holders: make([]uint32, l.snapshot.Terms.Slots())}, lag: lag})
		}
	}
	for _, part := range l.snapshot.Documents.Parts() {
		for index := range part.Between(step-week-l.length, l.until-week+l.length/2).All() {
			l.documents = append(l.documents, counts.Ref{Segment: part.Segment, Index: index})
		}
	}
	slices.SortFunc(l.documents, byAge)
}

// slide makes a period end just before a time. It does not read the documents that it passes over.
func (l *lastWeek) slide(p *laggingPeriod, end int64) {
	for ; p.left < len(l.documents) && l.documents[p.left].Time() < end-l.length; p.left++ {
		if p.left < p.entered {
			l.postings = l.documents[p.left].Postings(l.postings[:0])
			p.remove(l.postings)
		}
	}
	for p.entered = max(p.entered, p.left); p.entered < len(l.documents) && l.documents[p.entered].Time() < end; p.entered++ {
		l.postings = l.documents[p.entered].Postings(l.postings[:0])
		p.add(l.postings)
	}
}

package trends

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

const (
	stepsPerPeriod = 240
	leastToAlert   = 5
	// A term goes up at one multiple of its past share and down at a lower one, so that it cannot flutter.
	upFactor, downFactor = 3, 1.5
	// leastMissed is how many holders a period must be large enough to have had before it shows that a
	// term is down. So a quiet weekend ends no trend, and Monday repeats no alert.
	leastMissed = 3
	// forgetPeriods ends a trend all the same, on a feed that has become too thin to tell.
	forgetPeriods = 7
)

// margins holds the evidence that each sensitivity asks for, beyond what the number of terms tested explains.
var margins = map[string]float64{schema.SensitivityHigh: 3, schema.SensitivityMedium: 7, schema.SensitivityLow: 14}

// Rule decides when a term starts to trend.
type Rule struct {
	length, step int64
	margin       float64
	examples     int
}

// NewRule returns the rule for valid settings. Each of its alerts has up to this many examples.
func NewRule(settings schema.TrendSettings, examples int) Rule {
	const mostExamples = 20
	length := time.Duration(settings.Recent).Microseconds()
	return Rule{
		length: length, step: length / stepsPerPeriod, margin: margins[settings.Sensitivity],
		examples: min(cmp.Or(examples, mostExamples), mostExamples),
	}
}

// State is what the rule remembers from one step to the next.
type State struct {
	// Time is the last step evaluated.
	Time int64 `json:"time"`
	// NextRow is the first row that had not been written by then.
	NextRow uint64 `json:"next_row"`
	// Up holds the terms that have had their alert and are not yet down.
	Up map[string]Rise `json:"up"`
}

// Rise is what is remembered of a term that is up.
type Rise struct {
	// Share is the term's part of the recent period when it went up.
	Share float64 `json:"share"`
	// Seen is the last step at which it was above the level for going down.
	Seen int64 `json:"seen"`
	// Past is the sum of the past's column when it went up.
	Past uint64 `json:"past"`
}

// Start returns the state before the first document.
func Start() State { return State{Time: beginning} }

// stepAt returns the last step at or before a time. Steps are counted from 1970.
func (r Rule) stepAt(time int64) int64 { return time - (time%r.step+r.step)%r.step }

// Due reports whether the watermark has reached a step that the state has not.
func (r Rule) Due(state State, tally counts.Tally) bool {
	return tally.NextRow > 0 && r.stepAt(tally.Watermark) > state.Time
}

// Advance evaluates the steps from the state's up to the watermark, and returns
// the new state and the alerts in order. A step sees the documents dated before
// it. If they come in order of time, those are all in by then, and so the alerts
// do not depend on how often Advance is called.
func (r Rule) Advance(s *counts.Snapshot, scope Scope, from State) (State, []schema.Alert) {
	alerts := []schema.Alert{}
	last := r.stepAt(s.Tally.Watermark)
	if last <= from.Time {
		return from, alerts
	}
	w := r.resume(s, scope, from)
	w.lastWeek = lastWeek{snapshot: s, length: r.length, until: last}
	// Nothing can go up at a step that brings no document, so those are skipped.
	for len(w.touched) > 0 || w.entered < len(w.documents) {
		step := r.stepAt(from.Time) + r.step
		if len(w.touched) == 0 {
			step = r.stepAt(w.documents[w.entered].Time()) + r.step
		}
		if step > last {
			break
		}
		w.slide(step)
		w.lower(step)
		alerts = append(alerts, w.raise(step)...)
	}
	return State{Time: last, NextRow: s.Tally.NextRow, Up: w.up}, alerts
}

// walk moves the recent period over the documents.
type walk struct {
	Rule
	*table
	terms    *counts.Terms
	scope    Scope
	up       map[string]Rise
	lastWeek lastWeek
	// began is the time of the oldest document.
	began int64

	// documents is in order of age, and the recent period is documents[left:entered].
	documents     []counts.Ref
	left, entered int
	// touched lists the terms of the documents that are new at this step.
	touched   []uint32
	isTouched []bool
}

func (r Rule) resume(s *counts.Snapshot, scope Scope, from State) *walk {
	w := &walk{Rule: r, terms: s.Terms, scope: scope, up: map[string]Rise{}, isTouched: make([]bool, s.Terms.Slots())}
	maps.Copy(w.up, from.Up)
	if w.began, _ = s.Documents.Extent(); from.Time <= w.began { // Both periods begin empty, so no postings need be read yet.
		w.table, w.documents = newTable(s.Terms), slices.SortedFunc(s.Documents.All(), byAge)
		return w
	}
	w.table, w.documents = divide(s, from.Time-r.length)
	slices.SortFunc(w.documents, byAge)
	for _, ref := range w.documents {
		if ref.Time() >= from.Time {
			w.recent.remove(w.read(ref))
			continue
		}
		// A document that came after its step is new at the next one.
		if w.entered++; ref.Written() >= from.NextRow {
			w.touch(w.read(ref))
		}
	}
	return w
}

func (w *walk) touch(postings []bag.Posting) {
	for _, posting := range postings {
		if !w.isTouched[posting.Term] {
			w.isTouched[posting.Term] = true
			w.touched = append(w.touched, posting.Term)
		}
	}
}

// slide makes the recent period end just before a step.
func (w *walk) slide(step int64) {
	for ; w.entered < len(w.documents) && w.documents[w.entered].Time() < step; w.entered++ {
		postings := w.read(w.documents[w.entered])
		w.recent.add(postings)
		w.touch(postings)
	}
	for ; w.left < w.entered && w.documents[w.left].Time() < step-w.length; w.left++ {
		postings := w.read(w.documents[w.left])
		w.recent.remove(postings)
		w.past.add(postings)
	}
}

// lower forgets the terms that have stopped trending, so that they can alert again.
func (w *walk) lower(step int64) {
	for term, rise := range w.up {
		switch id, live := w.terms.ID(term); {
		case step-rise.Seen > forgetPeriods*w.length:
			delete(w.up, term)
		case live && w.exceeds(id, downFactor):
			rise.Seen = step
			w.up[term] = rise
		case live && w.outlivesItsPast(id, rise):
		case rise.Share*float64(w.recent.cells) >= leastMissed:
			delete(w.up, term)
		}
	}
}

// outlivesItsPast reports whether a term still has half its share, while most of the past that it rose
// from is gone. A large feed into a window does that to the steps that it passes, and proves no fall.
func (w *walk) outlivesItsPast(id uint32, rise Rise) bool {
	return 2*w.past.cells < rise.Past && 2*float64(w.recent.holders[id]) > rise.Share*float64(w.recent.cells)
}

// raise returns the alerts of a step, the strongest first.
func (w *walk) raise(step int64) []schema.Alert {
	// Among M terms, one has ln M of evidence by chance.
	threshold := w.margin + math.Log(float64(w.recent.terms))
	// Against a past that is shorter than the period, every word of another time of day is a burst.
	young := step-w.began < 2*w.length
	var risen []uint32
	for _, id := range w.touched {
		w.isTouched[id] = false
		if young || w.recent.holders[id] < leastToAlert || !w.exceeds(id, upFactor) || w.evidence(id) < threshold || w.scope.Hidden[id] {
			continue
		}
		// Dates and prices rise all the time, and so does whatever comes once a week.
		term, share := w.terms.Name(id).Term, float64(w.recent.holders[id])/float64(w.recent.cells)
		if _, up := w.up[term]; !up && !isNumberOrDate(w.terms.Name(id).Display, step) && !w.lastWeek.hadShare(id, share, step) {
			risen = append(risen, id)
		}
	}
	w.touched = w.touched[:0]
	alerts, wanting := make([]schema.Alert, len(risen)), map[uint32]*schema.Alert{}
	for i, id := range w.ranked(risen, 0) {
		alerts[i] = w.scope.alert(w.trend(id), filter.Period{Since: step - w.length, Until: step})
		wanting[id] = &alerts[i]
		w.up[strings.Clone(alerts[i].Term)] = Rise{Share: float64(alerts[i].Recent) / float64(w.recent.cells), Seen: step, Past: w.past.cells}
	}
	w.addExamples(wanting)
	return alerts
}

// addExamples reads back from the newest document until every alert has its examples. It empties the map.
func (w *walk) addExamples(wanting map[uint32]*schema.Alert) {
	for at := w.entered - 1; len(wanting) > 0; at-- {
		for _, posting := range w.read(w.documents[at]) {
			if alert := wanting[posting.Term]; alert != nil {
				alert.Examples = append(alert.Examples, query.ExampleOf(w.documents[at]))
				if len(alert.Examples) == min(w.examples, int(alert.Recent)) {
					delete(wanting, posting.Term)
				}
			}
		}
	}
}

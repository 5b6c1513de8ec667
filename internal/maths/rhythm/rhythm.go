// Package rhythm notices when some of a feed's documents come much faster than usual, or stop. What is
// usual comes from their share of the feed, and from the same hours of earlier days and weeks. Times are in microseconds.
package rhythm

import (
	"math"
	"slices"
	"time"
)

const (
	day  = int64(24 * time.Hour / time.Microsecond)
	week = 7 * day
	// memory is how far back the usual is taken from.
	memory = 4 * week
	// leastPast is how many documents a feed must have had before anything is unusual.
	leastPast = 20
)

// Times is when some documents came, in order.
type Times []int64

// before returns how many came before a time.
func (t Times) before(at int64) int {
	index, _ := slices.BinarySearch(t, at)
	return index
}

func (t Times) between(since, until int64) float64 { return float64(t.before(until) - t.before(since)) }

// Feed has the times of all the documents, and of those that are watched.
type Feed struct {
	All, Chosen Times
	// Began is the time of the feed's first document, which may be older than those in All.
	Began int64
}

func (f Feed) others(since, until int64) float64 {
	return f.All.between(since, until) - f.Chosen.between(since, until)
}

// repeats returns the chosen documents' counts at the same time of earlier cycles, such as days or weeks. Those all end by a time.
func (f Feed) repeats(since, until, cycle, endBy int64) (counts []float64) {
	for lag := cycle; lag <= memory && since-lag >= f.Began; lag += cycle {
		if until-lag <= endBy {
			counts = append(counts, f.Chosen.between(since-lag, until-lag))
		}
	}
	return counts
}

// dispersion returns how many times more the chosen documents' counts vary from week to week than chance would have
// them, in windows of some length that end by a time. Evidence is divided by it, so that an erratic feed must do more:
//
//	Σ (a − b)² / Σ (a + b), over windows a and those a week before them, b
//
// It is capped, so that a long silence is noticed on any feed.
func (f Feed) dispersion(until, length int64) float64 {
	const mostWindows, mostDispersion = 48, 10
	var squares, total float64
	for range mostWindows {
		if until -= length; until-week < max(f.Began, until+length-memory) {
			break
		}
		a, b := f.Chosen.between(until, until+length), f.Chosen.between(until-week, until-week+length)
		squares, total = squares+(a-b)*(a-b), total+a+b
	}
	return min(max(squares/(total+1), 1), mostDispersion)
}

// Sensitivity says how unusual something must be.
type Sensitivity struct {
	// Factor is how many times the usual count a whole period must have, to be a spike.
	Factor float64
	// Spike and Silence are the evidence that each needs, in nats. A spike needs more, the commoner its documents are.
	Spike, Silence float64
}

// The sensitivities.
var (
	High   = Sensitivity{Factor: 1.3, Spike: 3, Silence: 8}
	Medium = Sensitivity{Factor: 1.7, Spike: 8, Silence: 12}
	Low    = Sensitivity{Factor: 3, Spike: 14, Silence: 24}
)

// Rule finds spikes and silences.
type Rule struct {
	Sensitivity
	// Period is the longest time over which a spike is counted.
	Period int64
}

// Reach returns how far before a state's time the rule reads.
func (r Rule) Reach() int64 { return memory + max(r.Period, week) }

// State is what a rule remembers from one call to the next.
type State struct {
	// Time is how far it has looked.
	Time int64 `json:"time"`
	// Open says that an episode has been told of. Seen is when that spike was last high, or when that silence began.
	Open bool  `json:"open,omitzero"`
	Seen int64 `json:"seen,omitzero"`
}

// Episode is the start of a spike or a silence: Count documents came with Since ≤ time < Until, where Usual were expected.
type Episode struct {
	Since, Until    int64
	Count           int
	Usual, Evidence float64
}

// after returns the first multiple of step that is later than a time.
func after(at, step int64) int64 { return at - (at%step+step)%step + step }

// excess returns the Poisson log-likelihood ratio of a count n against a known mean:
//
//	n ln(n/mean) − (n − mean)
//
// By Chernoff's bound a count as far from the mean has a probability below exp(−excess).
func excess(n, mean float64) float64 {
	if n == 0 {
		return mean
	}
	return n*math.Log(n/mean) - (n - mean)
}

// contrast is [excess] for a mean that is itself estimated, as m·scale from a count m. A short past then proves less.
func contrast(n, m, scale float64) float64 {
	return excess(n, (n+m)*scale/(1+scale)) + excess(m, (n+m)/(1+scale))
}

func sum(counts []float64) (total float64) {
	for _, count := range counts {
		total += count
	}
	return total
}

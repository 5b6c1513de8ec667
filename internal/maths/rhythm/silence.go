package rhythm

import "slices"

const (
	// A silence lasts at least this part of a period, and is looked for in steps of a third of that.
	shortestSilence = 96
	silenceSteps    = 3 * shortestSilence
)

// SilenceStep returns the time between two looks for a silence.
func (r Rule) SilenceStep() int64 { return r.Period / silenceSteps }

// Silences looks on from a state up to now, which may be later than any document, and returns the silences that become unusual.
func (r Rule) Silences(f Feed, state State, now int64) (State, []Episode) {
	var episodes []Episode
	for i := max(0, f.Chosen.before(state.Time)-1); i < len(f.Chosen); i++ {
		last, end := f.Chosen[i], min(now, f.Chosen[i]+memory)
		if i+1 < len(f.Chosen) {
			end = min(end, f.Chosen[i+1])
		}
		if state.Open && last <= state.Seen {
			continue
		}
		state.Open = false
		gap := gap{Feed: f, last: i}
		for step := after(max(state.Time, last+r.Period/shortestSilence), r.SilenceStep()); step <= end && !state.Open; step += r.SilenceStep() {
			missed, usual := gap.missed(step)
			if missed >= r.Silence {
				missed /= f.dispersion(last, step-last)
			}
			if missed >= r.Silence {
				episodes = append(episodes, Episode{Since: last + 1, Until: step, Usual: usual, Evidence: missed})
				state.Open, state.Seen = true, last
			}
		}
	}
	state.Time = max(state.Time, now)
	return state, episodes
}

// gap is the time after the chosen document at some index.
type gap struct {
	Feed
	last int
	// longest is the longest gap before it, or 0 until that is needed.
	longest int64
}

// missed returns how many chosen documents would surely have come by a time, which is also the evidence
// in nats, since none come with a probability of exp(−missed). usual is a less cautious count.
func (g *gap) missed(until int64) (missed, usual float64) {
	since := g.Chosen[g.last] + 1
	oldest := max(g.Began, since-memory)
	past := g.Chosen.between(oldest, since)
	if g.All.between(oldest, since) < leastPast {
		return 0, 0
	}
	// While the feed goes on, they are missed only in their share of it: a holiday is no silence.
	missed = g.expected(since, until)
	usual = max(missed, past*float64(until-since)/float64(since-oldest))
	if weeks := g.repeats(since, until, week, since); len(weeks) > 0 {
		usual = sum(weeks) / float64(len(weeks))
	}
	missed = min(missed, g.All.between(since, until)*past/(g.others(oldest, since)+1))
	// Once the whole feed has stopped, its rhythm is all that there is to go by.
	if quiet := g.All[g.All.before(until)-1] + 1; until-quiet > (until-since)/2 {
		missed = max(missed, g.expected(quiet, until))
	}
	return missed, max(usual, missed)
}

// expected is a low estimate of the chosen documents in a time. It leaves out the last quarter, so that what comes in batches may be late.
func (g *gap) expected(since, until int64) float64 {
	began, length := g.Chosen[g.last]+1, until-since
	if weeks := g.repeats(since, until-length/4, week, began); len(weeks) > 0 {
		slices.Sort(weeks)
		// One earlier week can be out of the ordinary, so at least half must agree.
		return weeks[(len(weeks)-1)/2]
	}
	// A young feed's rhythm is unknown, so only a gap far longer than any before means something.
	if g.longest == 0 {
		for i := 1; i <= g.last; i++ {
			g.longest = max(g.longest, g.Chosen[i]-g.Chosen[i-1])
		}
	}
	oldest := max(g.Began, began-memory)
	if length <= 3*g.longest || began-oldest < 3*g.longest || g.longest == 0 {
		return 0
	}
	return g.Chosen.between(oldest, began) * float64(min(length-length/4, began-oldest)) / float64(began-oldest)
}

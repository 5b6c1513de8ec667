package rhythm

import "math"

const (
	stepsPerPeriod = 1440
	leastToSpike   = 5
	// leastPeriods is how much past must lie before the recent period.
	leastPeriods = 2
	// forgetPeriods ends a spike even on a feed that has become too thin to tell.
	forgetPeriods = 7
)

// windows are the parts of a period over which a spike is looked for. Documents come in clumps, so a shorter one must rise by more.
var windows = []struct {
	parts int64
	rise  float64
}{{1, 1}, {4, 2}, {24, 4}}

// Spikes looks on from a state up to the time of the feed's newest document, and returns the spikes that begin.
func (r Rule) Spikes(f Feed, state State, watermark int64) (State, []Episode) {
	var episodes []Episode
	// A spike can begin only at a step that brings a chosen document. The last is looked at anyway, for those that came late.
	for end := watermark + 1; ; {
		step := end
		if next := f.Chosen.before(state.Time); next < len(f.Chosen) {
			step = min(end, after(f.Chosen[next], r.Period/stepsPerPeriod))
		}
		if state.Open && r.isOver(f, state.Seen, step) {
			state.Open = false
		}
		if episode, found := r.spikeAt(f, step); found {
			if !state.Open {
				episodes = append(episodes, episode)
			}
			state.Open, state.Seen = true, step
		} else if state.Open && r.isHigh(f, step) {
			state.Seen = step
		}
		if state.Time = step; step == end {
			return state, episodes
		}
	}
}

// isOver reports whether a period has gone by with no sign of the spike. A quiet weekend does not count as one.
func (r Rule) isOver(f Feed, seen, step int64) bool {
	since := max(f.Began, seen-memory)
	perPeriod := f.All.between(since, seen) * float64(r.Period) / float64(max(seen-since, 1))
	return step-seen > forgetPeriods*r.Period || step-seen > r.Period && f.All.between(seen, step) >= perPeriod/2
}

// isHigh asks for half the rise that begins a spike, so that one cannot flutter.
func (r Rule) isHigh(f Feed, step int64) bool {
	e, judged := r.judge(f, step-r.Period, step)
	return judged && float64(e.Count) >= (1+r.Factor)/2*e.Usual && e.Evidence >= 1
}

func (r Rule) spikeAt(f Feed, step int64) (best Episode, found bool) {
	// Each chosen document is one more chance of a false alarm, until they come so thickly that the windows hardly differ.
	const mostChances = 100
	since, recent := max(f.Began, step-r.Period-memory), step-r.Period
	perPeriod := f.Chosen.between(since, recent) * float64(r.Period) / float64(max(recent-since, 1))
	threshold := r.Spike + math.Log1p(min(perPeriod, mostChances))
	for _, w := range windows {
		e, judged := r.judge(f, step-r.Period/w.parts, step)
		if judged && float64(e.Count) >= w.rise*r.Factor*e.Usual && e.Evidence >= max(threshold, best.Evidence) {
			best, found = e, true
		}
	}
	return best, found
}

// judge compares a window with the past. Its usual count is the highest that any of these predicts:
// the same time of earlier weeks, the same time of earlier days, and the chosen documents' share of the feed.
func (r Rule) judge(f Feed, since, until int64) (e Episode, judged bool) {
	n, recent := f.Chosen.between(since, until), until-r.Period
	oldest := max(f.Began, recent-memory)
	if n < leastToSpike || recent-f.Began < leastPeriods*r.Period || f.All.between(oldest, recent) < leastPast {
		return e, false
	}
	// The past had m documents, and so the window should have m·scale. With nothing better to go by, their rate is even.
	past := f.Chosen.between(oldest, recent)
	m, scale := past, float64(until-since)/float64(recent-oldest)
	// Where they are most of the feed, the rest cannot say how busy it is.
	others := f.others(oldest, recent)
	minority := others >= past
	if minority && f.others(since, until) > 0 {
		scale = f.others(since, until) / others
	}
	usual, mean := m*scale, (m+1)*scale
	for _, cycle := range []int64{day, week} {
		if counts := f.repeats(since, until, cycle, min(since, recent)); len(counts) > 0 {
			total, share := sum(counts), 1/float64(len(counts))
			if !minority {
				m, scale = total, share
			}
			if !minority && (cycle == day || since == recent) { // Over a whole period, a week says all that a day does.
				usual, mean = 0, 0
			}
			usual, mean = max(usual, total*share), max(mean, (total+1)*share)
		}
	}
	e = Episode{Since: since, Until: until, Count: int(n), Usual: usual}
	if n > mean {
		e.Evidence = min(contrast(n, m, scale), excess(n, mean))
	}
	if beside := f.others(since, until); minority && beside > 0 {
		// The others are a sample too. This is half the G statistic of the table of chosen and others by window and past.
		share := (n + beside) / (past + others)
		e.Evidence = min(e.Evidence, contrast(n, past, share)+contrast(beside, others, share))
	}
	if !minority && e.Evidence >= 1 {
		e.Evidence /= f.dispersion(recent, until-since)
	}
	return e, true
}

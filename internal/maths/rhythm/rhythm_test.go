package rhythm

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"
)

const hour = day / 24

var daily = Rule{Sensitivity: Medium, Period: day}

// office returns eight weeks of a feed that has 20 documents an hour from 9 to 17 on five days of
// seven, and one an hour otherwise. A share of them is chosen, and their rate is multiplied by factor.
func office(seed uint64, share float64, factor func(at int64) float64) Feed {
	random := rand.New(rand.NewPCG(seed, 0))
	var f Feed
	for at := int64(0); at < 8*week; at += hour / 600 {
		chance := 1.0 / 600
		if at%week < 5*day && at%day >= 9*hour && at%day < 17*hour {
			chance *= 20
		}
		if random.Float64() < chance*share*factor(at) {
			f.Chosen, f.All = append(f.Chosen, at), append(f.All, at)
		} else if random.Float64() < chance*(1-share) {
			f.All = append(f.All, at)
		}
	}
	f.Began = f.All[0]
	return f
}

func during(since, until int64, factor float64) func(int64) float64 {
	return func(at int64) float64 {
		if since <= at && at < until {
			return factor
		}
		return 1
	}
}

type finder func(Feed, State, int64) (State, []Episode)

func whole(find finder, f Feed) []Episode {
	_, episodes := find(f, State{}, f.All[len(f.All)-1])
	return episodes
}

func TestExcessByHand(t *testing.T) {
	for _, c := range []struct{ n, mean, want float64 }{{0, 3, 3}, {4, 4, 0}, {2, 1, 2*math.Ln2 - 1}} {
		if got := excess(c.n, c.mean); math.Abs(got-c.want) > 1e-12 {
			t.Errorf("excess(%g, %g) = %g, want %g", c.n, c.mean, got, c.want)
		}
	}
	// Eight tosses of a fair coin that all fall one way.
	if got := contrast(8, 0, 1); math.Abs(got-8*math.Ln2) > 1e-12 {
		t.Errorf("contrast(8, 0, 1) = %g, want 8 ln 2", got)
	}
}

func TestNightsWeekendsAndMondaysAreUsual(t *testing.T) {
	for seed := range uint64(5) {
		for _, share := range []float64{0.02, 0.2, 1} {
			f := office(seed, share, during(0, 0, 1))
			if got := slices.Concat(whole(daily.Spikes, f), whole(daily.Silences, f)); len(got) > 0 {
				t.Errorf("seed %d, share %g: got %+v", seed, share, got)
			}
		}
	}
}

func TestAnEpisodeIsToldOnce(t *testing.T) {
	const since, until = 5*week + day, 5*week + 3*day
	for name, c := range map[string]struct {
		find   finder
		factor float64
	}{"spike": {daily.Spikes, 3}, "silence": {daily.Silences, 0}} {
		for seed := range uint64(5) {
			for _, share := range []float64{0.2, 1} {
				f := office(seed, share, during(since, until, c.factor))
				got := whole(c.find, f)
				if len(got) != 1 || got[0].Until < since || got[0].Until > since+day {
					t.Errorf("%s, seed %d, share %g: got %+v, want one on its first day", name, seed, share, got)
				} else if e := got[0]; float64(e.Count) != f.Chosen.between(e.Since, e.Until) {
					t.Errorf("%s, seed %d, share %g: %+v is not what its period holds", name, seed, share, e)
				}
			}
		}
	}
}

func TestALowSensitivityNeedsALargerRise(t *testing.T) {
	f := office(1, 0.5, during(5*week, 5*week+3*day, 2))
	for sensitivity, want := range map[Sensitivity]bool{High: true, Medium: true, Low: false} {
		got := whole(Rule{Sensitivity: sensitivity, Period: day}.Spikes, f)
		if slices.ContainsFunc(got, func(e Episode) bool { return e.Until > 5*week && e.Until < 6*week }) != want {
			t.Errorf("%+v gives %+v for twice the rate", sensitivity, got)
		}
	}
}

func TestAYoungFeedHasNoSpike(t *testing.T) {
	if got := whole(daily.Spikes, office(1, 0.2, during(day, 2*day, 5))); len(got) > 0 {
		t.Errorf("got %+v", got)
	}
}

// A live monitor looks as documents come, and only has those up to then.
func TestLookingInStepsTellsEachEpisodeOnce(t *testing.T) {
	for factor, find := range map[float64]finder{4: daily.Spikes, 0: daily.Silences} {
		f, state, got := office(2, 0.2, during(5*week+day, 5*week+3*day, factor)), State{}, []Episode{}
		for fed := 1; fed < len(f.All); fed += 7 {
			now := f.All[fed]
			next, episodes := find(Feed{All: f.All[:fed+1], Chosen: f.Chosen[:f.Chosen.before(now+1)], Began: f.Began}, state, now)
			state, got = next, append(got, episodes...)
		}
		if want := whole(find, f); len(got) != 1 || len(want) != 1 || max(got[0].Until-want[0].Until, want[0].Until-got[0].Until) > hour {
			t.Errorf("in steps %+v, and at once %+v", got, want)
		}
	}
}

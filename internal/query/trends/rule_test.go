package trends_test

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

var rule = trends.NewRule(schema.DefaultTrendSettings(), 3)

func history(s *counts.Snapshot, scope trends.Scope) []schema.Alert {
	_, alerts := rule.Advance(s, scope, trends.Start())
	return alerts
}

func expectSame[T any](t *testing.T, got, want T) {
	t.Helper()
	gotJSON, err := json.Marshal(got)
	testbed.Must(t, err)
	wantJSON, err := json.Marshal(want)
	testbed.Must(t, err)
	if string(gotJSON) != string(wantJSON) {
		t.Errorf("got\n%s\nwant\n%s", gotJSON, wantJSON)
	}
}

// bursty returns days of random words in order of time, with a word that is common on every third day.
func bursty(seed uint64, days int) feed {
	random := rand.New(rand.NewPCG(seed, 0))
	var f feed
	// Whole minutes put many documents exactly on a step, and on one another's times.
	for at := time.Duration(0); at < time.Duration(days)*day; at += time.Duration(random.IntN(25)) * time.Minute {
		var words []string
		for range random.IntN(8) {
			words = append(words, fmt.Sprint("w", random.IntN(1+random.IntN(60))))
		}
		if today := int(at / day); today%3 == 2 && random.IntN(2) == 0 {
			words = append(words, fmt.Sprint("burst", today%9))
		}
		f.add(at, strings.Join(words, " "))
	}
	return f
}

func TestStepwiseEqualsHistory(t *testing.T) {
	for seed := range uint64(5) {
		f, random := bursty(seed, 18), rand.New(rand.NewPCG(seed, 1))
		state, live := trends.Start(), []schema.Alert{}
		for fed := 0; fed < len(f); {
			fed = min(len(f), fed+1+random.IntN(120))
			next, alerts := rule.Advance(f[:fed].counts(t), trends.Scope{}, state)
			stored, err := json.Marshal(next)
			testbed.Must(t, err)
			state, live = trends.State{}, append(live, alerts...)
			testbed.Must(t, json.Unmarshal(stored, &state))
		}
		if len(live) < 3 || slices.ContainsFunc(live, func(a schema.Alert) bool { return !strings.HasPrefix(a.Term, "burst") }) {
			t.Errorf("seed %d: got %+v, want the three bursts and no random word", seed, live)
		}
		expectSame(t, live, history(f.counts(t), trends.Scope{}))
	}
}

// A window takes away the past of the steps that one large batch passes.
func TestAWindowRepeatsNoAlert(t *testing.T) {
	f := days(strings.Repeat(".", 10) + "BBB" + strings.Repeat(".", 8) + "BB..")
	for _, window := range []schema.Window{{Span: schema.Duration(4 * day)}, {Span: schema.Duration(7 * day)}, {Documents: 100}} {
		for _, batch := range []int{10, 24, 50, 73, 75, 80, 147} {
			settings := testbed.Settings(t, "test")
			settings.Counting.FirstWindow = window
			state, fired := trends.Start(), map[bool]int{}
			for fed := 10*24 + 8; fed < len(f)+batch; fed += batch {
				var alerts []schema.Alert
				counts := testbed.Counts(t, settings, []byte(strings.Join(f[:min(fed, len(f))], "\n")))
				state, alerts = rule.Advance(counts, trends.Scope{}, state)
				for _, alert := range alerts {
					if alert.Term == "fire" {
						fired[alert.Time.After(epoch.Add(21*day))]++
					}
				}
			}
			// The second rise may pass out of a window within one batch.
			if fired[false] != 1 || fired[true] > 1 || fired[true] == 0 && batch <= 24 {
				t.Errorf("window %+v in batches of %d: the two rises gave %d and %d alerts", window, batch, fired[false], fired[true])
			}
		}
	}
}

// days returns a feed with a letter for each day: . is a document an hour, B
// is the same with "fire" in each, q has one document, and a space has none.
func days(plan string) feed {
	var f feed
	for today, kind := range plan {
		for hour := range map[rune]int{'.': 24, 'B': 24, 'q': 1}[kind] {
			f.add(time.Duration(today)*day+time.Duration(hour)*time.Hour, map[bool]string{false: "oak elm fir", true: "oak elm fire"}[kind == 'B'])
		}
	}
	return f
}

func TestWhenATermAlerts(t *testing.T) {
	past := strings.Repeat(".", 100)
	for _, c := range []struct {
		name, plan string
		want       []int // days after the past
	}{
		{"once while it stays up", "BBBB.", []int{0}},
		{"again after it has been down", "B..B.", []int{0, 3}},
		{"not again after a quiet weekend", "BqqB.", []int{0}},
		{"not again after a short silence", "B  B.", []int{0}},
		{"again after a long silence", "B        B.", []int{0, 9}},
	} {
		var got []int
		for _, alert := range history(days(past+c.plan).counts(t), trends.Scope{}) {
			if alert.Term == "fire" {
				got = append(got, int(alert.Time.Sub(epoch)/day)-len(past))
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s: alerts on days %v, want %v", c.name, got, c.want)
		}
	}
}

// After four days, the nth document with "fire" gives it n·ln((96 + n)/24) of evidence: 7.2, 8.7, 14.9 and 16.5
// for the 5th, 6th, 10th and 11th, against ln 4 + 3, 7 or 14. The step that sees it is six minutes later.
func TestSensitivity(t *testing.T) {
	counts := days("....B.").counts(t)
	for sensitivity, documents := range map[string]int{schema.SensitivityHigh: 5, schema.SensitivityMedium: 6, schema.SensitivityLow: 11} {
		rule := trends.NewRule(schema.TrendSettings{Recent: schema.Duration(day), Sensitivity: sensitivity}, 2)
		_, alerts := rule.Advance(counts, trends.Scope{}, trends.Start())
		at, last := epoch.Add(4*day+time.Duration(documents-1)*time.Hour+6*time.Minute), 95+documents
		if len(alerts) != 1 || !alerts[0].Time.Equal(at) || int(alerts[0].Recent) != documents ||
			!slices.Equal(exampleIDs(alerts[0].Trend), []string{fmt.Sprint(last), fmt.Sprint(last - 1)}) {
			t.Errorf("%s: got %+v, want one alert at %s, in %d documents", sensitivity, alerts, at, documents)
		}
	}
}

// The burst is on 11 January.
func TestNumbersAndDatesGiveNoAlert(t *testing.T) {
	for word, want := range map[string]int{"10.5": 0, "3rd": 0, "nine": 0, "Friday": 0, "Dec": 0, "march": 0, "june": 1, "b52": 1} {
		f := days("..........B.")
		for i := range f {
			f[i] = strings.Replace(f[i], "fire", word, 1)
		}
		if alerts := history(f.counts(t), trends.Scope{}); len(alerts) != want {
			t.Errorf("%s gives %d alerts, want %d", word, len(alerts), want)
		}
	}
}

func TestAShortPastGivesNoAlert(t *testing.T) {
	// The past is 300 documents in five hours, and the burst ends before they are two periods old.
	for burst, want := range map[time.Duration]int{30 * time.Hour: 0, 54 * time.Hour: 1} {
		var f feed
		for minute := range 300 {
			f.add(time.Duration(minute)*time.Minute, "oak elm")
		}
		for minute := range 30 {
			f.add(burst+time.Duration(minute)*time.Minute, "oak fire")
		}
		if alerts := history(f.counts(t), trends.Scope{}); len(alerts) != want {
			t.Errorf("a burst after %s gives %d alerts, want %d", burst, len(alerts), want)
		}
	}
}

func TestLateDocumentsAlertAtTheNextStep(t *testing.T) {
	f := days("..........")
	state, _ := rule.Advance(f.counts(t), trends.Scope{}, trends.Start())
	for range 10 {
		f.add(9*day+12*time.Hour, "fire")
	}
	if rule.Due(state, f.counts(t).Tally) {
		t.Error("a step is due, though the watermark has not moved")
	}
	f.add(10*day, "oak")
	_, alerts := rule.Advance(f.counts(t), trends.Scope{}, state)
	if at := epoch.Add(9*day + 23*time.Hour + 6*time.Minute); len(alerts) != 1 || !alerts[0].Time.Equal(at) || alerts[0].Recent != 10 {
		t.Errorf("got %+v, want one alert at %s", alerts, at)
	}
}

// BenchmarkJobs keeps the recent documents the same while the past grows.
func BenchmarkJobs(b *testing.B) {
	const perDay, wordsEach = 1000, 100
	for _, documents := range []int{10_000, 100_000} {
		var f feed
		zipf := rand.NewZipf(rand.New(rand.NewPCG(1, 0)), 1.1, 10, 100_000)
		for i := range documents {
			var text []byte
			for range wordsEach {
				text = fmt.Appendf(text, "w%d ", zipf.Uint64())
			}
			f.add(time.Duration(i)*(day/perDay), string(text))
		}
		counts := f.counts(b)
		b.Run(fmt.Sprint("trends/", documents), func(b *testing.B) {
			follower := new(trends.Follower)
			for b.Loop() {
				_, err := follower.Rising(b.Context(), counts, trends.Scope{}, day, 50)
				testbed.Must(b, err)
			}
		})
		b.Run(fmt.Sprint("alert-step/", documents), func(b *testing.B) {
			before := trends.State{Time: counts.Tally.Watermark - (6 * time.Minute).Microseconds(), NextRow: counts.Tally.NextRow}
			for b.Loop() {
				rule.Advance(counts, trends.Scope{}, before)
			}
		})
		b.Run(fmt.Sprint("history/", documents), func(b *testing.B) {
			for b.Loop() {
				history(counts, trends.Scope{})
			}
		})
	}
}

package trends_test

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

const day = 24 * time.Hour

var epoch = time.Date(2020, time.January, 1, 0, 0, 0, 0, time.UTC)

// feed is lines of documents, whose ids are their places.
type feed []string

// add appends a document, dated from the epoch, with any further members of JSON.
func (f *feed) add(at time.Duration, text string, members ...string) {
	*f = append(*f, fmt.Sprintf(`{"id":"%d","time":%q,"text":%q%s}`,
		len(*f), epoch.Add(at).Format(time.RFC3339Nano), text, strings.Join(append([]string{""}, members...), ",")))
}

func (f feed) counts(t testing.TB) *counts.Snapshot {
	return testbed.Counts(t, testbed.Settings(t, "test"), []byte(strings.Join(f, "\n")))
}

func rising(t *testing.T, s *counts.Snapshot) *schema.Trends {
	t.Helper()
	reply, err := new(trends.Follower).Rising(t.Context(), s, trends.Scope{}, day, 0)
	testbed.Must(t, err)
	return reply
}

func exampleIDs(t schema.Trend) (ids []string) {
	for _, example := range t.Examples {
		ids = append(ids, example.ID)
	}
	return ids
}

func TestRisingByHand(t *testing.T) {
	var f feed
	f.add(0, "oak elm")
	f.add(time.Hour, "oak fir")
	f.add(2*day, "oak elm") // Exactly a period old, and so past.
	f.add(3*day, "fir ash ash ash ash", `"meta":{"u":1}`)
	f.add(2*day+time.Microsecond, "fir oak")
	f.add(3*day-time.Hour, "fir oak")
	f.add(3*day-2*time.Hour, "fir")
	f.add(3*day, "ash")
	f = append(f, `{"id":"7","delete":true}`)

	got := rising(t, f.counts(t))
	if len(got.Terms) != 1 || got.RecentDocuments != 4 || got.PastDocuments != 3 || !got.Watermark.Equal(epoch.Add(3*day)) {
		t.Fatalf("got %+v, want only fir, in 4 documents against 3", got)
	}
	// The periods have 7 and 6 cells, of which fir has 4 and 1.
	fir, expected := got.Terms[0], 5.0*7/13
	for name, pair := range map[string][2]float64{
		"recent":   {float64(fir.Recent), 4},
		"expected": {fir.Expected, expected},
		"usual":    {*fir.Usual, 1.0 * 7 / 6},
		"score":    {fir.Score, math.Log(5) * math.Log(4/expected)},
		"evidence": {fir.Evidence, 4*math.Log(4/expected) + math.Log(1/(5-expected))},
	} {
		if math.Abs(pair[0]-pair[1]) > 1e-12 {
			t.Errorf("%s is %g, want %g", name, pair[0], pair[1])
		}
	}
	if ids := exampleIDs(fir); !slices.Equal(ids, []string{"3", "5", "6"}) || string(fir.Examples[0].Meta) != `{"u":1}` {
		t.Errorf("the examples are %+v, want the newest three", fir.Examples)
	}
	series := []uint32{12: 1, 20: 1, 23: 3}
	documents := []uint32{11: 1, 12: 1, 19: 1, 20: 1, 23: 3}
	if !slices.Equal(fir.Series, series) || !slices.Equal(got.Series.Documents, documents) || !got.Series.Start.Equal(epoch.Add(-3*day)) {
		t.Errorf("the series is %v of %+v, want %v of %v", fir.Series, got.Series, series, documents)
	}
}

func TestAWordOfTwoDocumentsComesLast(t *testing.T) {
	var f feed
	for range 3 {
		f.add(0, "oak elm fir ash")
		f.add(0, "elm fir")
		f.add(2*day, "oak")
	}
	f.add(2*day, "yew")
	f.add(2*day, "yew")
	got := rising(t, f.counts(t)).Terms
	if len(got) != 2 || got[0].Term != "oak" || got[1].Term != "yew" || got[1].Score <= got[0].Score {
		t.Errorf("got %+v, want yew last in spite of its score", got)
	}
}

func TestNoPast(t *testing.T) {
	var f feed
	f.add(0, "oak")
	f.add(3*time.Hour, "oak")
	for want, f := range map[string]feed{"no documents": nil, "span only 3h": f} {
		if got := rising(t, f.counts(t)); len(got.Terms) > 0 || !strings.Contains(got.Reason, want) {
			t.Errorf("got %+v, want no terms and a reason with %q", got, want)
		}
	}
}

func TestAChoiceEqualsACorpusOfItsOwn(t *testing.T) {
	whole := bursty(1, 12)
	var own feed
	for i, line := range whole {
		// The tag falls silent, so that its watermark is not the corpus's.
		if i%2 == 0 && i < len(whole)*9/10 {
			whole[i] = strings.TrimSuffix(line, "}") + `,"tags":["x"]}`
			own = append(own, line)
		}
	}
	all, alone := whole.counts(t), own.counts(t)
	want := rising(t, alone)
	choice, err := filter.Filter{}.WithTag("x").Choose(t.Context(), filter.Corpus{Settings: testbed.Settings(t, "test"), Snapshot: all})
	testbed.Must(t, err)
	expectSame(t, rising(t, all.Only(choice.Documents)), want)
	wantAlerts := history(alone, trends.Scope{})
	expectSame(t, history(all.Only(choice.Documents), trends.Scope{}), wantAlerts)
	if len(want.Terms) == 0 || len(wantAlerts) == 0 {
		t.Fatal("the feed has no trend to compare")
	}
}

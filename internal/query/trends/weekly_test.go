package trends_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query/trends"
	"github.com/fqstream/fqstream/internal/testing/testbed"
	"github.com/fqstream/fqstream/schema"
)

func TestNeitherANumberNorAWeeklyWordAlertsAgain(t *testing.T) {
	var f feed
	for at, i := time.Duration(0), 0; at < 30*day; at, i = at+10*time.Minute, i+1 {
		text := fmt.Sprintf("w%d w%d", i%5, 5+i%7)
		if today := int(at / day); today%7 == 6 && i%2 == 0 {
			text += " brunch"
		} else if today == 24 && i%2 == 0 {
			text += " crash 508"
		}
		f.add(at, text)
	}
	var got []string
	for _, alert := range history(f.counts(t), trends.Scope{}) {
		got = append(got, fmt.Sprint(alert.Term, " on day ", int(alert.Time.Sub(epoch)/day)))
	}
	if want := []string{"brunch on day 6", "crash on day 24"}; !slices.Equal(got, want) {
		t.Errorf("the alerts are %q, and should be %q", got, want)
	}
}

func TestAnAlertsFilterListsItsRecentDocuments(t *testing.T) {
	corpus := filter.Corpus{Settings: testbed.Settings(t, "test"), Snapshot: bursty(2, 12).counts(t)}
	choose := func(keys schema.Filter) *filter.Choice {
		f, err := filter.New(keys)
		testbed.Must(t, err)
		choice, err := f.Choose(t.Context(), corpus)
		testbed.Must(t, err)
		return choice
	}
	for _, where := range []string{"", "-w0 OR w1"} {
		alerts := history(corpus.Snapshot.Only(choose(schema.Filter{Where: where}).Documents), trends.Scope{Where: where})
		if len(alerts) == 0 {
			t.Fatalf("there is no alert under %q", where)
		}
		for _, a := range alerts {
			keys := schema.Filter{Where: a.Where, Since: schema.Name(a.Since.Format(time.RFC3339Nano)), Until: schema.Name(a.Until.Format(time.RFC3339Nano))}
			if listed := choose(keys).Documents.Len(); listed != int(a.Recent) {
				t.Errorf("%+v lists %d documents, and the alert counted %d", keys, listed, a.Recent)
			}
		}
	}
}

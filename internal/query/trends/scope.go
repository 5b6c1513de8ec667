package trends

import (
	"cmp"
	"math"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/schema"
)

// beginning is before every document, with room to subtract a period from it.
const beginning = math.MinInt64 / 2

// Scope hides terms, and says how the snapshot's documents were chosen. The zero value is the whole corpus.
type Scope struct {
	// Hidden terms are left out of lists, and change no count.
	Hidden map[uint32]bool
	// Where and Period, if set, are the filter that chose the documents. An alert's own filter repeats them.
	Where  string
	Period *filter.Period
}

// alert returns that of a term that has risen in a period.
func (s Scope) alert(trend schema.Trend, recent filter.Period) schema.Alert {
	chosen := *cmp.Or(s.Period, &filter.Always)
	return schema.Alert{
		Time: timeOf(recent.Until), Trend: trend, Where: filter.And(filter.Clause(filter.Term, trend.Term), s.Where),
		Since: timeOf(max(recent.Since, chosen.Since)), Until: timeOf(min(recent.Until, chosen.Until)),
	}
}

// byAge orders documents from the oldest to the newest.
func byAge(a, b counts.Ref) int {
	if a.Time() != b.Time() {
		return cmp.Compare(a.Time(), b.Time())
	}
	return cmp.Compare(a.Written(), b.Written())
}

func timeOf(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

package trends

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

const (
	// leastToRise keeps a single document from making a trend.
	leastToRise = 2
	// leastToLead keeps the many words that two documents share by chance from heading the list.
	leastToLead     = 3
	examplesPerTerm = 3
	// A series covers six periods, in quarters.
	intervalsPerPeriod = 4
	seriesIntervals    = 6 * intervalsPerPeriod
)

// Rising returns the top terms, or all if top is 0, that have risen in the
// period of this length up to the watermark. The length is whole milliseconds.
func Rising(s *counts.Snapshot, scope Scope, recent time.Duration, top int) *schema.Trends {
	reply := &schema.Trends{Period: schema.Duration(recent), Terms: []schema.Trend{}}
	if s.Tally.Documents == 0 {
		if reply.Reason = "there are no documents"; scope.Where != "" || *cmp.Or(scope.Period, &filter.Always) != filter.Always {
			reply.Reason = "the filter chooses no document"
		}
		return reply
	}
	watermark := s.Tally.Watermark
	start := watermark - recent.Microseconds() + 1
	reply.Watermark = timeOf(watermark)
	// A young corpus is all recent, however large: find that out without reading its postings.
	if oldest, _ := s.Documents.Extent(); oldest >= start {
		reply.RecentDocuments, reply.Reason = int(s.Tally.Documents), noPast(recent, time.Duration(watermark-oldest)*time.Microsecond)
		return reply
	}
	t, _ := divide(s, start)
	reply.RecentDocuments, reply.PastDocuments = t.recent.documents, t.past.documents
	var risen []uint32
	for id, holders := range t.recent.holders {
		if id := uint32(id); holders >= leastToRise && t.exceeds(id, 1) && !scope.Hidden[id] {
			risen = append(risen, id)
		}
	}
	if len(risen) == 0 {
		reply.Reason = fmt.Sprintf("no term has risen in at least %d documents of the last %s", leastToRise, reply.Period)
		return reply
	}
	reply.Terms, reply.Series = t.illustrate(s, t.ranked(risen, top), watermark, recent)
	return reply
}

func noPast(recent, span time.Duration) string {
	reason := fmt.Sprintf("there is no past to compare with: no document is older than the recent period of %s", schema.Duration(recent))
	if span < time.Minute {
		return reason + "; wait for more, or feed documents with their own times (--time-field)"
	}
	return fmt.Sprintf("%s, since they span only %s; wait for more, or give a shorter --recent", reason, schema.Duration(span.Truncate(time.Minute)))
}

// illustrate describes terms with their series and examples, in one pass over the documents that the series covers.
func (t *table) illustrate(s *counts.Snapshot, ids []uint32, watermark int64, recent time.Duration) ([]schema.Trend, *schema.TrendSeries) {
	interval := recent.Microseconds() / intervalsPerPeriod
	start := watermark - seriesIntervals*interval
	series := &schema.TrendSeries{
		Start: timeOf(start), Interval: schema.Duration(recent / intervalsPerPeriod),
		Documents: make([]uint32, seriesIntervals), Recent: intervalsPerPeriod,
	}
	trends, newest := make([]schema.Trend, len(ids)), make([][]counts.Ref, len(ids))
	places := make([]uint32, t.terms.Slots()) // 1 + the place in ids
	for i, id := range ids {
		trends[i], places[id] = t.trend(id), uint32(i+1)
		trends[i].Series = make([]uint32, seriesIntervals)
	}
	for ref := range s.Documents.Since(start + 1) {
		// A document may be dated ahead of the watermark.
		at := min((ref.Time()-start-1)/interval, seriesIntervals-1)
		series.Documents[at]++
		for _, posting := range t.read(ref) {
			if place := places[posting.Term]; place > 0 {
				trends[place-1].Series[at]++
				if at >= seriesIntervals-intervalsPerPeriod {
					newest[place-1] = keepNewest(newest[place-1], ref)
				}
			}
		}
	}
	for i, refs := range newest {
		for _, ref := range slices.Backward(refs) {
			trends[i].Examples = append(trends[i].Examples, query.ExampleOf(ref))
		}
	}
	return trends, series
}

// keepNewest adds a document to a list that is in order of age, and drops the oldest if it is full.
func keepNewest(refs []counts.Ref, ref counts.Ref) []counts.Ref {
	at, _ := slices.BinarySearchFunc(refs, ref, byAge)
	if refs = slices.Insert(refs, at, ref); len(refs) > examplesPerTerm {
		return slices.Delete(refs, 0, 1)
	}
	return refs
}

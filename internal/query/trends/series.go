package trends

import (
	"context"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

const (
	examplesPerTerm = 3
	// A series covers six periods, in quarters.
	intervalsPerPeriod = 4
	seriesIntervals    = 6 * intervalsPerPeriod
	// leastToInvert is how many of a segment's documents make it worth having its inverted lists, which are made only once.
	leastToInvert = 256
)

// illustration gathers the series and examples of some trends.
type illustration struct {
	start, interval int64
	trends          []schema.Trend
	// places finds a term in trends, and newest has each one's examples in order of age.
	places   map[uint32]int
	newest   [][]counts.Ref
	postings []bag.Posting
}

// illustrate gives the trends of these terms their series and examples, and returns the series of all documents.
func illustrate(ctx context.Context, s *counts.Snapshot, ids []uint32, trends []schema.Trend, recent time.Duration) (*schema.TrendSeries, error) {
	interval := recent.Microseconds() / intervalsPerPeriod
	l := illustration{
		start: s.Tally.Watermark - seriesIntervals*interval, interval: interval,
		trends: trends, places: make(map[uint32]int, len(ids)), newest: make([][]counts.Ref, len(ids)),
	}
	series := &schema.TrendSeries{
		Start: timeOf(l.start), Interval: schema.Duration(recent / intervalsPerPeriod),
		Documents: make([]uint32, seriesIntervals), Recent: intervalsPerPeriod,
	}
	for place, id := range ids {
		l.places[id], trends[place].Series = place, make([]uint32, seriesIntervals)
	}
	for _, part := range s.Documents.Since(l.start + 1).Parts() {
		l.countDocuments(series.Documents, &part)
		if part.Len() < leastToInvert {
			l.addByDocument(&part)
			continue
		}
		index, err := part.Segment.Index(ctx, s.Terms)
		if err != nil {
			return nil, err
		}
		l.addByTerm(&part, index)
	}
	for place, refs := range l.newest {
		for _, ref := range slices.Backward(refs) {
			trends[place].Examples = append(trends[place].Examples, query.ExampleOf(ref))
		}
	}
	return series, nil
}

// intervalOf gives the last interval to a document that is dated ahead of the watermark.
func (l *illustration) intervalOf(time int64) int64 {
	return min((time-l.start-1)/l.interval, seriesIntervals-1)
}

func (l *illustration) countDocuments(series []uint32, part *counts.Part) {
	if entry := part.Segment.Entry(); entry.Earliest > l.start && l.intervalOf(entry.Earliest) == l.intervalOf(entry.Latest) {
		series[l.intervalOf(entry.Latest)] += uint32(part.Len())
		return
	}
	for row := range part.Rows().All() {
		series[l.intervalOf(counts.Ref{Segment: part.Segment, Index: row}.Time())]++
	}
}

func (l *illustration) addByDocument(part *counts.Part) {
	for row := range part.Rows().All() {
		ref := counts.Ref{Segment: part.Segment, Index: row}
		l.postings = ref.Postings(l.postings[:0])
		for _, posting := range l.postings {
			if place, wanted := l.places[posting.Term]; wanted {
				l.add(place, ref)
			}
		}
	}
}

func (l *illustration) addByTerm(part *counts.Part, index *bag.Index) {
	for id, place := range l.places {
		list, _ := index.List(id)
		for row := range list.All() {
			if part.Live(int(row)) {
				l.add(place, counts.Ref{Segment: part.Segment, Index: int(row)})
			}
		}
	}
}

// add counts a document that holds a trend's term.
func (l *illustration) add(place int, ref counts.Ref) {
	at := l.intervalOf(ref.Time())
	l.trends[place].Series[at]++
	if at >= seriesIntervals-intervalsPerPeriod {
		l.newest[place] = keepNewest(l.newest[place], ref)
	}
}

// keepNewest adds a document to a list that is in order of age, and drops the oldest if it is full.
func keepNewest(refs []counts.Ref, ref counts.Ref) []counts.Ref {
	at, _ := slices.BinarySearchFunc(refs, ref, byAge)
	if refs = slices.Insert(refs, at, ref); len(refs) > examplesPerTerm {
		return slices.Delete(refs, 0, 1)
	}
	return refs
}

// Package timeline counts the chosen documents in each interval of time.
package timeline

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Timeline is the question of when the chosen documents came.
var Timeline = query.Question[schema.TimelineQuery, schema.Timeline]{
	Name: "timeline", Summary: "The chosen documents in each interval of time", Example: `{"where":"storm","interval":"1d","by":"label"}`, Answer: answer,
	List: query.Flat(func(r *schema.Timeline) *[]schema.Bucket { return &r.Buckets }),
}

const (
	mostBuckets = 100_000
	// mostGroups keeps the list of groups, which every page repeats, within a page.
	mostGroups = 1000
	second     = int64(time.Second / time.Microsecond)
)

func answer(ctx context.Context, c *query.Corpus, q schema.TimelineQuery) (*schema.Timeline, error) {
	if q.Buckets != 0 && (q.Buckets < 2 || q.Interval != 0) {
		return nil, schema.Errorf(schema.CodeBadRequest, "buckets is %d: give at least 2, and no interval", q.Buckets)
	}
	q.Interval = cmp.Or(q.Interval, schema.Duration(24*time.Hour))
	f, filterErr := filter.New(q.Filter)
	top, topErr := query.Top(q.List)
	cuts, err := newIntervals(q.Interval, q.Timezone)
	if err = cmp.Or(filterErr, topErr, err, query.CheckChoice("by", q.By, filter.Groupings()...)); err != nil {
		return nil, err
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.Timeline, error) {
		all, period := corpus.Snapshot.Documents, f.Period(corpus.Snapshot.Tally.Watermark)
		reply := &schema.Timeline{Interval: q.Interval, Documents: choice.Documents.Len()}
		first, last := all.Extent()
		if first, last = max(first, period.Since), min(last, period.Until-1); first > last {
			return reply, nil
		}
		if q.Buckets > 0 {
			const longest = math.MaxInt64 / int64(time.Second) // A duration holds no more seconds.
			cuts.length = min(groups.RoundLength(last-first, q.Buckets)/second, longest)
			reply.Interval = schema.Duration(cuts.length) * schema.Duration(time.Second)
		}
		if span := (last - first) / second; span/cuts.length >= mostBuckets {
			return nil, schema.Errorf(schema.CodeTooLarge, "that is %s intervals, and the limit is %s: give an interval of at least %s, or a shorter period",
				humanize.Comma(span/cuts.length+1), humanize.Comma(mostBuckets), schema.Duration(span/mostBuckets+1)*schema.Duration(time.Second))
		}
		t := &tally{}
		for _, start := range cuts.starts(floorDiv(first, second), floorDiv(last, second)) {
			t.starts, reply.Buckets = append(t.starts, start*second), append(reply.Buckets, schema.Bucket{Start: time.Unix(start, 0).In(cuts.shownIn(start))})
		}
		for _, part := range all.Parts() {
			for index := range part.Between(period.Since, period.Until).All() {
				reply.Buckets[t.bucketOf(counts.Ref{Segment: part.Segment, Index: index})].Total++
			}
		}
		for ref := range choice.Documents.All() {
			reply.Buckets[t.bucketOf(ref)].Documents++
		}
		if q.By == "" {
			return reply, nil
		}
		if !slices.Contains(f.Models(), q.By) { // Otherwise the filter gives this warning.
			reply.Warning = corpus.Models[q.By].Warning
		}
		err := t.group(ctx, reply, choice.Documents, corpus.Values(q.By), top)
		for i, group := range reply.Groups {
			reply.Groups[i].Display = corpus.Models[q.By].Displays[group.Name]
		}
		return reply, err
	}, q.By)
}

// shownIn returns the zone in which to write a time. RFC 3339 cannot write the seconds that old zones have in their offsets.
func (v intervals) shownIn(at int64) *time.Location {
	if _, offset := time.Unix(at, 0).In(v.zone).Zone(); offset%60 != 0 {
		return time.UTC
	}
	return v.zone
}

// tally finds documents' buckets.
type tally struct {
	starts []int64
	// last is the bucket of the last document, which is most often that of the next.
	last int
}

func (t *tally) bucketOf(ref counts.Ref) int {
	if at := ref.Time(); at < t.starts[t.last] || t.last+1 < len(t.starts) && at >= t.starts[t.last+1] {
		after, _ := slices.BinarySearch(t.starts, at+1)
		t.last = after - 1
	}
	return t.last
}

// group counts the documents of the top values, in all and in each bucket.
func (t *tally) group(ctx context.Context, reply *schema.Timeline, documents *counts.Documents, valuesOf filter.Values, top int) error {
	var (
		totals = map[string]int{}
		values []string
		cells  int
	)
	for ref := range documents.All() {
		bucket := &reply.Buckets[t.bucketOf(ref)]
		if values = valuesOf(ref, values[:0]); bucket.Groups == nil {
			bucket.Groups = map[string]int{}
		}
		for _, value := range values {
			if totals[value], bucket.Groups[value] = totals[value]+1, bucket.Groups[value]+1; bucket.Groups[value] == 1 {
				cells++
			}
		}
		if cells > query.MostItems {
			return query.TooLarge("the documents have too many different values for so many intervals, so choose fewer documents or give a longer interval")
		}
		if err := ctx.Err(); err != nil {
			return err
		}
	}
	names := slices.SortedFunc(maps.Keys(totals), func(a, b string) int { return cmp.Or(totals[b]-totals[a], strings.Compare(a, b)) })
	if top == 0 && len(names) > mostGroups || min(top, len(names)) > mostGroups {
		return schema.Errorf(schema.CodeTooLarge, "there are %d groups, and a timeline holds %d: lower top", len(names), mostGroups)
	}
	kept := map[string]bool{}
	reply.Groups = []schema.Group{}
	for _, name := range query.First(names, top) {
		kept[name], reply.Groups = true, append(reply.Groups, schema.Group{Name: name, Documents: totals[name]})
	}
	for _, bucket := range reply.Buckets {
		maps.DeleteFunc(bucket.Groups, func(name string, _ int) bool { return !kept[name] })
	}
	return nil
}

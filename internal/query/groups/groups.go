// Package groups has what the answers about themes and about stories share.
package groups

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// TermsListed is how many terms describe a group.
const TermsListed = 10

// MostExamples bounds the examples of a group.
const MostExamples = 100

const usualExamples = 3

// Request is a [schema.GroupsQuery] that has been checked.
type Request struct {
	Filter        filter.Filter
	Top, Examples int
	// Hidden holds the terms to leave out, and the words that they were given as.
	Hidden map[string]bool
}

// Check returns what a request asks for.
func Check(c *query.Corpus, q schema.GroupsQuery) (Request, error) {
	f, filterErr := filter.New(q.Filter)
	top, topErr := query.Top(q.List)
	analyzer, err := c.Analyzer()
	r := Request{Filter: f, Top: top, Examples: *cmp.Or(q.Examples, new(usualExamples)), Hidden: map[string]bool{}}
	if err = cmp.Or(filterErr, topErr, err); err != nil {
		return r, err
	}
	if r.Examples < 0 || r.Examples > MostExamples {
		return r, schema.Errorf(schema.CodeBadRequest, "examples is %d: give 0 to %d, or list the documents with `search`", r.Examples, MostExamples)
	}
	for _, word := range c.Hidden(q.ExcludeTerms) {
		for _, term := range append(analyzer.Terms(word), word) {
			r.Hidden[term] = true
		}
	}
	return r, nil
}

// Bytes estimates the memory of an answer that lists at most this many groups.
func Bytes(s *counts.Snapshot, q schema.GroupsQuery, most uint64) int {
	const groupBytes, memberBytes = 2 << 10, 24
	examples := min(max(*cmp.Or(q.Examples, new(usualExamples)), 0), MostExamples)
	listed := query.Listed(q.List, most)
	return listed*groupBytes + min(listed*examples, int(s.Tally.Documents))*(query.ItemBytes+min(s.Documents.MostCopyBytes(), query.ExampleMetaBytes)) +
		memberBytes*int(s.Tally.Documents)
}

// Readable reports whether a term can describe a group. A bare number cannot.
func Readable(term string) bool { return strings.ContainsFunc(term, unicode.IsLetter) }

// Axis cuts the time that some documents span into equal intervals.
type Axis struct {
	start, length int64
	intervals     int
}

// roundLengths are the lengths that an axis prefers. Past the last, it takes whole weeks.
var roundLengths = []time.Duration{
	time.Second, 10 * time.Second, time.Minute, 5 * time.Minute, 15 * time.Minute, time.Hour, 3 * time.Hour, 6 * time.Hour, 12 * time.Hour,
	24 * time.Hour, 48 * time.Hour, 7 * 24 * time.Hour,
}

// RoundLength returns the shortest round length that cuts a span into at most this many intervals, wherever they begin. Both are in microseconds.
func RoundLength(span int64, most int) int64 {
	least, length := span/int64(most-1)+1, int64(0)
	for _, round := range roundLengths {
		if length = round.Microseconds(); length >= least {
			break
		}
	}
	return length * ((least + length - 1) / length)
}

// AxisOf returns an axis of at most 30 intervals.
func AxisOf(documents *counts.Documents) Axis {
	const most = 30
	first, last := documents.Extent()
	if first > last {
		return Axis{}
	}
	length := RoundLength(last-first, most)
	start := first - (first%length+length)%length
	return Axis{start, length, int((last-start)/length) + 1}
}

// Series returns the axis as a reply gives it, or nil if it is of no documents.
func (a Axis) Series() *schema.Series {
	if a.intervals == 0 {
		return nil
	}
	const longest = int64(1<<63-1) / int64(time.Microsecond)
	return &schema.Series{Start: time.UnixMicro(a.start).UTC(), Interval: schema.Duration(min(a.length, longest)) * schema.Duration(time.Microsecond)}
}

// Timeline returns a count of zero for each interval.
func (a Axis) Timeline() []uint32 { return make([]uint32, a.intervals) }

// Count adds one of the axis's documents to a timeline.
func (a Axis) Count(timeline []uint32, ref counts.Ref) { timeline[(ref.Time()-a.start)/a.length]++ }

// Field returns the field of filters whose value is a document's group, which is 0 if it has none.
// current gives the id by which a group is now known.
func Field(of func(counts.Ref) uint64, current func(id uint64) uint64) filter.Model {
	return filter.Model{
		Values: func(ref counts.Ref, dst []string) []string {
			if id := of(ref); id != 0 {
				return append(dst, strconv.FormatUint(id, 10))
			}
			return dst
		},
		Has: func(value string) func(counts.Ref) bool {
			id, err := strconv.ParseUint(value, 10, 64)
			if id = current(id); err != nil || id == 0 {
				return func(counts.Ref) bool { return false }
			}
			return func(ref counts.Ref) bool { return of(ref) == id }
		},
	}
}

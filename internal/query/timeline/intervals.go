package timeline

import (
	"strings"
	"time"
	_ "time/tzdata" // A static image has no zone files.

	"github.com/fqstream/fqstream/schema"
)

const day = 24 * 60 * 60

// intervals cuts time where a zone's clock shows a multiple of a length, counted from 1970. So a day runs
// from midnight to midnight, even when the clocks change. Lengths and times are in seconds.
type intervals struct {
	length int64
	zone   *time.Location
}

func newIntervals(interval schema.Duration, zoneName string) (intervals, error) {
	if length := time.Duration(interval); length < time.Second || length%time.Second != 0 {
		return intervals{}, schema.Errorf(schema.CodeBadRequest, "interval is %s: give whole seconds, such as 30s, 1h or 7d", length)
	}
	length := int64(time.Duration(interval) / time.Second)
	for _, layout := range []string{"Z07:00", "Z0700", "Z07"} {
		if offset, err := time.Parse(layout, zoneName); err == nil {
			_, seconds := offset.Zone()
			return intervals{length, time.FixedZone("", seconds)}, nil
		}
	}
	zone, err := time.LoadLocation(zoneName)
	if err != nil || strings.EqualFold(zoneName, "local") { // That would be the scorer's zone, and not the user's.
		return intervals{}, schema.Errorf(schema.CodeBadRequest, "timezone is %.60q: give a name such as Europe/Paris, or an offset such as +02:00", zoneName)
	}
	return intervals{length, zone}, nil
}

func floorDiv(a, b int64) int64 { return (a - (a%b+b)%b) / b }

// next returns the first start of an interval after a time.
func (v intervals) next(after int64) int64 {
	for {
		local := time.Unix(after, 0).In(v.zone)
		_, offset := local.Zone()
		number := floorDiv(after+int64(offset), v.length)
		start := (number+1)*v.length - int64(offset)
		_, change := local.ZoneBounds()
		if change.IsZero() || change.Unix() > start || change.Unix() <= after {
			return start
		}
		// The clocks change first. An hour that comes twice is two intervals, but a day stays one.
		_, offset = change.Zone()
		after = change.Unix()
		if shown := after + int64(offset); floorDiv(shown, v.length) != number || v.length < day && shown%v.length == 0 {
			return after
		}
	}
}

// starts returns the starts of the intervals that cover the times from first to last.
func (v intervals) starts(first, last int64) []int64 {
	const clockChange = 2 * 60 * 60
	starts := []int64{v.next(first - 2*v.length - clockChange)}
	for start := v.next(starts[0]); start <= last; start = v.next(start) {
		if start <= first {
			starts = starts[:0]
		}
		starts = append(starts, start)
	}
	return starts
}

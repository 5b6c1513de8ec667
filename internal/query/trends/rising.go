package trends

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/schema"
)

const (
	// leastToRise keeps a single document from making a trend.
	leastToRise = 2
	// leastToLead keeps the many words that two documents share by chance from heading the list.
	leastToLead = 3
)

// Rising returns the top terms, or all if top is 0, that have risen in the
// period of this length up to the watermark. The length is whole milliseconds.
func (f *Follower) Rising(ctx context.Context, s *counts.Snapshot, scope Scope, recent time.Duration, top int) (reply *schema.Trends, err error) {
	reply = &schema.Trends{Period: schema.Duration(recent), Terms: []schema.Trend{}}
	if s.Tally.Documents == 0 {
		f.forget()
		if reply.Reason = "there are no documents"; scope.Where != "" || *cmp.Or(scope.Period, &filter.Always) != filter.Always {
			reply.Reason = "the filter chooses no document"
		}
		return reply, nil
	}
	watermark := s.Tally.Watermark
	start := watermark - recent.Microseconds() + 1
	reply.Watermark = timeOf(watermark)
	// A young corpus is all recent, however large: find that out without reading its postings.
	if oldest, _ := s.Documents.Extent(); oldest >= start {
		f.forget()
		reply.RecentDocuments, reply.Reason = int(s.Tally.Documents), noPast(recent, time.Duration(watermark-oldest)*time.Microsecond)
		return reply, nil
	}
	var best []uint32
	f.divided(s, start, func(p *followed) {
		reply.RecentDocuments, reply.PastDocuments = p.recent.documents, p.past.documents
		risen := slices.DeleteFunc(slices.Clone(p.candidates), func(id uint32) bool { return !p.exceeds(id, 1) || scope.Hidden[id] })
		best = p.ranked(risen, top)
		for _, id := range best {
			reply.Terms = append(reply.Terms, p.trend(id))
		}
	})
	if len(best) == 0 {
		reply.Reason = fmt.Sprintf("no term has risen in at least %d documents of the %s up to %s", leastToRise, reply.Period, reply.Watermark.Format(time.RFC3339))
		return reply, nil
	}
	reply.Series, err = illustrate(ctx, s, best, reply.Terms, recent)
	return reply, err
}

func noPast(recent, span time.Duration) string {
	reason := fmt.Sprintf("there is no past to compare with: no document is older than the recent period of %s", schema.Duration(recent))
	if span < time.Minute {
		return reason + "; wait for more, or feed documents with their own times (--time-field)"
	}
	return fmt.Sprintf("%s, since they span only %s; wait for more, or give a shorter --recent", reason, schema.Duration(span.Truncate(time.Minute)))
}

package stories

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/groups"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// newsCursor says that the events which documents before a written row caused have been published.
type newsCursor struct {
	Version int    `json:"version"`
	AsOf    uint64 `json:"as_of"`
	Row     uint64 `json:"row"`
}

const cursorVersion = 1

var storyLog = query.Log[newsCursor, schema.StoryEvent]{
	Subject: schema.SubjectStories, Version: cursorVersion,
	First: func(_ schema.Corpus, origin query.Origin) newsCursor {
		return newsCursor{Version: cursorVersion, Row: origin.Tally.NextRow}
	},
	Ours: func(event *schema.StoryEvent) bool { return event.ID != 0 },
}

// newsPosition is past every commit until a service has given the log a cursor.
func newsPosition(ctx context.Context, c *query.Corpus) (uint64, error) {
	cursor, err := storyLog.Cursor(ctx, c)
	if cursor == nil {
		return math.MaxUint64, err
	}
	return cursor.AsOf, nil
}

// publishNews assigns the arrivals, and publishes what has broken or merged since the cursor. With no news it writes no cursor.
func publishNews(ctx context.Context, c *query.Corpus, examples int) error {
	cursor, err := storyLog.Cursor(ctx, c)
	if cursor == nil {
		return err
	}
	ledger, err := Current(ctx, c)
	if err != nil || len(ledger.since(cursor.Row)) == 0 {
		return err
	}
	// Another scorer may have written before this one took the lease, so the cursor is read again, after the tail.
	tail, err := c.Logs[schema.SubjectStories].Tail(ctx)
	if err == nil {
		cursor, err = storyLog.Cursor(ctx, c)
	}
	request, requestErr := groups.Check(c, schema.GroupsQuery{Examples: new(min(examples, groups.MostExamples))})
	if err = cmp.Or(err, requestErr); err != nil || cursor == nil {
		return err
	}
	var events [][]byte
	err = c.WithDocuments(ctx, store.NeedDocuments, nil, func(corpus filter.Corpus) error {
		d, err := newDescriber(c, corpus, request)
		if err != nil {
			return err
		}
		found, err := d.events(ctx, ledger, ledger.since(cursor.Row), storyLog.Decode(tail.Uncovered))
		events = nil
		for _, event := range found {
			if err == nil {
				var data []byte
				event.Header = c.Header(corpus.Snapshot.Tally.AsOf)
				data, err = query.Encode(event)
				events = append(events, data)
			}
		}
		return err
	})
	if err != nil {
		return err
	}
	return storyLog.Append(ctx, c, tail, events, &newsCursor{cursorVersion, ledger.journal.AsOf, max(ledger.journal.Rows, cursor.Row)})
}

// events describes some news in the order of its times, but for what was sent before a crash.
// A story that broke and merged before anyone heard of it gives none.
func (d describer) events(ctx context.Context, ledger *Ledger, news []record, sent []schema.StoryEvent) (events []schema.StoryEvent, err error) {
	type key struct {
		merged bool
		story  uint64
	}
	told := map[key]bool{}
	for _, event := range sent {
		told[key{event.Event == schema.StoryMerged, event.ID}] = true
	}
	news = slices.DeleteFunc(slices.Clone(news), func(r record) bool { return told[key{r.kind == merged, r.story}] })
	ids, untold := make([]uint64, len(news)), map[uint64]bool{}
	for i, r := range news {
		if ids[i] = ledger.Current(r.story); r.kind == broke {
			untold[r.story] = true
		}
	}
	members := membersOf(ledger, d.snapshot.Documents, ids)
	for i, r := range news {
		refs := members[ids[i]]
		if len(refs) == 0 || ids[i] != r.story && untold[r.story] {
			continue
		}
		event := schema.StoryEvent{Event: schema.StoryBroke}
		if event.Story, err = d.describe(ctx, r.story, refs); err != nil {
			return nil, err
		}
		if event.Time = event.Last; r.kind == merged {
			event.Event, event.Into = schema.StoryMerged, ids[i]
		}
		if at := slices.IndexFunc(refs, func(ref counts.Ref) bool { return ref.Written() == r.at }); at >= 0 {
			event.Time = time.UnixMicro(refs[at].Time()).UTC()
		}
		events = append(events, event)
	}
	slices.SortStableFunc(events, func(a, b schema.StoryEvent) int { return a.Time.Compare(b.Time) })
	return events, nil
}

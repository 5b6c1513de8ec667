// Package monitors runs standing filters on arriving documents, watches their rates, and delivers the events to webhooks.
package monitors

import (
	"cmp"
	"context"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/maths/rhythm"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/render"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

var eventList = query.Flat(func(r *schema.MonitorEvents) *[]schema.Notice { return &r.Events })

// The questions about monitors. Adding and changing one are not among them.
var (
	List = query.Question[schema.MonitorsQuery, schema.Monitors]{
		Name: "monitors", Summary: "The monitors, with their matches and deliveries", Example: `{}`, Answer: answerList, AtOnce: true,
		List: query.Flat(func(r *schema.Monitors) *[]schema.Monitor { return &r.Monitors }),
		Jobs: []query.Job{job},
		Events: []query.Subject{query.NewSubject(schema.SubjectMonitors, func(page *render.Page, event *schema.MonitorEvent, top int) {
			event.Examples = query.First(event.Examples, top)
			page.Notice(event.Notice)
		})},
	}
	Test = query.Question[schema.MonitorTestQuery, schema.MonitorEvents]{
		Name: "monitor-test", Summary: "The events that the stored documents would have given a monitor", Example: `{"where":"storm","top":5}`,
		Answer: answerTest, List: eventList,
	}
	Events = query.Question[schema.MonitorEventsQuery, schema.MonitorEvents]{
		Name: "monitor-events", Summary: "The monitors' latest events", Example: `{"top":5}`, Answer: answerEvents, List: eventList, AtOnce: true,
	}
)

// topOrAll is [query.Top] for a list that is whole unless a length is asked for.
func topOrAll(list schema.List) (int, error) {
	if list.Top == nil {
		return 0, nil
	}
	return query.Top(list)
}

func last[T any](list []T, top int) []T {
	if top == 0 {
		return list
	}
	return list[max(0, len(list)-top):]
}

func answerList(ctx context.Context, c *query.Corpus, q schema.MonitorsQuery) (*schema.Monitors, error) {
	top, topErr := topOrAll(q.List)
	list, listErr := current(ctx, c)
	header, headerErr := c.CommittedHeader(ctx)
	if err := cmp.Or(topErr, listErr, headerErr); err != nil {
		return nil, err
	}
	reply, listed := &schema.Monitors{Header: header, Monitors: []schema.Monitor{}}, query.First(list.All, top)
	if q.Name != "" {
		m, err := c.Monitors.Get(ctx, q.Name)
		if listed = []*store.Monitor{m}; err != nil {
			return nil, err
		}
	}
	const monitorBytes = 512
	matches, ledgerErr := readLedger(ctx, c.Monitors)
	rhythms, rhythmsErr := store.ReadNote[episodes](ctx, c.Monitors, episodesNote)
	deliveries, err := store.ReadNote[store.Deliveries](ctx, c.Monitors, store.NoteOfDeliveries)
	if err = cmp.Or(ledgerErr, rhythmsErr, err, query.Reserve(ctx, monitorBytes*len(listed))); err != nil {
		return nil, err
	}
	preparer := filter.NewPreparer(c.Settings())
	for _, m := range listed {
		monitor, sent := shown(m), deliveries.Webhooks[m.ID].Deliveries
		if monitor.Matches = matches.pageOf(m).Matches[m.ID] + rhythms.Monitors[m.ID].Events; isRelay(m.On) {
			monitor.Matches = sent.Delivered + sent.Backlog + sent.Lost
		}
		if hasWebhook(m) {
			monitor.Webhook.Deliveries = sent
		}
		if c.Settings().ReindexedAt > 0 { // Only another analyzer can spoil a filter that was accepted.
			if _, _, err := preparer.Prepare(m.Where); err != nil {
				monitor.Problem = err.Error()
			}
		}
		reply.Monitors = append(reply.Monitors, monitor)
	}
	return reply, nil
}

func answerTest(ctx context.Context, c *query.Corpus, q schema.MonitorTestQuery) (*schema.MonitorEvents, error) {
	if isRelay(q.On) {
		return nil, refuse("a monitor of %s has nothing to test: `fqstream trends --history` and `fqstream stories` show what it would have had", q.On)
	}
	top, topErr := topOrAll(q.List)
	condition, conditionErr := complete(q.Condition)
	f, err := filter.New(schema.Filter{Where: q.Where, Since: q.Since, Until: q.Until})
	if err = cmp.Or(topErr, conditionErr, err); err != nil {
		return nil, err
	}
	if condition.On == schema.OnMatch {
		return testMatches(ctx, c, f, top)
	}
	return query.FromChosen(ctx, c, store.NeedDocuments, filter.Filter{}, func(corpus filter.Corpus, _ *filter.Choice) (*schema.MonitorEvents, error) {
		_, notices, choice, err := historySince(corpus, beginning).look(ctx, condition, rhythm.State{Time: beginning}, 0, examplesOf(c))
		if err != nil {
			return nil, err
		}
		period := f.Period(corpus.Snapshot.Tally.Watermark)
		notices = slices.DeleteFunc(notices, func(n schema.Notice) bool {
			return n.Time.UnixMicro() < period.Since || n.Time.UnixMicro() >= period.Until
		})
		return &schema.MonitorEvents{Header: schema.Header{Warning: choice.Warning()}, Total: len(notices), Events: last(notices, top)}, nil
	}, f.Models()...)
}

func testMatches(ctx context.Context, c *query.Corpus, f filter.Filter, top int) (*schema.MonitorEvents, error) {
	return query.FromChosen(ctx, c, store.NeedDocuments, f, func(corpus filter.Corpus, choice *filter.Choice) (*schema.MonitorEvents, error) {
		const noticeBytes = 512
		refs := slices.SortedFunc(choice.Documents.All(), func(a, b counts.Ref) int { return cmp.Compare(a.Written(), b.Written()) })
		reply := &schema.MonitorEvents{Total: len(refs)}
		refs = last(refs, top)
		bytes := len(refs) * (noticeBytes + corpus.Snapshot.Documents.MostCopyBytes())
		if bytes > query.MostBytes {
			return nil, query.TooLarge("give --top or --since")
		}
		for _, ref := range refs {
			reply.Events = append(reply.Events, noticeOf(ref))
		}
		return reply, nil
	})
}

// answerEvents reads back through the log in stretches that double, since one monitor's events may be few among many.
func answerEvents(ctx context.Context, c *query.Corpus, q schema.MonitorEventsQuery) (*schema.MonitorEvents, error) {
	const mostEvents, longestStretch = 10_000, 1 << 15
	top, topErr := query.Top(q.List)
	header, headerErr := c.CommittedHeader(ctx)
	first, end, err := c.Logs[schema.SubjectMonitors].Extent(ctx)
	if err = cmp.Or(topErr, headerErr, err); err == nil && q.Name != "" {
		_, err = c.Monitors.Get(ctx, q.Name)
	}
	if err = cmp.Or(err, query.ReserveEvents(ctx, top)); err != nil {
		return nil, err
	}
	reply, wanted := &schema.MonitorEvents{Header: header}, min(cmp.Or(top, mostEvents), mostEvents)
	for through, stretch := end.Seq, uint64(2*wanted); through >= first && len(reply.Events) < wanted; stretch = min(2*stretch, longestStretch) {
		from, found := max(first, through-min(through, stretch)+1), []schema.Notice{}
		_, err := c.Logs[schema.SubjectMonitors].Each(ctx, from, through, func(_ store.Position, event []byte) {
			var notice schema.Notice
			if json.Unmarshal(event, &notice, lenient) == nil && eventLog.Ours(&notice) && notice.Monitor == cmp.Or(q.Name, notice.Monitor) {
				found = append(found, notice)
			}
		})
		if err != nil {
			return nil, err
		}
		reply.Events, through = append(found, reply.Events...), from-1
	}
	reply.Events = last(reply.Events, wanted)
	reply.Truncated = len(reply.Events) == mostEvents && top != mostEvents
	return reply, nil
}

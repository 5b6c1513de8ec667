package monitors

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/filter"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

const (
	// documentsPerCursor bounds the memory of matching, and what a crash makes the next scorer publish again.
	documentsPerCursor = 2048
	eventsPerPublish   = 1024
	// quietCursor is how often the cursor is written while nothing matches. One for every commit would crowd the events out.
	quietCursor = time.Minute
)

var eventLog = query.Log[store.MonitorCursor, schema.Notice]{
	Subject: schema.SubjectMonitors, Version: store.MonitorVersion,
	Ours: func(notice *schema.Notice) bool { return notice.Monitor != "" },
}

// matcher runs the standing filters on each commit's documents.
type matcher struct {
	c         *query.Corpus
	published func()

	// row is the first written row that has not been matched, and told the first whose matches have not been published.
	// After a restart row may be the earlier, until the ledger has caught up.
	row, told uint64
	ledger    ledger
	// uncounted says that the stored ledger lacks some matches.
	uncounted             bool
	cursorTime, savedTime time.Time

	list *store.MonitorList
	// watching holds the monitors in the index, in its order, and fields the models that they need.
	watching []*store.Monitor
	index    *filter.Index
	fields   []string
	prepared map[string]*filter.Standing // by their text
}

func newMatcher(ctx context.Context, c *query.Corpus, published func()) (*matcher, error) {
	stored, cursorErr := eventLog.Cursor(ctx, c)
	l, ledgerErr := readLedger(ctx, c.Monitors)
	manifest, err := c.Counts.Manifest(ctx)
	if err = cmp.Or(cursorErr, ledgerErr, err); err != nil {
		return nil, err
	}
	// A repair may have taken the corpus back, and its rows will then be used again.
	end := manifest.Tally.NextRow
	for _, p := range l {
		p.Row = min(p.Row, end)
	}
	told := min(cmp.Or(stored, new(store.MonitorCursor)).Row, end)
	return &matcher{c: c, published: published, ledger: l, told: told, row: min(told, l.row())}, nil
}

// step matches what has been committed.
func (m *matcher) step(ctx context.Context) error {
	// The monitors and the models are read after the manifest, so that they are new enough for all its documents.
	manifest, err := m.c.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	list, err := current(ctx, m.c)
	if err = cmp.Or(err, m.c.CheckAnalysis(manifest)); err != nil {
		return err
	}
	settings := m.c.Settings().Jobs[schema.JobMonitors]
	if len(list.All) == 0 || settings.Off {
		return errDone
	}
	m.follow(list)
	if m.row < manifest.Tally.NextRow && len(m.watching) > 0 {
		err = m.withDocuments(ctx, func(corpus filter.Corpus) error {
			return m.c.Urgently(ctx, func() error { return m.matchUpTo(ctx, corpus, manifest.Tally.NextRow) })
		})
		sleep(ctx, time.Duration(settings.Period))
	}
	if err != nil || !m.uncounted || time.Since(m.savedTime) < tick {
		return err
	}
	m.uncounted, m.savedTime = false, time.Now()
	return store.WriteNotes(ctx, m.c.Monitors, m.ledger)
}

// follow indexes the monitors, if they have changed.
func (m *matcher) follow(list *store.MonitorList) {
	if list == m.list {
		return
	}
	var (
		filters  []*filter.Standing
		preparer = filter.NewPreparer(m.c.Settings())
		earlier  = m.prepared
		first    = uint64(math.MaxUint64)
	)
	m.list, m.watching, m.fields, m.prepared = list, nil, nil, map[string]*filter.Standing{}
	for _, monitor := range those(list, func(m *store.Monitor) bool { return m.On == schema.OnMatch && !m.Paused }) {
		f, known := earlier[monitor.Where]
		if !known {
			var err error
			if f, _, err = preparer.Prepare(monitor.Where); err != nil {
				m.c.Log.Warn().Err(err).Str("monitor", monitor.Name).Msg("the monitor's filter no longer suits the corpus")
				f = nil
			}
		}
		if m.prepared[monitor.Where] = f; f != nil {
			m.watching, filters, m.fields = append(m.watching, monitor), append(filters, f), append(m.fields, f.Models()...)
			first = min(first, monitor.From.Row)
		}
	}
	if len(m.watching) > 0 {
		m.row = max(m.row, first)
	}
	slices.Sort(m.fields)
	m.index, m.fields = filter.NewIndex(filters), slices.Compact(m.fields)
	m.ledger.keep(list)
}

// withDocuments lets a model that the corpus is too large for assign nothing, so that it cannot stop the other monitors.
func (m *matcher) withDocuments(ctx context.Context, read func(filter.Corpus) error) error {
	err := m.c.WithDocuments(ctx, store.NeedDocuments, m.fields, read)
	if !schema.HasCode(err, schema.CodeTooLarge) || !slices.Contains(m.fields, filter.Predicted) {
		return err
	}
	m.c.Log.Warn().Err(err).Msg("the monitors go on without predictions")
	m.fields = slices.DeleteFunc(m.fields, func(field string) bool { return field == filter.Predicted })
	return m.withDocuments(ctx, read)
}

func (m *matcher) matchUpTo(ctx context.Context, corpus filter.Corpus, end uint64) error {
	if _, loaded := corpus.Models[filter.Predicted]; !loaded {
		corpus.Models[filter.Predicted] = filter.Model{Values: func(_ counts.Ref, dst []string) []string { return dst }}
	}
	// A relabelled document has a new row, but it is no arrival: it keeps its place in the order of writing.
	refs := slices.DeleteFunc(slices.Collect(corpus.Snapshot.Documents.From(m.row)), func(ref counts.Ref) bool {
		return ref.Written() < m.row || ref.Written() >= end
	})
	slices.SortFunc(refs, func(a, b counts.Ref) int { return cmp.Compare(a.Written(), b.Written()) })
	for m.row < end {
		some, next := refs, end
		if len(refs) > documentsPerCursor {
			some, next = refs[:documentsPerCursor], refs[documentsPerCursor].Written()
		}
		matches, err := m.index.Match(ctx, corpus, some)
		if err == nil {
			err = m.publish(ctx, m.c.Header(corpus.Snapshot.Tally.AsOf), some, matches, next)
		}
		if err != nil {
			return err
		}
		refs = refs[len(some):]
	}
	return nil
}

// publish counts and publishes the matches among the documents written before a row.
func (m *matcher) publish(ctx context.Context, header schema.Header, refs []counts.Ref, matches []filter.Match, next uint64) error {
	var (
		events  [][]byte
		matched bool
		notices = make([]*schema.Notice, len(refs))
	)
	for _, match := range matches {
		monitor := m.watching[match.Filter]
		page := m.ledger.pageOf(monitor)
		for at := range match.Documents.All() {
			ref := refs[at]
			if ref.Seq() <= monitor.From.Seq || ref.Written() < monitor.From.Row {
				continue
			}
			if ref.Written() >= page.Row {
				page.Matches[monitor.ID]++
				m.uncounted = true
			}
			if ref.Written() < m.told {
				continue
			}
			if notices[at] == nil {
				notices[at] = new(noticeOf(ref))
			}
			event, err := encode(m.c, header, monitor, fmt.Sprint(ref.Written()), *notices[at])
			if events, matched = append(events, event), true; err == nil && len(events) == eventsPerPublish {
				events, err = nil, publish(ctx, m.c, events)
			}
			if err != nil {
				return err
			}
		}
	}
	m.row, m.told = next, max(m.told, next)
	for _, p := range m.ledger {
		p.Row = max(p.Row, next)
	}
	if !matched && time.Since(m.cursorTime) < quietCursor {
		return nil
	}
	defer m.published()
	m.cursorTime, m.uncounted = time.Now(), true
	return eventLog.Append(ctx, m.c, nil, events, &store.MonitorCursor{Version: store.MonitorVersion, Row: m.told})
}

// publish writes events that no cursor follows yet.
func publish(ctx context.Context, c *query.Corpus, events [][]byte) error {
	metrics.Results.WithLabelValues(c.Name(), schema.SubjectMonitors).Add(float64(len(events)))
	return c.Logs[schema.SubjectMonitors].Publish(ctx, events)
}

func noticeOf(ref counts.Ref) schema.Notice {
	d := ref.Document()
	notice := schema.Notice{On: schema.OnMatch, Time: timeOf(d.Time), ID: d.ID, Preview: d.Preview, Labels: d.Labels, Tags: d.Tags}
	if d.Meta != "" {
		notice.Meta = []byte(d.Meta)
	}
	return notice
}

func timeOf(microseconds int64) time.Time { return time.UnixMicro(microseconds).UTC() }

// encode returns a monitor's event. key tells it from the monitor's others, and is the same if it is made again.
func encode(c *query.Corpus, header schema.Header, m *store.Monitor, key string, notice schema.Notice) ([]byte, error) {
	notice.Monitor, notice.EventID = m.Name, m.ID+"-"+key
	event, err := query.Encode(schema.MonitorEvent{Header: header, Notice: notice})
	if err != nil || len(event) > c.MessageBytes() { // One document must not stop every monitor.
		header.Truncated, notice.Meta, notice.Labels, notice.Tags, notice.Examples = true, nil, nil, nil, nil
		return query.Encode(schema.MonitorEvent{Header: header, Notice: notice})
	}
	return event, nil
}

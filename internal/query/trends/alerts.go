package trends

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/stories"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// alertCursor is how far the alerts job has come.
type alertCursor struct {
	Version int    `json:"version"`
	AsOf    uint64 `json:"as_of"`
	// QuietUntil is stored only in the first cursor. The alerts up to that time are old news, and are not published.
	QuietUntil *int64 `json:"quiet_until,omitzero"`
	// Replay is stored only by a run that began at the first document.
	Replay *replay `json:"replay,omitzero"`
	// The rule's state is nil until it has first run.
	*State
}

const cursorVersion = 1

var alertLog = query.Log[alertCursor, schema.Alert]{
	Subject: schema.SubjectAlerts, Version: cursorVersion, First: firstCursor,
	Ours: func(alert *schema.Alert) bool { return alert.Term != "" },
}

// firstCursor spares subscribers the alerts of what was fed before a service first served the
// corpus, but for those of its last period. A restored corpus may have sent those too.
func firstCursor(settings schema.Corpus, origin query.Origin) alertCursor {
	cursor := alertCursor{Version: cursorVersion}
	if origin.Tally.NextRow > 0 {
		cursor.QuietUntil = &origin.Tally.Watermark
		if !origin.Restored {
			*cursor.QuietUntil -= time.Duration(settings.Trends.Recent).Microseconds()
		}
	}
	return cursor
}

// progress belongs to the runner of the alerts job.
type progress struct {
	// stored is the log's cursor. reached may be ahead of it, by steps that changed nothing.
	stored, reached *alertCursor
	// hindrance is the last reason that was logged for which no term can alert.
	hindrance string
}

// load takes up the log's cursor, unless it is the one that this scorer went on from.
func (p *progress) load(ctx context.Context, c *query.Corpus) error {
	cursor, err := alertLog.Cursor(ctx, c)
	if err != nil {
		return err
	}
	if cursor = cmp.Or(cursor, new(alertCursor)); cursor.State == nil {
		cursor.State = new(Start())
	}
	// The terms that are up are those of another analyzer. They are found again from the documents, with no alert for what is past.
	if cursor.AsOf != 0 && cursor.AsOf < c.Settings().ReindexedAt {
		cursor.QuietUntil, cursor.State = &cursor.Time, new(Start())
	}
	if p.stored == nil || cursor.AsOf == 0 || cursor.AsOf != p.stored.AsOf || cursor.Time != p.stored.Time {
		p.stored, p.reached = cursor, cursor
	}
	return nil
}

func alertsPosition(ctx context.Context, c *query.Corpus) (uint64, error) {
	p := query.State[progress](c)
	if err := p.load(ctx, c); err != nil {
		return 0, err
	}
	return p.reached.AsOf, nil
}

// publishAlerts evaluates the steps that the watermark has passed. Between steps it loads no document.
func publishAlerts(ctx context.Context, c *query.Corpus, examples int) error {
	settings, err := Settings(c.Settings().Trends, nil, "")
	if err != nil {
		return err
	}
	p, rule, period := query.State[progress](c), NewRule(settings, examples), time.Duration(settings.Recent)
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	if hindrance := tooShortToAlert(manifest.Tally.WindowInForce(c.Settings().Counting), period); hindrance != p.hindrance {
		if p.hindrance = hindrance; hindrance != "" {
			c.Log.Warn().Msg("no term can trend: " + hindrance)
		}
	}
	if !rule.Due(*p.reached.State, manifest.Tally) {
		return nil
	}
	// Another scorer may have written before this one took the lease, so the cursor is read again.
	// If one writes after this, appending at the tail fails.
	tail, err := c.Logs[schema.SubjectAlerts].Tail(ctx)
	if err == nil {
		err = p.load(ctx, c)
	}
	if err != nil {
		return err
	}
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return err
	}
	analyzer, err := c.Analyzer()
	if err != nil {
		return err
	}
	hidden := c.Hidden(nil)
	state, alerts := rule.Advance(snapshot, Scope{Hidden: query.Excluded(snapshot.Terms, analyzer, hidden)}, *p.reached.State)
	next := &alertCursor{Version: cursorVersion, AsOf: snapshot.Tally.AsOf, State: &state}
	if p.reached.Time == beginning {
		next.Replay = newReplay(replayKey(snapshot.Tally, rule, hidden), alerts)
	}
	if until := p.reached.QuietUntil; until != nil {
		alerts = slices.DeleteFunc(alerts, func(alert schema.Alert) bool { return alert.Time.UnixMicro() <= *until })
	}
	// A cursor for every step would crowd the alerts out of their log. A restart evaluates the quiet steps again.
	quiet := len(alerts) == 0 && maps.EqualFunc(state.Up, p.reached.Up, func(_, _ Rise) bool { return true })
	if quiet && state.Time-p.stored.Time < max(period, time.Hour).Microseconds() {
		p.reached = next
		return nil
	}
	if err := stories.NameAlerts(ctx, c, alerts); err != nil {
		return err
	}
	events, err := unsent(alerts, alertLog.Decode(tail.Uncovered), c.Header(next.AsOf), period)
	if err == nil {
		err = alertLog.Append(ctx, c, tail, events, next)
	}
	if err == nil {
		p.stored, p.reached = next, next
	}
	return err
}

// unsent encodes the alerts, but for those that an interrupted run has published.
// Documents that came since may have moved such an alert, so a period's difference is allowed.
func unsent(alerts, uncovered []schema.Alert, header schema.Header, period time.Duration) ([][]byte, error) {
	sent := map[string]time.Time{}
	for _, alert := range uncovered {
		if last, found := sent[alert.Term]; !found || alert.Time.After(last) {
			sent[alert.Term] = alert.Time
		}
	}
	var events [][]byte
	for _, alert := range alerts {
		if last, found := sent[alert.Term]; found && alert.Time.Before(last.Add(period)) {
			continue
		}
		event, err := query.Encode(schema.AlertEvent{Header: header, Alert: alert})
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

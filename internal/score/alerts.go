package score

import (
	"bytes"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/api"
	"github.com/fqstream/fqstream/internal/columnar"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/trend"
	"github.com/fqstream/fqstream/schema"
)

const alertCursorVersion = 1

// alertCursor is how far the alerts job has come. It is stored after the alerts that it covers.
type alertCursor struct {
	Version int    `json:"version"`
	AsOf    uint64 `json:"as_of"`
	// QuietUntil is the watermark of the backup that a corpus was restored from. Alerts up to it are no news.
	QuietUntil *int64 `json:"quiet_until,omitzero"`
	trend.State
}

// trendState belongs to the runner of the alerts job.
type trendState struct {
	// stored is the log's cursor, and storedTime its step.
	stored     []byte
	storedTime int64
	// reached may be ahead of it, by steps that changed nothing.
	reached alertCursor
}

// load takes up the log's cursor, unless it is the one that this scorer went on from.
func (t *trendState) load(ctx context.Context, log *store.Log) error {
	stored, err := log.Cursor(ctx)
	if err != nil || t.reached.Version != 0 && bytes.Equal(stored, t.stored) {
		return err
	}
	cursor := alertCursor{Version: alertCursorVersion, State: trend.Start()}
	if len(stored) > 0 {
		if err = json.Unmarshal(stored, &cursor); cursor.Version > alertCursorVersion {
			return fmt.Errorf("the alerts' cursor has version %d, and was %w", cursor.Version, columnar.ErrTooNew)
		}
		if err != nil {
			return fmt.Errorf("the alerts' cursor: %w: %w", columnar.ErrDamaged, err)
		}
	}
	*t = trendState{stored: stored, storedTime: cursor.Time, reached: cursor}
	return nil
}

func alertsPosition(ctx context.Context, c *corpus) (uint64, error) {
	err := c.trends.load(ctx, c.Alerts)
	return c.trends.reached.AsOf, err
}

// publishAlerts evaluates the steps that the watermark has passed. Between steps it loads no document.
func publishAlerts(ctx context.Context, c *corpus, examples int) error {
	settings, err := trend.Settings(c.Settings().Trends, nil, "")
	if err != nil {
		return err
	}
	t, rule := &c.trends, trend.NewRule(settings, examples)
	manifest, err := c.Manifest(ctx)
	if err != nil || !rule.Due(t.reached.State, manifest.Tally) {
		return err
	}
	// Another scorer may have gone on before this one took the lease.
	if err := t.load(ctx, c.Alerts); err != nil {
		return err
	}
	snapshot, err := c.reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return err
	}
	state, alerts := rule.Advance(snapshot, trend.Scope{}, t.reached.State)
	if until := t.reached.QuietUntil; until != nil {
		alerts = slices.DeleteFunc(alerts, func(alert schema.Alert) bool { return alert.Time.UnixMicro() <= *until })
	}
	next := alertCursor{Version: alertCursorVersion, AsOf: snapshot.Tally.AsOf, State: state}
	// A cursor for every step would crowd the alerts out of their log. A restart evaluates the quiet steps again.
	quiet := len(alerts) == 0 && maps.EqualFunc(state.Up, t.reached.Up, func(_, _ trend.Rise) bool { return true })
	if quiet && state.Time-t.storedTime < max(time.Duration(settings.Recent), time.Hour).Microseconds() {
		t.reached = next
		return nil
	}
	events, err := c.unsent(ctx, alerts, next.AsOf, time.Duration(settings.Recent))
	if err != nil {
		return err
	}
	cursor, err := api.Encode(next)
	if err != nil {
		return err
	}
	if err := c.Alerts.Append(ctx, events, cursor); err != nil {
		return err
	}
	metrics.Results.WithLabelValues(c.Name(), schema.JobAlerts).Add(float64(len(events)))
	*t = trendState{stored: cursor, storedTime: state.Time, reached: next}
	return nil
}

// unsent encodes the alerts, but for those that an interrupted run has published.
// Documents that came since may have moved such an alert, so a period's difference is allowed.
func (c *corpus) unsent(ctx context.Context, alerts []schema.Alert, asOf uint64, period time.Duration) ([][]byte, error) {
	uncovered, err := c.Alerts.Uncovered(ctx)
	if err != nil {
		return nil, err
	}
	sent := map[string]time.Time{}
	for _, alert := range decodeAlerts(uncovered) {
		if last, found := sent[alert.Term]; !found || alert.Time.After(last) {
			sent[alert.Term] = alert.Time
		}
	}
	var events [][]byte
	for _, alert := range alerts {
		if last, found := sent[alert.Term]; found && alert.Time.Before(last.Add(period)) {
			continue
		}
		event, err := api.Encode(schema.AlertEvent{Header: c.Header(asOf), Alert: alert})
		if err != nil {
			return nil, err
		}
		events = append(events, event)
	}
	return events, nil
}

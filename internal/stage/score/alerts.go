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
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/predict"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/trend"
	"github.com/fqstream/fqstream/schema"
)

const alertCursorVersion = 1

// alertCursor is how far the alerts job has come. It is stored after the alerts that it covers.
type alertCursor struct {
	Version int    `json:"version"`
	AsOf    uint64 `json:"as_of"`
	trend.State
}

// trendState belongs to the runner of the alerts job.
type trendState struct {
	// stored is the log's cursor, and storedTime its step.
	stored     []byte
	storedTime int64
	// reached may be ahead of it, by steps that changed nothing.
	reached alertCursor
	// hindrance is the last reason that was logged for which no term can alert.
	hindrance string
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
	t.stored, t.storedTime, t.reached = stored, cursor.Time, cursor
	return nil
}

func alertsPosition(ctx context.Context, c *corpus) (uint64, error) {
	err := c.trends.load(ctx, c.Logs[schema.SubjectAlerts])
	return c.trends.reached.AsOf, err
}

// publishAlerts evaluates the steps that the watermark has passed. Between steps it loads no document.
func publishAlerts(ctx context.Context, c *corpus, examples int) error {
	settings, err := trend.Settings(c.Settings().Trends, nil, "")
	if err != nil {
		return err
	}
	t, rule := &c.trends, trend.NewRule(settings, examples)
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return err
	}
	period := time.Duration(settings.Recent)
	if hindrance := trend.ShortWindow(manifest.Tally.WindowInForce(c.Settings().Counting), period); hindrance != t.hindrance {
		if t.hindrance = hindrance; hindrance != "" {
			c.log.Warn().Msg("no term can trend: " + hindrance)
		}
	}
	if !rule.Due(t.reached.State, manifest.Tally) {
		return nil
	}
	// Another scorer may have gone on before this one took the lease, and the tail fences off one that goes on after.
	tail, err := c.Logs[schema.SubjectAlerts].Tail(ctx)
	if err != nil {
		return err
	}
	if err := t.load(ctx, c.Logs[schema.SubjectAlerts]); err != nil {
		return err
	}
	snapshot, err := c.reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return err
	}
	state, alerts := rule.Advance(snapshot, trend.Scope{}, t.reached.State)
	if t.reached.Time == trend.Start().Time {
		if alerts, err = c.onlyNews(ctx, snapshot, alerts, period); err != nil {
			return err
		}
	}
	next := alertCursor{Version: alertCursorVersion, AsOf: snapshot.Tally.AsOf, State: state}
	// A cursor for every step would crowd the alerts out of their log. A restart evaluates the quiet steps again.
	quiet := len(alerts) == 0 && maps.EqualFunc(state.Up, t.reached.Up, func(_, _ trend.Rise) bool { return true })
	if quiet && state.Time-t.storedTime < max(period, time.Hour).Microseconds() {
		t.reached = next
		return nil
	}
	events, err := c.unsent(alerts, tail.Uncovered, next.AsOf, period)
	if err != nil {
		return err
	}
	cursor, err := api.Encode(next)
	if err != nil {
		return err
	}
	if err := tail.Append(ctx, events, cursor); err != nil {
		return err
	}
	metrics.Results.WithLabelValues(c.Name(), schema.JobAlerts).Add(float64(len(events)))
	t.stored, t.storedTime, t.reached = cursor, state.Time, next
	return nil
}

// onlyNews spares subscribers the alerts of what was fed before a service first served
// the corpus, but for those of its last period. A restored corpus may have sent those too.
func (c *corpus) onlyNews(ctx context.Context, snapshot *counts.Snapshot, alerts []schema.Alert, period time.Duration) ([]schema.Alert, error) {
	origin, err := c.Logs[schema.SubjectPredictions].Origin(ctx)
	if err != nil || len(origin) == 0 {
		return alerts, err
	}
	firstServed, err := predict.DecodeCursor(origin)
	if err != nil {
		return nil, err
	}
	restored, err := c.Docs.Restored(ctx)
	if restored {
		period = 0
	}
	until := trend.WatermarkAtRow(snapshot, firstServed.Row) - period.Microseconds()
	return slices.DeleteFunc(alerts, func(alert schema.Alert) bool { return alert.Time.UnixMicro() <= until }), err
}

// unsent encodes the alerts, but for those that an interrupted run has published.
// Documents that came since may have moved such an alert, so a period's difference is allowed.
func (c *corpus) unsent(alerts []schema.Alert, uncovered [][]byte, asOf uint64, period time.Duration) ([][]byte, error) {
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

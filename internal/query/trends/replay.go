package trends

import (
	"context"
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/schema"
)

// These keep a cursor small, since the job reads it at each commit.
const mostReplayed, mostReplayBytes = 50, 64 << 10

// replay is the end of a corpus's history. The alerts job stores it when it has run from the first document.
// It answers for as long as nothing changes, so that the latest alerts of an archive cost no pass over it.
type replay struct {
	Key string `json:"key"`
	// Alerts has only the ids of their examples, so that no text is copied.
	Alerts []schema.Alert `json:"alerts"`
	// Omitted counts the alerts before those.
	Omitted int `json:"omitted"`
}

// replayKey names all that a history depends on. A repair can lose documents and yet keep as_of, so that alone does not name the counts.
func replayKey(tally counts.Tally, rule Rule, hidden []string) string {
	return fmt.Sprintf("%d %d %d %d %d %g %d %q", tally.AsOf, tally.Gaps, tally.Documents, tally.Tokens, rule.length, rule.margin, rule.examples, hidden)
}

// newReplay returns nil if the alerts are too large to keep.
func newReplay(key string, history []schema.Alert) *replay {
	omitted := max(len(history)-mostReplayed, 0)
	r := &replay{Key: key, Alerts: slices.Clone(history[omitted:]), Omitted: omitted}
	for i, alert := range r.Alerts {
		r.Alerts[i].Examples = nil
		for _, example := range alert.Examples {
			r.Alerts[i].Examples = append(r.Alerts[i].Examples, schema.TrendExample{ID: example.ID})
		}
	}
	if data, err := query.Encode(r); err != nil || len(data) > mostReplayBytes {
		return nil
	}
	return r
}

// replayed returns at least the last so many alerts of the whole corpus's history, or all if that is 0. It returns nil unless the job has stored them.
func replayed(ctx context.Context, c *query.Corpus, s *counts.Snapshot, key string, last int) []schema.Alert {
	cursor, err := alertLog.Cursor(ctx, c)
	if err != nil || cursor == nil || cursor.Replay == nil || cursor.Replay.Key != key {
		return nil
	}
	r := cursor.Replay
	if r.Omitted > 0 && (last == 0 || last > len(r.Alerts)) {
		return nil
	}
	for _, alert := range r.Alerts {
		for i, example := range alert.Examples {
			ref, found := s.Documents.WithID(example.ID)
			if !found {
				return nil
			}
			alert.Examples[i] = query.ExampleOf(ref)
		}
	}
	return r.Alerts
}

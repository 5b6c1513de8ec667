package store

import (
	"context"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/schema"
)

// Monitors and the logs' cursors know where they began, and how far they have come, by sequences and rows. A repair may lose
// the newest of both, and a document that took one of them again would be passed over, or get the id of an earlier event.

// seen returns the last sequence that any log's cursor has dealt with, and a row that is beyond all that the
// cursors and the monitors know of. What cannot be read is left out, so that it stops no repair.
func (c *Corpus) seen(ctx context.Context) (asOf, nextRow uint64) {
	for _, log := range c.Logs {
		var cursor struct {
			AsOf    uint64 `json:"as_of"`
			Row     uint64 `json:"row"`
			NextRow uint64 `json:"next_row"`
		}
		if data, err := log.Cursor(ctx); err == nil && json.Unmarshal(data, &cursor) == nil {
			asOf, nextRow = max(asOf, cursor.AsOf), max(nextRow, cursor.Row, cursor.NextRow)
		}
	}
	for _, monitor := range c.Monitors.readable(ctx) {
		nextRow = max(nextRow, monitor.From.Row)
	}
	return asOf, nextRow
}

func (m Monitors) readable(ctx context.Context) []*Monitor {
	list, err := m.List(ctx, nil)
	if err != nil {
		return nil
	}
	return list.All
}

// rewind has the monitors that began beyond the end of the docs stream begin at that end.
func (m Monitors) rewind(ctx context.Context, r *Repair) error {
	// The end is read last, so that it is not before the start of a monitor that is added meanwhile.
	monitors := m.readable(ctx)
	_, last, err := m.corpus.Docs.Extent(ctx)
	if err != nil {
		return err
	}
	moved := false
	for _, listed := range monitors {
		if listed.Paused || listed.From.Seq <= last {
			continue
		}
		moved = true
		_, err := m.update(ctx, listed.Name, func(monitor *Monitor) (bool, error) {
			monitor.From.Seq = min(monitor.From.Seq, last)
			return monitor.ID == listed.ID, nil
		})
		if err != nil && !schema.HasCode(err, schema.CodeNotFound) {
			return err
		}
	}
	if moved {
		r.did("Had the monitors watch from message %d, since the later ones that they knew of are gone.", last)
		r.MayHaveLostMore = true
	}
	return nil
}

package store

import (
	"context"

	"github.com/fqstream/fqstream/schema"
)

// A monitor knows where it began, and what it has matched, by sequences and rows. A repair may lose the newest of
// both, and a document that took one of them again would be passed over, or get the id of an earlier event.

// rowsSeen returns a row that is beyond all that the monitors know of. What cannot be read is left out, so that it stops no repair.
func (m Monitors) rowsSeen(ctx context.Context) uint64 {
	var cursor MonitorCursor
	if data, err := m.corpus.Logs[schema.SubjectMonitors].Cursor(ctx); err == nil && len(data) > 0 {
		_ = DecodeVersioned(data, MonitorVersion, &cursor)
	}
	for _, monitor := range m.readable(ctx) {
		cursor.Row = max(cursor.Row, monitor.From.Row)
	}
	return cursor.Row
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

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

const (
	// MonitorVersion is the format of a stored monitor, and of the notes that are kept about monitors.
	MonitorVersion = 1
	// MostMonitors is how many a corpus may have.
	MostMonitors = 100_000
)

// Monitor is a standing filter as it is stored. Only its webhook may see URL and Secret.
type Monitor struct {
	Version int    `json:"version"`
	Name    string `json:"name"`
	// ID tells it from an earlier monitor of the same name.
	ID string `json:"id"`
	schema.Condition
	URL    string    `json:"url,omitzero"`
	Secret string    `json:"secret,omitzero"`
	Format string    `json:"format,omitzero"`
	Added  time.Time `json:"added"`
	Paused bool      `json:"paused,omitzero"`
	From   Moment    `json:"from"`
	// LogEnd is the last sequence that its webhook's log had when it was added. What the log drops up to there is no loss to it.
	LogEnd uint64 `json:"log_end,omitzero"`
}

// Moment is where a corpus was when a monitor was added or resumed. What came before is not the monitor's business.
type Moment struct {
	// Seq is the last confirmed message. Row and Watermark are those of the last commit.
	Seq       uint64 `json:"seq"`
	Row       uint64 `json:"row"`
	Watermark int64  `json:"watermark"`
	// Time is the broker's.
	Time time.Time `json:"time"`
}

// MonitorCursor says that the matches among the documents written before Row have been published.
type MonitorCursor struct {
	Version int    `json:"version"`
	Row     uint64 `json:"row"`
}

// Monitors holds a corpus's monitors, each as the last message of a subject. Its stream and the log of their events are made with the first.
type Monitors struct {
	corpus *Corpus
	stream *stream
}

func (m Monitors) cell(name string) cell {
	return cell{m.stream, m.corpus.subject(subjectMonitor, name)}
}

// Provide makes the streams of the monitors and of their events, if either is missing.
func (m Monitors) Provide(ctx context.Context) error {
	if err := m.corpus.Logs[schema.SubjectMonitors].provide(ctx); err != nil {
		return err
	}
	return m.corpus.layout.provide(ctx, m.config())
}

func (m Monitors) config() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name: m.stream.name, Subjects: []string{m.cell("*").subject}, MaxMsgsPerSubject: 1, Replicas: m.corpus.Settings().Storage.Replicas,
	}
}

// Now returns the moment from which a monitor would watch.
func (m Monitors) Now(ctx context.Context) (Moment, error) {
	manifest, err := m.corpus.Counts.Manifest(ctx)
	if err != nil {
		return Moment{}, err
	}
	docs, err := m.corpus.Docs.stream.info(ctx, "")
	if err != nil {
		return Moment{}, err
	}
	return Moment{docs.State.LastSeq, manifest.Tally.NextRow, manifest.Tally.Watermark, docs.TimeStamp.UTC()}, nil
}

// Count returns how many monitors there are.
func (m Monitors) Count(ctx context.Context) (uint64, error) {
	info, err := m.stream.info(ctx, "")
	if err != nil {
		return 0, ignoreMissing(err)
	}
	return info.State.Msgs, nil
}

// Add stores a monitor under a name that is free. It can be repeated with the same monitor.
func (m Monitors) Add(ctx context.Context, monitor *Monitor) error {
	count, err := m.Count(ctx)
	if err == nil && count == 0 {
		err = explain(m.Provide(ctx))
	}
	if err != nil {
		return err
	}
	if count >= MostMonitors {
		return schema.Errorf(schema.CodeTooLarge, "a corpus may have %d monitors: remove some, or join their filters with OR", MostMonitors)
	}
	if err = m.write(ctx, 0, monitor); !errors.Is(err, errConflict) {
		return err
	}
	if stored, err := m.Get(ctx, monitor.Name); err != nil || stored.ID == monitor.ID {
		return err
	}
	return schema.Errorf(schema.CodeBadRequest, "there is a monitor %q already: choose another name, or remove it first", monitor.Name)
}

func (m Monitors) write(ctx context.Context, revision uint64, monitor *Monitor) error {
	data, err := json.Marshal(monitor)
	if err == nil {
		_, err = m.cell(monitor.Name).swap(ctx, revision, data)
	}
	return err
}

// Get returns one monitor.
func (m Monitors) Get(ctx context.Context, name string) (*Monitor, error) {
	monitor, _, err := m.read(ctx, name)
	return monitor, err
}

func (m Monitors) read(ctx context.Context, name string) (*Monitor, uint64, error) {
	if err := schema.CheckMonitorName(name); err != nil {
		return nil, 0, err
	}
	data, revision, err := m.cell(name).read(ctx)
	if err = ignoreMissing(err); err != nil {
		return nil, 0, err
	}
	if revision == 0 {
		return nil, 0, schema.Errorf(schema.CodeNotFound, "there is no monitor %q: `fqstream monitor list` shows them", name)
	}
	monitor, err := decodeMonitor(data)
	return monitor, revision, err
}

func decodeMonitor(data []byte) (*Monitor, error) {
	monitor := new(Monitor)
	if err := DecodeVersioned(data, MonitorVersion, monitor); err != nil {
		return nil, fmt.Errorf("a monitor: %w", err)
	}
	return monitor, nil
}

// Remove deletes a monitor, and returns what it was.
func (m Monitors) Remove(ctx context.Context, name string) (*Monitor, error) {
	monitor, err := m.Get(ctx, name)
	if err != nil {
		return nil, err
	}
	return monitor, m.stream.purge(ctx, jetstream.WithPurgeSubject(m.cell(name).subject))
}

// SetPaused pauses a monitor, or has it watch again from now.
func (m Monitors) SetPaused(ctx context.Context, name string, paused bool) (*Monitor, error) {
	return m.update(ctx, name, func(monitor *Monitor) (changed bool, err error) {
		changed, monitor.Paused = monitor.Paused != paused, paused
		if changed && !paused {
			monitor.From, err = m.Now(ctx)
		}
		return changed, err
	})
}

// update stores a monitor if change says that it has changed it, and begins again if someone else was first.
func (m Monitors) update(ctx context.Context, name string, change func(*Monitor) (bool, error)) (*Monitor, error) {
	for {
		monitor, revision, err := m.read(ctx, name)
		if err != nil {
			return nil, err
		}
		if changed, err := change(monitor); err != nil || !changed {
			return monitor, err
		}
		if err = m.write(ctx, revision, monitor); !errors.Is(err, errConflict) {
			return monitor, err
		}
	}
}

// restore stores the monitors of a backup. They are paused, so that a copy does not post beside its original.
func (m Monitors) restore(ctx context.Context, monitors []*Monitor) error {
	if len(monitors) == 0 {
		return nil
	}
	messages := make([]*nats.Msg, len(monitors))
	for i, monitor := range monitors {
		copied := *monitor
		copied.Paused, copied.ID, copied.LogEnd = true, NewID(), 0
		data, err := json.Marshal(copied)
		if err = cmp.Or(err, schema.CheckMonitorName(copied.Name)); err != nil {
			return err
		}
		messages[i] = &nats.Msg{Subject: m.cell(copied.Name).subject, Data: data}
	}
	for _, config := range []jetstream.StreamConfig{m.corpus.Logs[schema.SubjectMonitors].config(m.config().Replicas), m.config()} {
		if err := m.corpus.layout.createStream(ctx, config); err != nil {
			return err
		}
	}
	return m.stream.publishAll(ctx, messages)
}

// MonitorList is a corpus's monitors at one time. It never changes.
type MonitorList struct {
	// All is in order of name.
	All []*Monitor

	bySubject map[string]*Monitor
	through   uint64
}

// List returns the monitors. Given an earlier list, it reads only what has changed, and returns that same list if nothing has.
func (m Monitors) List(ctx context.Context, earlier *MonitorList) (*MonitorList, error) {
	earlier = cmp.Or(earlier, new(MonitorList))
	info, err := m.stream.info(ctx, "")
	if err != nil {
		return new(MonitorList), ignoreMissing(err)
	}
	if info.State.LastSeq == earlier.through && info.State.Msgs == uint64(len(earlier.All)) {
		return earlier, nil
	}
	list := &MonitorList{bySubject: map[string]*Monitor{}, through: info.State.LastSeq}
	maps.Copy(list.bySubject, earlier.bySubject)
	// A monitor that is paused or resumed meanwhile moves past the end that was seen, so this reads on to the very end.
	err = m.stream.forward(ctx, earlier.through+1, toTheEnd, func(message *jetstream.RawStreamMsg) (err error) {
		list.through = max(list.through, message.Sequence)
		list.bySubject[message.Subject], err = decodeMonitor(message.Data)
		return err
	})
	if err != nil {
		return nil, err
	}
	if len(earlier.All) > 0 && uint64(len(list.bySubject)) != info.State.Msgs { // Some may have been removed.
		if info, err = m.stream.info(ctx, m.cell("*").subject); err != nil {
			return nil, err
		}
		maps.DeleteFunc(list.bySubject, func(subject string, _ *Monitor) bool { return info.State.Subjects[subject] == 0 })
	}
	list.All = slices.SortedFunc(maps.Values(list.bySubject), func(a, b *Monitor) int { return cmp.Compare(a.Name, b.Name) })
	return list, nil
}

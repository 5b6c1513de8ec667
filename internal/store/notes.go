package store

import (
	"context"
	"fmt"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"

	"github.com/fqstream/fqstream/schema"
)

// note is where the monitors' job starts again in some part of its work. Unlike their log it is synced to disk.
func (m Monitors) note(name string) cell {
	return cell{m.corpus.state, m.corpus.subject(subjectStart, "monitors-"+name)}
}

// ReadNote returns the note of this name, or a zero one if there is none. A note is JSON, with a "version".
func ReadNote[T any](ctx context.Context, m Monitors, name string) (*T, error) {
	note := new(T)
	data, revision, err := m.note(name).read(ctx)
	if err != nil || revision == 0 {
		return note, err
	}
	if err := DecodeVersioned(data, MonitorVersion, note); err != nil {
		return nil, fmt.Errorf("the monitors' note %q: %w", name, err)
	}
	return note, nil
}

// WriteNotes replaces notes, by name. There is no fence: a writer that has been replaced can only put an
// older note back, and each note says how far its work had come, so that work is done again.
func WriteNotes[T any](ctx context.Context, m Monitors, notes map[string]*T) error {
	var messages []*nats.Msg
	for name, note := range notes {
		data, err := json.Marshal(note, jsontext.AllowInvalidUTF8(true))
		if err != nil {
			return err
		}
		messages = append(messages, &nats.Msg{Subject: m.note(name).subject, Data: data})
	}
	return m.corpus.state.publishAll(ctx, messages)
}

// NoteOfDeliveries names the [Deliveries] among the notes.
const NoteOfDeliveries = "deliveries"

// Deliveries says how far a corpus's webhooks have come.
type Deliveries struct {
	Version int `json:"version"`
	// Read has, for each log that a webhook follows, the last message that has been shared out.
	Read map[string]Position `json:"read"`
	// Webhooks is by the monitors' ids.
	Webhooks map[string]WebhookCursor `json:"webhooks"`
}

// WebhookCursor is one webhook's place in its log.
type WebhookCursor struct {
	schema.Deliveries
	// First and Last are the sequences that bound its backlog. They are 0 if it has none.
	First uint64 `json:"first,omitzero"`
	Last  uint64 `json:"last,omitzero"`
}

// status returns nil if there are no monitors.
func (m Monitors) status(ctx context.Context) (*schema.MonitorsStatus, error) {
	count, err := m.Count(ctx)
	if count == 0 {
		return nil, err
	}
	deliveries, err := ReadNote[Deliveries](ctx, m, NoteOfDeliveries)
	if err != nil {
		return nil, err
	}
	status := &schema.MonitorsStatus{Monitors: count}
	for _, webhook := range deliveries.Webhooks {
		status.Backlog, status.Lost, status.Failing = status.Backlog+webhook.Backlog, status.Lost+webhook.Lost, status.Failing+min(webhook.Failures, 1)
	}
	return status, nil
}

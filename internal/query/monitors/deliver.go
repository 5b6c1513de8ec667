package monitors

import (
	"cmp"
	"context"
	"maps"
	"math"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/monitors/webhook"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// dispatcher reads each log once, and shares its events out among the webhooks' outboxes.
// The events stay in their log, so its size is what bounds a backlog.
type dispatcher struct {
	c      *query.Corpus
	client *webhook.Client
	// stored is the note as it was last read or written.
	stored *store.Deliveries
	saved  time.Time
	// read has the last message that has been shared out, of each log that is followed.
	read     map[string]store.Position
	list     *store.MonitorList
	outboxes map[string]*outbox // by their monitors' ids
	senders  sync.WaitGroup
}

// subjectOf returns the log that a monitor's events are in.
func subjectOf(m *store.Monitor) string {
	if isRelay(m.On) {
		return m.On
	}
	return schema.SubjectMonitors
}

// deliver posts events until ctx ends. It looks for new ones at each signal and each tick.
func deliver(ctx context.Context, c *query.Corpus, published <-chan struct{}) error {
	stored, err := store.ReadNote[store.Deliveries](ctx, c.Monitors, store.NoteOfDeliveries)
	if err != nil {
		return err
	}
	d := &dispatcher{c: c, client: webhook.NewClient(c.WebhookHosts, webhook.Timeout), stored: stored, read: map[string]store.Position{}, outboxes: map[string]*outbox{}}
	defer d.client.Close()
	whole := false
	err = repeat(ctx, published, func(ctx context.Context) error {
		err := d.step(ctx)
		whole = whole || err == nil
		return err
	})
	for _, o := range d.outboxes {
		o.close()
	}
	d.senders.Wait()
	if whole && c.Conn().IsConnected() { // So that a scorer that is stopped repeats no post.
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), tick)
		defer cancel()
		_ = d.save(ctx) // If this fails, the last posts are repeated.
	}
	return err
}

func (d *dispatcher) step(ctx context.Context) error {
	// The monitors are read after the logs' ends, so that none of those events belongs to a webhook that is not known yet.
	type extent struct {
		first uint64
		last  store.Position
	}
	extents := map[string]extent{}
	for subject := range d.read {
		first, last, err := d.c.Logs[subject].Extent(ctx)
		if extents[subject] = (extent{first, last}); err != nil {
			return err
		}
	}
	list, err := current(ctx, d.c)
	if err != nil {
		return err
	}
	d.follow(ctx, list)
	followers := map[string][]*outbox{}
	for _, o := range d.outboxes {
		followers[subjectOf(o.monitor.Load())] = append(followers[subjectOf(o.monitor.Load())], o)
	}
	maps.DeleteFunc(d.read, func(subject string, _ store.Position) bool { return followers[subject] == nil })
	again := false
	for subject, outboxes := range followers {
		if e, followed := extents[subject]; followed {
			err = d.share(ctx, subject, outboxes, e.first, e.last)
		} else {
			again, err = true, d.recover(ctx, subject, outboxes)
		}
		if err != nil {
			return err
		}
	}
	switch {
	case again:
		return d.step(ctx)
	case time.Since(d.saved) < tick/2:
		return nil
	}
	return d.save(ctx)
}

// follow gives each webhook an outbox, and closes those of removed monitors.
func (d *dispatcher) follow(ctx context.Context, list *store.MonitorList) {
	if list == d.list {
		return
	}
	earlier := d.outboxes
	d.list, d.outboxes = list, map[string]*outbox{}
	for _, m := range those(list, hasWebhook) {
		o := earlier[m.ID]
		if delete(earlier, m.ID); o == nil {
			var sending context.Context
			o, sending = newOutbox(ctx, d.c, m, d.stored.Webhooks[m.ID].Deliveries)
			d.senders.Go(func() { o.send(sending, d.client) })
		}
		o.update(m)
		d.outboxes[m.ID] = o
	}
	for _, o := range earlier {
		o.close()
	}
}

// recover begins to follow a log, and finds again the backlogs that the stored note describes.
func (d *dispatcher) recover(ctx context.Context, subject string, outboxes []*outbox) (err error) {
	log := d.c.Logs[subject]
	read, known := d.stored.Read[subject]
	if !known {
		oldest := slices.MinFunc(outboxes, func(a, b *outbox) int { return a.monitor.Load().Added.Compare(b.monitor.Load().Added) }).monitor.Load()
		if read.Seq, err = log.SeqAt(ctx, oldest.Added); err == nil { // That passes over what has been dropped since, which must be reported.
			d.read[subject] = store.Position{Seq: min(read.Seq, oldest.LogEnd), Time: oldest.Added}
		}
		return err
	}
	surviving, survivingErr := log.Surviving(ctx, read)
	first, _, err := log.Extent(ctx)
	if err = cmp.Or(survivingErr, err); err != nil {
		return err
	}
	from := uint64(math.MaxUint64)
	for _, o := range outboxes {
		from = min(from, cmp.Or(d.stored.Webhooks[o.id].First, from))
	}
	found := map[*outbox][]uint64{}
	_, err = d.each(ctx, subject, outboxes, from, surviving, func(o *outbox, at store.Position) {
		if stored := d.stored.Webhooks[o.id]; stored.First <= at.Seq && at.Seq <= stored.Last {
			found[o] = append(found[o], at.Seq)
		}
	})
	if err != nil {
		return err
	}
	for _, o := range outboxes {
		stored := d.stored.Webhooks[o.id]
		// What a crash took from the log's end is written again, after what survives. That is not certain of a log that is gone.
		onlyTheEnd := stored.Last > surviving && min(stored.First, surviving) >= first
		if o.add(found[o]); !onlyTheEnd {
			o.lose(stored.Backlog - min(stored.Backlog, uint64(len(found[o]))))
		}
	}
	d.read[subject] = store.Position{Seq: surviving, Time: read.Time}
	return nil
}

// share gives the outboxes what has been written to a log since it was last read.
func (d *dispatcher) share(ctx context.Context, subject string, outboxes []*outbox, first uint64, last store.Position) error {
	read, found := d.read[subject], map[*outbox][]uint64{}
	if last.Seq < read.Seq {
		return schema.Errorf(schema.CodeUnavailable, "the log of %s has lost its end", subject) // Beginning again finds out how much.
	}
	gaps, err := d.each(ctx, subject, outboxes, read.Seq+1, last.Seq, func(o *outbox, at store.Position) {
		if m := o.monitor.Load(); !isRelay(m.On) || !m.Paused && at.Time.After(m.From.Time) {
			found[o] = append(found[o], at.Seq)
		}
	})
	if err != nil {
		return err
	}
	for _, o := range outboxes {
		o.missed(gaps, read)
		o.dropBefore(first)
		o.add(found[o])
		o.logLoss(lossLogPause)
	}
	if last.Seq > read.Seq {
		d.read[subject] = last
	}
	return nil
}

// each passes some of a log's events to visit, once for each outbox that they may belong in.
func (d *dispatcher) each(ctx context.Context, subject string, outboxes []*outbox, from, through uint64, visit func(*outbox, store.Position)) ([]store.Gap, error) {
	return d.c.Logs[subject].Each(ctx, from, through, func(at store.Position, event []byte) {
		if subject != schema.SubjectMonitors {
			for _, o := range outboxes {
				visit(o, at)
			}
			return
		}
		var head struct {
			EventID string `json:"event_id"`
		}
		_ = json.Unmarshal(event, &head, lenient) // What others publish here has no monitor's id.
		id, _, _ := strings.Cut(head.EventID, "-")
		if o := d.outboxes[id]; o != nil && !isRelay(o.monitor.Load().On) {
			visit(o, at)
		}
	})
}

// save stores how far each webhook has come, if that has changed.
func (d *dispatcher) save(ctx context.Context) error {
	note := &store.Deliveries{Version: store.MonitorVersion, Read: maps.Clone(d.read), Webhooks: map[string]store.WebhookCursor{}}
	for id, o := range d.outboxes {
		note.Webhooks[id] = o.cursor()
	}
	if maps.Equal(note.Read, d.stored.Read) && maps.Equal(note.Webhooks, d.stored.Webhooks) {
		return nil
	}
	d.stored, d.saved = note, time.Now()
	return store.WriteNotes(ctx, d.c.Monitors, map[string]*store.Deliveries{store.NoteOfDeliveries: note})
}

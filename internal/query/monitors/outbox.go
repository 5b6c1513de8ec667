package monitors

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/fqstream/fqstream/internal/guard"
	"github.com/fqstream/fqstream/internal/metrics"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/query/monitors/webhook"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// lossLogPause keeps a log that overflows for hours from giving a line every second.
const lossLogPause = time.Minute

// outbox is one webhook's backlog. It has a goroutine of its own, so a dead receiver holds up no other.
type outbox struct {
	c        *query.Corpus
	id, name string
	monitor  atomic.Pointer[store.Monitor]
	// wake signals an event or a change of the monitor, and resumed cuts the pause after a failure short.
	wake, resumed chan struct{}
	stop          context.CancelFunc

	mu sync.Mutex
	// waiting holds the events' sequences in their log. The first stays until it has been delivered.
	waiting []uint64
	status  schema.Deliveries
	// logged is the total lost that was last logged, and warned is when.
	logged uint64
	warned time.Time
}

// newOutbox also returns the context to send under, which ends when the outbox is closed.
func newOutbox(ctx context.Context, c *query.Corpus, m *store.Monitor, status schema.Deliveries) (*outbox, context.Context) {
	o := &outbox{c: c, id: m.ID, name: m.Name, wake: make(chan struct{}, 1), resumed: make(chan struct{}, 1), status: status, logged: status.Lost}
	o.monitor.Store(m)
	metrics.WebhookLost.WithLabelValues(c.Name()).Add(0) // An alert rule sees a counter's first rise only if it has seen its zero.
	ctx, o.stop = context.WithCancel(ctx)
	return o, ctx
}

func signal(waiter chan<- struct{}) {
	select {
	case waiter <- struct{}{}:
	default:
	}
}

func (o *outbox) update(m *store.Monitor) {
	if earlier := o.monitor.Swap(m); !earlier.From.Time.Equal(m.From.Time) {
		signal(o.resumed)
		signal(o.wake)
	}
}

func (o *outbox) close() {
	o.stop()
	o.logLoss(0)
	metrics.WebhookBacklog.DeleteLabelValues(o.c.Name(), o.name)
}

func (o *outbox) add(seqs []uint64) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.waiting = append(o.waiting, seqs...); len(seqs) > 0 {
		signal(o.wake)
	}
	metrics.WebhookBacklog.WithLabelValues(o.c.Name(), o.name).Set(float64(len(o.waiting)))
}

// dropBefore counts as lost the events that the log no longer has.
func (o *outbox) dropBefore(first uint64) {
	o.mu.Lock()
	dropped, _ := slices.BinarySearch(o.waiting, first)
	o.waiting = o.waiting[dropped:]
	o.mu.Unlock()
	o.lose(uint64(dropped))
}

// lose is the one way to count a loss, so that the list, the status, the log and the metric agree.
func (o *outbox) lose(events uint64) {
	if events == 0 {
		return
	}
	metrics.WebhookLost.WithLabelValues(o.c.Name()).Add(float64(events))
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status.Lost += events
}

// logLoss logs the total lost if it has risen, and if a pause has passed since the last time.
func (o *outbox) logLoss(pause time.Duration) {
	o.mu.Lock()
	defer o.mu.Unlock()
	if o.status.Lost > o.logged && time.Since(o.warned) >= pause {
		o.logged, o.warned = o.status.Lost, time.Now()
		o.c.Log.Error().Str("monitor", o.name).Uint64("lost", o.logged).Msg("the log of events has dropped some that a webhook had not delivered")
	}
}

// missed counts the messages after read that the log dropped before anyone had seen whose they were.
// Each that may have been this webhook's counts as lost, since too high a figure is better than a silent loss.
func (o *outbox) missed(gaps []store.Gap, read store.Position) {
	m, start, messages := o.monitor.Load(), read.Seq, uint64(0)
	if m.Added.After(read.Time) { // Otherwise LogEnd is past, or is of a log that has since been made again.
		start = m.LogEnd
	}
	for _, gap := range gaps {
		messages += gap.Through - min(max(gap.After, start), gap.Through)
	}
	if messages == 0 || isRelay(m.On) && m.Paused {
		return
	}
	o.lose(messages)
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status.LastError = fmt.Sprintf("the log dropped %d messages before they were read: all count as lost, though some may not have been this webhook's", messages)
	o.status.LastFailed = time.Now().UTC()
}

func (o *outbox) cursor() store.WebhookCursor {
	o.mu.Lock()
	defer o.mu.Unlock()
	cursor := store.WebhookCursor{Deliveries: o.status}
	if cursor.Backlog = uint64(len(o.waiting)); cursor.Backlog > 0 {
		cursor.First, cursor.Last = o.waiting[0], o.waiting[len(o.waiting)-1]
	}
	return cursor
}

// send posts the backlog in order until ctx ends.
func (o *outbox) send(ctx context.Context, client *webhook.Client) {
	// A new scorer begins with short pauses, since whoever started it may have mended the fault.
	for failures := 0; ctx.Err() == nil; {
		m, seq := o.monitor.Load(), o.cursor().First
		if seq == 0 || m.Paused {
			select {
			case <-o.wake:
			case <-ctx.Done():
			}
			continue
		}
		err := guard.Run(func() error { return o.post(ctx, client, m, seq) })
		if err == nil || ctx.Err() != nil {
			failures = 0
			continue
		}
		failures++
		o.failed(err, failures == 1)
		select {
		case <-time.After(webhook.Pause(failures)):
		case <-o.resumed:
			failures = 0
		case <-ctx.Done():
		}
	}
}

// post delivers the event at a sequence, and takes it off the backlog.
func (o *outbox) post(ctx context.Context, client *webhook.Client, m *store.Monitor, seq uint64) error {
	event, err := o.c.Logs[subjectOf(m)].Event(ctx, seq)
	if err != nil {
		return err
	}
	if event == nil {
		o.dropBefore(seq + 1)
		return nil
	}
	id, body, ours := message(o.c.Name(), m, event)
	if ours {
		if err := client.Post(ctx, targetOf(m), id, body); err != nil {
			return err
		}
		metrics.WebhookPosts.WithLabelValues(o.c.Name(), "delivered").Inc()
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	if len(o.waiting) > 0 && o.waiting[0] == seq { // Otherwise the log dropped it meanwhile, and it has been counted as lost.
		if o.waiting = o.waiting[1:]; ours {
			o.status.Delivered, o.status.LastDelivered, o.status.Failures = o.status.Delivered+1, time.Now().UTC(), 0
		}
	}
	return nil
}

func (o *outbox) failed(err error, first bool) {
	metrics.WebhookPosts.WithLabelValues(o.c.Name(), "failed").Inc()
	if first {
		o.c.Log.Warn().Err(err).Str("monitor", o.name).Msg("a webhook's post failed, and will be tried again")
	}
	o.mu.Lock()
	defer o.mu.Unlock()
	o.status.Failures, o.status.LastError, o.status.LastFailed = o.status.Failures+1, fmt.Sprintf("%.200s", err), time.Now().UTC()
}

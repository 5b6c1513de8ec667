package store

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	leasePrefix = "fq._leases."
	// LeaseLife is how long a lease outlasts its last renewal.
	LeaseLife = 6 * time.Second
	// LeaseRenewal is how often a holder must call [Lease.Hold].
	LeaseRenewal = 2 * time.Second
)

// UntilBeat returns the time to the next multiple of period. Polls that keep the beat share
// their wake-ups and system calls, which are most of what an idle corpus costs.
func UntilBeat(period time.Duration) time.Duration {
	return period - time.Duration(time.Now().UnixNano())%period
}

// ErrLeaseLost means that another worker holds the lease now.
var ErrLeaseLost = errors.New("another worker has taken the lease")

// Lease keeps two workers from doing the same work. It is no fence: a paused
// holder does not know that it has expired. It is not for concurrent use.
type Lease struct {
	catalog  *Catalog
	cell     cell
	holder   string
	revision uint64
}

// Lease returns the lease on one kind of work for this corpus, which holder does not yet hold.
func (c *Corpus) Lease(work, holder string) *Lease {
	return &Lease{catalog: c.catalog, cell: cell{c.catalog.leases, leasePrefix + c.Settings().Incarnation + "." + work}, holder: holder}
}

// Seat returns one of the leases, numbered from 0, by which the workers of a stage hold this corpus.
func (c *Corpus) Seat(stage string, number int, holder string) *Lease {
	if number > 0 {
		stage += "-" + strconv.Itoa(number)
	}
	return c.Lease(stage, holder)
}

// Seated returns the workers of a stage that have a [Corpus.Seat].
func (c *Corpus) Seated(ctx context.Context, stage string) ([]string, error) {
	subjects, err := c.catalog.leases.subjects(ctx, c.Lease("*", "").cell.subject)
	if err != nil {
		return nil, ignoreMissing(err)
	}
	var holders []string
	first := c.Seat(stage, 0, "").cell.subject
	for _, subject := range subjects {
		if subject != first && !strings.HasPrefix(subject, first+"-") {
			continue
		}
		holder, revision, err := cell{c.catalog.leases, subject}.read(ctx)
		if err != nil {
			return nil, err
		}
		if revision != 0 { // Otherwise the lease has just expired.
			holders = append(holders, string(holder))
		}
	}
	return holders, nil
}

// provisionLeases makes the stream of leases. It lives in memory, so that none outlasts the broker.
func (c *Catalog) provisionLeases(ctx context.Context) error {
	replicas := 1
	info, err := c.entries.info(ctx, "")
	if err == nil {
		replicas = info.Config.Replicas
	} else if ignoreMissing(err) != nil {
		return err // A guess could strip the stream of its replicas.
	} else if err := c.checkAlone(ctx); err != nil {
		return err
	}
	return explainLimit(declare(ctx, c.js, jetstream.StreamConfig{
		Name: c.leases.name, Subjects: []string{leasePrefix + ">"}, Storage: jetstream.MemoryStorage,
		MaxMsgsPerSubject: 1, MaxAge: LeaseLife, Replicas: replicas,
	}, c.js.CreateOrUpdateStream))
}

// Vacant reports whether no other worker holds the lease.
func (l *Lease) Vacant(ctx context.Context) (bool, error) {
	holder, revision, err := l.cell.read(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		err = l.catalog.provisionLeases(ctx)
	}
	if err != nil || revision != 0 && string(holder) != l.holder {
		l.revision = 0
		return false, err
	}
	l.revision = revision
	return true, nil
}

// Hold takes or renews the lease, and reports whether that succeeded.
func (l *Lease) Hold(ctx context.Context) (bool, error) {
	if l.revision != 0 && l.swap(ctx) == nil {
		return true, nil
	}
	if vacant, err := l.Vacant(ctx); !vacant {
		return false, err
	}
	err := l.swap(ctx)
	if errors.Is(err, errConflict) {
		return false, nil
	}
	return err == nil, err
}

func (l *Lease) swap(ctx context.Context) (err error) {
	l.revision, err = l.cell.swap(ctx, l.revision, []byte(l.holder))
	return err
}

// Keep renews a held lease while work runs, and cancels it if another worker takes over.
func (l *Lease) Keep(ctx context.Context, work func(context.Context) error) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	done := make(chan error, 1)
	go func() { done <- work(ctx) }()
	for {
		select {
		case err := <-done:
			if errors.Is(context.Cause(ctx), ErrLeaseLost) {
				return ErrLeaseLost
			}
			return err
		case <-time.After(UntilBeat(LeaseRenewal)):
			// An error says nothing of who holds the lease, and the work has its own fence.
			if held, err := l.Hold(ctx); !held && err == nil {
				cancel(ErrLeaseLost)
			}
		}
	}
}

// Release lets another worker take over without waiting for the lease to expire.
// It works after ctx is cancelled.
func (l *Lease) Release(ctx context.Context) {
	if l.revision == 0 || !l.catalog.Conn().IsConnected() {
		return
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = l.cell.clear(ctx, l.revision) // If this fails, the lease expires.
	l.revision = 0
}

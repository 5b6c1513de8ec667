package stories

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"sync/atomic"

	"github.com/dustin/go-humanize"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/query"
	"github.com/fqstream/fqstream/internal/store"
)

const (
	journalKind = "stories"
	// stepDocuments bounds the work between two writes of the journal, which is what a crash or a query's time-out can lose.
	stepDocuments = memoryRows / 2
	// shortBacklog is the most that a query assigns before it answers, unless it asks for a fresh answer.
	shortBacklog = 50_000
)

// keeper holds a scorer's copy of the journal. Any scorer may extend that, by compare-and-set.
type keeper struct {
	// reading guards the change of ledger, and assigning the follower.
	reading, assigning query.Turn
	ledger             atomic.Pointer[Ledger]
	follower           *follower
}

// Latest returns the stored ledger.
func Latest(ctx context.Context, c *query.Corpus) (*Ledger, error) {
	k := query.State[keeper](c)
	if err := k.reading.Take(ctx); err != nil {
		return nil, err
	}
	defer k.reading.Give()
	var failed store.Journal
	for {
		journal, err := c.Models.Journal(ctx, journalKind, format)
		ledger := k.ledger.Load()
		if err != nil || ledger != nil && ledger.journal.Same(journal) {
			return ledger, err
		}
		if journal.Same(failed) {
			if journal.Rows > 0 {
				c.Log.Warn().Msg("the stored stories are damaged, and will be found again")
			}
			journal = journal.Emptied(format)
		}
		if ledger == nil || ledger.journal.Edition != journal.Edition {
			ledger = newLedger()
		}
		data, err := c.Models.ReadJournal(ctx, journal, ledger.bytes)
		if err == nil {
			if ledger, err = ledger.with(journal, data); err != nil {
				k.ledger.Store(nil) // Some of the records are in what it shares with the next.
			}
		}
		if !errors.Is(err, store.ErrModelUnusable) {
			if err == nil {
				k.ledger.Store(ledger)
			}
			return ledger, err
		}
		failed = journal // A part may have been retired meanwhile, so the pointer is read again.
	}
}

// Current returns a ledger of at least the documents that are committed now. It assigns those that have no story yet.
func Current(ctx context.Context, c *query.Corpus) (*Ledger, error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err != nil {
		return nil, err
	}
	if ledger, err := Latest(ctx, c); err != nil || ledger.journal.Rows >= manifest.Tally.NextRow {
		return ledger, err
	}
	k := query.State[keeper](c)
	if err := k.assigning.Take(ctx); err != nil {
		return nil, err
	}
	defer k.assigning.Give()
	for {
		ledger, err := Latest(ctx, c)
		if err != nil || ledger.journal.Rows >= manifest.Tally.NextRow {
			return ledger, err
		}
		if err = k.advance(ctx, c, ledger); err != nil {
			k.follower = nil // It may hold what was never stored.
		}
		if err != nil && !errors.Is(err, store.ErrJournalOvertaken) {
			return nil, err
		}
	}
}

// advance assigns the documents of the newest snapshot, step by step.
func (k *keeper) advance(ctx context.Context, c *query.Corpus, ledger *Ledger) error {
	snapshot, err := c.Reader.Snapshot(ctx, store.NeedDocuments)
	if err != nil {
		return err
	}
	defer runtime.KeepAlive(snapshot)
	for refs := arrivals(snapshot.Documents, ledger.journal.Rows); ledger.journal.Rows < snapshot.Tally.NextRow; {
		step, reached := refs, snapshot.Tally
		if len(refs) > stepDocuments {
			step, reached = refs[:stepDocuments], counts.Tally{AsOf: ledger.journal.AsOf, NextRow: refs[stepDocuments].Written()}
		}
		// If another scorer has gone on meanwhile, its merges are not in the tracker.
		if refs = refs[len(step):]; k.follower == nil || k.follower.next != ledger.journal.Rows {
			k.follower = newFollower(ledger, snapshot)
		} else {
			k.follower.noteRelabels(ledger, snapshot.Documents)
		}
		records := k.follower.assign(step, reached.NextRow, snapshot, breakingRule(c.Settings().Trends), func(done int) { c.GiveWay(ctx, done) })
		written, err := c.Models.Extend(ctx, journalKind, ledger.journal, store.Addition{
			Data: records, Reached: reached, Shrink: func(whole []byte) []byte { return shrink(whole, snapshot.Documents) },
		})
		if errors.Is(err, store.ErrModelUnusable) {
			k.ledger.Store(nil) // Reading it all again finds the damage.
			return store.ErrJournalOvertaken
		}
		if err != nil {
			return err
		}
		if ledger, err = Latest(ctx, c); err != nil || !ledger.journal.Same(written) {
			return err
		}
		// Before the step, a new follower would lack the documents that it replaces, and their stories would begin and break again.
		if k.follower.stale(snapshot.Tally.Documents) {
			k.follower = newFollower(ledger, snapshot)
		}
	}
	return nil
}

// recent is [Current] unless that would take long. It then returns the stored ledger, and says what that lacks.
func recent(ctx context.Context, c *query.Corpus) (ledger *Ledger, lacks string, err error) {
	manifest, err := c.Counts.Manifest(ctx)
	if err == nil {
		ledger, err = Latest(ctx, c)
	}
	if err != nil {
		return nil, "", err
	}
	if backlog := min(manifest.Tally.NextRow-min(ledger.journal.Rows, manifest.Tally.NextRow), manifest.Tally.Documents); backlog > shortBacklog {
		return ledger, fmt.Sprintf("up to %s of the newest documents have no story yet: `fqstream stories --fresh` waits for them", humanize.Comma(int64(backlog))), nil
	}
	ledger, err = Current(ctx, c)
	return ledger, "", err
}

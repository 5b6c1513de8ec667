package query

import (
	"cmp"
	"context"
	"reflect"
	"runtime"
	"sync"
	"sync/atomic"

	"github.com/rs/zerolog"

	"github.com/fqstream/fqstream/internal/cores"
	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// Corpus is what a scorer holds of one corpus.
type Corpus struct {
	*store.Corpus
	Reader *store.Reader
	Log    zerolog.Logger
	// Alive ends when the corpus is dropped or the process stops.
	Alive context.Context
	// Service is false in a short command, which nobody relies on for events.
	Service bool
	// Fields holds the fields of filters that models supply.
	Fields []Field
	// WebhookHosts lists where the operator lets monitors post.
	WebhookHosts []string

	heavy, urgent Turn
	// awaited counts the queries that wait for the heavy turn.
	awaited atomic.Int32
	states  sync.Map // by reflect.Type
	// era is the reader's, as of the states.
	era atomic.Int64
}

// State returns what a package of questions keeps for a corpus between calls. It begins as T's zero value.
func State[T any](c *Corpus) *T {
	if era := c.Reader.Era(); c.era.Swap(era) != era {
		c.states.Clear()
	}
	state, found := c.states.Load(reflect.TypeFor[T]())
	if !found {
		state, _ = c.states.LoadOrStore(reflect.TypeFor[T](), new(T))
	}
	return state.(*T)
}

// Analyzer returns a new analyzer with the corpus's settings, for one goroutine.
func (c *Corpus) Analyzer() (*analysis.Analyzer, error) { return batch.NewAnalyzer(c.Settings()) }

// CommittedHeader returns the header of an answer that reads no counts.
func (c *Corpus) CommittedHeader(ctx context.Context) (schema.Header, error) {
	manifest, err := c.Counts.Manifest(ctx)
	return c.Header(manifest.Tally.AsOf), cmp.Or(err, c.CheckAnalysis(manifest))
}

// computing bounds the queries that compute at once, and so the scratch memory that they take.
var computing = make(chan struct{}, 2*cores.Count())

// FromSnapshot returns what compute makes of the newest snapshot, under that snapshot's header.
func FromSnapshot[R any](ctx context.Context, c *Corpus, need store.Need, compute func(*counts.Snapshot) (*R, error)) (*R, error) {
	snapshot, err := c.Reader.Snapshot(ctx, need)
	if err != nil {
		return nil, err
	}
	return Compute(ctx, c, snapshot, compute)
}

// Compute is [FromSnapshot] for a snapshot in hand. It first waits for the answer's memory, and then for a core.
func Compute[R any](ctx context.Context, c *Corpus, snapshot *counts.Snapshot, compute func(*counts.Snapshot) (*R, error)) (*R, error) {
	if share := shareOf(ctx); share != nil && share.estimate != nil {
		if err := Reserve(ctx, share.estimate(snapshot)); err != nil {
			return nil, err
		}
	}
	if err := enter(ctx, computing); err != nil {
		return nil, err
	}
	defer func() { <-computing }()
	defer runtime.KeepAlive(snapshot) // Its inverted lists may be mapped files, which last only as long as it does.
	reply, err := compute(snapshot)
	if err != nil {
		return nil, err
	}
	header := c.Header(snapshot.Tally.AsOf)
	header.Warning = Header(reply).Warning
	*Header(reply) = header
	return reply, nil
}

// catchUp waits for the commit of every message that a query must include.
func (c *Corpus) catchUp(ctx context.Context, q schema.Query) error {
	if q.MinAsOf != nil && *q.MinAsOf == 0 {
		return nil
	}
	_, wanted, err := c.Docs.Extent(ctx)
	if err != nil {
		return err
	}
	if q.MinAsOf != nil {
		if *q.MinAsOf > wanted {
			return schema.Errorf(schema.CodeBadRequest, "min_as_of is %d, but the stream ends at %d: give a confirmed sequence", *q.MinAsOf, wanted)
		}
		wanted = *q.MinAsOf
	}
	if wanted > 0 && wanted <= c.Reader.AsOf() {
		return nil
	}
	manifest, err := c.Counts.WaitFor(ctx, wanted)
	return cmp.Or(err, c.CheckAnalysis(manifest))
}

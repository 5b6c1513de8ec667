package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/head"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// reindexWork names the lease of whoever waits for a re-analysis. The aggregator gives the work up when that lapses.
const reindexWork = "reindex"

// ErrReindexing means that another re-analysis of the corpus is under way, or was when this one was asked for.
var ErrReindexing = errors.New("another reindex came first: wait for it to end, and see with `fqstream config` whether this one is still needed")

// Reindex has the aggregator analyze every kept text again, and returns when the corpus has switched to the result.
// If ctx ends before that, the work is given up. progress, which may be nil, hears how many documents are done.
func (c *Corpus) Reindex(ctx context.Context, change schema.Reindex, progress func(done, total uint64)) (*schema.Reindexed, error) {
	manifest, err := Retry(ctx, c.Conn(), c.Counts.Manifest)
	if err != nil {
		return nil, err
	}
	request, err := c.reindexRequest(manifest.Analysis.over(c.Settings()), change)
	if err != nil {
		return nil, err
	}
	lease := c.Lease(reindexWork, request.ID)
	defer lease.Release(ctx)
	if err = outlast(ctx, lease); err == nil {
		err = lease.Keep(ctx, func(ctx context.Context) (err error) {
			manifest, err = c.Counts.awaitSwitch(ctx, request, progress)
			return err
		})
	}
	if errors.Is(err, ErrLeaseLost) {
		err = ErrReindexing
	}
	if err == nil {
		_, err = Retry(ctx, c.Conn(), func(ctx context.Context) (struct{}, error) { return struct{}{}, c.followAnalysis(ctx, manifest) })
	}
	if err != nil {
		return nil, fmt.Errorf("reindex corpus %q: %w", c.Name(), err)
	}
	tally := manifest.Tally
	return &schema.Reindexed{Header: c.Header(tally.AsOf), Documents: tally.Documents, Terms: tally.Terms, Tokens: tally.Tokens}, nil
}

func (c *Corpus) reindexRequest(settings schema.Corpus, change schema.Reindex) (request counts.Reindex, err error) {
	if !settings.Counting.KeepText {
		return request, fmt.Errorf("corpus %q keeps no text to analyze again: feed its documents to a new corpus, which keeps text unless it is made with --no-keep-text", c.Name())
	}
	if settings.Analyzer, err = analysis.Changed(settings.Analyzer, change); err != nil {
		return request, schema.Errorf(schema.CodeBadRequest, "%v", err)
	}
	request = counts.Reindex{ID: NewID(), From: settings.ReindexedAt, Analyzer: fenced(settings).Analyzer, Phrases: settings.Counting.Phrases}
	if change.Phrases != nil {
		request.Phrases = *change.Phrases
	}
	// The analyzer will share a message with the rest of the manifest.
	encoded, err := json.Marshal(request)
	if limit := c.MessageBytes() / 2; err == nil && len(encoded) > limit {
		err = schema.Errorf(schema.CodeTooLarge, "the stop list takes %d bytes, and this broker has room for %d: list fewer words", len(encoded), limit)
	}
	return request, err
}

// outlast takes a lease from a holder that has died, which it knows by the lease's expiring. It fails if the holder renews it.
func outlast(ctx context.Context, lease *Lease) error {
	const poll = 100 * time.Millisecond
	var first uint64
	for {
		held, err := Retry(ctx, lease.catalog.Conn(), lease.Hold)
		if held || err != nil {
			return err
		}
		_, revision, err := lease.cell.read(ctx)
		if err == nil && first != 0 && revision > first {
			return ErrReindexing
		}
		first = max(first, revision)
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case <-time.After(poll):
		}
	}
}

// awaitSwitch returns the first manifest that it sees with the analysis that was asked for. It asks again if the aggregator changes.
func (c Counts) awaitSwitch(ctx context.Context, request counts.Reindex, progress func(done, total uint64)) (Manifest, error) {
	const attempts = 5
	for range attempts {
		asked, err := c.ask(ctx, head.Control{Reindex: &request})
		if err != nil {
			return Manifest{}, err
		}
		manifest, err := c.awaitWork(ctx, asked, "reindexing", func(m Manifest) bool {
			underWay := m.Reindexing != nil && m.Reindexing.Request == request.ID && m.Reindexing.Failure == ""
			if underWay && progress != nil {
				progress(m.Reindexing.Documents, m.Tally.Documents)
			}
			return underWay
		})
		switch {
		case err != nil:
			return Manifest{}, err
		case manifest.Analysis != nil && manifest.Analysis.Request == request.ID:
			return manifest, nil
		case manifest.reindexedAt() != request.From:
			return Manifest{}, ErrReindexing
		case manifest.Reindexing != nil && manifest.Reindexing.Request == request.ID:
			return Manifest{}, fmt.Errorf("nothing has changed, because %s", manifest.Reindexing.Failure)
		}
	}
	return Manifest{}, fmt.Errorf("the aggregator gave it up %d times, and nothing has changed: see its log", attempts)
}

package store

import (
	"context"
	"errors"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// Verify reads every object of the last commit afresh, and compares its counts with a recount of its postings.
func (c Counts) Verify(ctx context.Context) (*schema.Verification, error) {
	for {
		manifest, err := c.Manifest(ctx)
		if err != nil {
			return nil, err
		}
		checkpoint, damage := counts.Checkpoint{Tally: manifest.Tally}, map[string]error{}
		if checkpoint.TermParts, err = loadEach(ctx, c.corpus, manifest.TermParts, counts.DecodeTermPart, damage); err != nil {
			return nil, err
		}
		if checkpoint.Segments, err = loadEach(ctx, c.corpus, manifest.Segments, counts.DecodeSegment, damage); err != nil {
			return nil, err
		}
		report := &schema.Verification{Header: c.corpus.Header(manifest.Tally.AsOf), Objects: len(manifest.Objects())}
		if len(damage) == 0 {
			recount := counts.Verify(checkpoint)
			report.Documents, report.Terms, report.Tokens = recount.Documents, recount.Terms, recount.Tokens
			report.OK, report.Problems = len(recount.Problems) == 0, recount.Problems
			return report, nil
		}
		// An object that compaction has deleted since is no damage.
		if manifest, err = c.Manifest(ctx); err != nil {
			return nil, err
		}
		for _, name := range manifest.Objects() {
			if err := damage[name]; err != nil {
				report.Problems = append(report.Problems, err.Error())
			}
		}
		if len(report.Problems) > 0 {
			return report, nil
		}
	}
}

// loadEach goes on past a damaged object, and notes it by name.
func loadEach[T any](ctx context.Context, c *Corpus, names []string, decode func([]byte) (T, error), damage map[string]error) ([]T, error) {
	var pieces []T
	for _, name := range names {
		piece, err := load(ctx, c, name, decode)
		if errors.Is(err, columnar.ErrDamaged) {
			damage[name] = err
		} else if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/store/cache"
	"github.com/fqstream/fqstream/schema"
)

// Verify reads every object of the last commit afresh, compares its counts with a recount
// of its postings, and checks that every document has its text.
func (c Counts) Verify(ctx context.Context) (*schema.Verification, error) {
	for {
		spares := c.corpus.spare("*")
		_, stateErr := c.corpus.state.readAll(ctx, ">")
		_, sparesErr := spares.stream.readAll(ctx, spares.subject)
		if err := cmp.Or(c.corpus.Health.inspect(ctx), stateErr, sparesErr); errors.Is(err, columnar.ErrDamaged) {
			return &schema.Verification{Header: c.corpus.Header(0), Problems: []string{err.Error()}}, nil
		} else if err != nil {
			return nil, err
		}
		manifest, err := c.read(ctx)
		if err != nil {
			return nil, err
		}
		report, texts, err := c.recount(ctx, manifest)
		if err != nil {
			return nil, err
		}
		report.Problems = append(report.Problems, texts.problems(manifest)...)
		report.OK = len(report.Problems) == 0
		if !report.OK && c.outdated(ctx, manifest) {
			continue
		}
		if gaps := manifest.unknownGaps(); gaps > 0 {
			report.OK = false
			report.Problems = append(report.Problems, fmt.Sprintf("%d of the confirmed messages left the stream before they were counted", gaps))
		}
		return report, nil
	}
}

// outdated reports whether a manifest has lost an object that the current one no longer needs. That is compaction, and no damage.
func (c Counts) outdated(ctx context.Context, manifest Manifest) bool {
	stored, listErr := c.objects(ctx)
	current, err := c.read(ctx)
	return cmp.Or(listErr, err) == nil && slices.ContainsFunc(manifest.Objects(), func(name string) bool {
		return !slices.Contains(stored, name) && !slices.Contains(current.Objects(), name)
	})
}

// recount reports on the counts of one manifest, and apart from that on its texts, without which the counts are still of use.
func (c Counts) recount(ctx context.Context, manifest Manifest) (*schema.Verification, *textAudit, error) {
	checkpoint, faults, err := c.checkpoint(ctx, manifest)
	report := &schema.Verification{Header: c.corpus.Header(manifest.Tally.AsOf), Objects: len(manifest.Objects()), Problems: faults}
	if err == nil && len(faults) == 0 {
		recount := counts.Verify(checkpoint)
		report.Documents, report.Terms, report.Tokens = recount.Documents, recount.Terms, recount.Tokens
		report.OK, report.Problems = len(recount.Problems) == 0, recount.Problems
	}
	if err != nil {
		return nil, nil, err
	}
	if len(faults) > 0 {
		checkpoint.Segments = nil // Which documents are live is not known.
	}
	texts, err := c.auditTexts(ctx, manifest, checkpoint.Segments)
	return report, texts, err
}

// checkpoint loads what a manifest names. It goes on past a damaged object, and says what is wrong with each.
func (c Counts) checkpoint(ctx context.Context, manifest Manifest) (checkpoint counts.Checkpoint, faults []string, err error) {
	checkpoint.Tally = manifest.Tally
	if checkpoint.TermParts, err = loadEach(ctx, c.corpus, manifest.TermParts, counts.DecodeTermPart, &faults); err == nil {
		// It is the broker's copy that is being checked. Temporary files keep that off the heap.
		shelf := cache.Temporary().Folder("").Shelf("", "")
		checkpoint.Segments, err = loadEach(ctx, c.corpus, manifest.Segments, func(data []byte) (*counts.Segment, error) {
			return counts.ShelvedSegment(shelf, func() (*counts.Segment, error) { return counts.DecodeSegment(data) })
		}, &faults)
	}
	return checkpoint, faults, err
}

func loadEach[T any](ctx context.Context, c *Corpus, names []string, decode func([]byte) (T, error), faults *[]string) ([]T, error) {
	var pieces []T
	for _, name := range names {
		piece, err := load(ctx, c, name, decode)
		if found, isDamage := errors.AsType[*damage](err); isDamage {
			*faults = append(*faults, found.cause)
		} else if err != nil {
			return nil, err
		}
		pieces = append(pieces, piece)
	}
	return pieces, nil
}

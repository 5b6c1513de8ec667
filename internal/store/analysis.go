package store

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/schema"
)

// A re-analysis changes the counts and the analyzer in one write, so the manifest says which analyzer its counts are of.
// The catalog's entry follows a moment later, and that makes every worker start on the corpus afresh. Whoever reads
// the manifest makes up for a writer that died between the two.

// ErrReindexed means that a corpus has been analyzed again since it was opened. Open it again.
var ErrReindexed = errors.New("the corpus has just been reindexed: try again")

// Analysis is how the counts of a manifest were made.
type Analysis struct {
	// AsOf is that of the first commit with this analysis. It is 0 for the one that the corpus was made with.
	AsOf uint64 `json:"as_of"`
	// Request is the ID of the request that it came from.
	Request  string          `json:"request,omitzero"`
	Analyzer schema.Analyzer `json:"analyzer"`
	Phrases  bool            `json:"phrases"`
}

func analysisOf(settings schema.Corpus) *Analysis {
	return &Analysis{AsOf: settings.ReindexedAt, Analyzer: settings.Analyzer, Phrases: settings.Counting.Phrases}
}

// over returns settings with this analysis, or as they are if it is nil.
func (a *Analysis) over(settings schema.Corpus) schema.Corpus {
	if a != nil {
		settings.ReindexedAt, settings.Analyzer, settings.Counting.Phrases = a.AsOf, a.Analyzer, a.Phrases
	}
	return settings
}

func (m Manifest) reindexedAt() uint64 {
	if m.Analysis == nil {
		return 0
	}
	return m.Analysis.AsOf
}

// CheckAnalysis returns [ErrReindexed] unless a manifest's counts were made with the analyzer of this handle's settings.
func (c *Corpus) CheckAnalysis(manifest Manifest) error {
	if manifest.reindexedAt() != c.Settings().ReindexedAt {
		return ErrReindexed
	}
	return nil
}

// followAnalysis brings the catalog's entry up to a manifest's analysis. The handle keeps its own settings.
func (c *Corpus) followAnalysis(ctx context.Context, manifest Manifest) error {
	for at := manifest.reindexedAt(); at > max(c.Settings().ReindexedAt, c.followed.Load()); {
		found, err := c.catalog.readReady(ctx, c.Name())
		if err == nil && found.Incarnation == c.Settings().Incarnation && found.ReindexedAt < at {
			err = c.adopt(ctx, found, manifest.Analysis)
		}
		if err == nil {
			c.followed.Store(at)
		} else if !errors.Is(err, errConflict) {
			return err
		}
	}
	return nil
}

func (c *Corpus) adopt(ctx context.Context, found entry, analysis *Analysis) error {
	if err := c.Health.inspectEntry(ctx); err != nil {
		return err // Writing would hide that the entry has lost a change.
	}
	if found.Counting.Phrases && !analysis.Phrases { // No job will replace that result.
		if err := c.state.purge(ctx, jetstream.WithPurgeSubject(c.Results.cell(schema.JobPhrases).subject)); err != nil {
			return err
		}
	}
	found.Corpus = analysis.over(found.Corpus)
	found.Repairs++ // The first release's scorers know no other reason to load a corpus afresh.
	return c.catalog.write(ctx, &found, phaseReady)
}

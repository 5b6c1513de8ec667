package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// repair makes the newest whole manifest the current one, and brings the docs stream into step with it.
func (c Counts) repair(ctx context.Context, r *Repair) error {
	for {
		if sound, err := c.sound(ctx); sound || err != nil {
			return err
		}
		current, err := c.read(ctx)
		if err != nil && !errors.Is(err, columnar.ErrDamaged) {
			return err
		}
		var actions Repair
		next, err := c.newestWhole(ctx, &actions, current)
		if err != nil {
			return err
		}
		data, err := json.Marshal(next)
		if err != nil {
			return err
		}
		if _, err = c.cell().swap(ctx, current.revision, data); errors.Is(err, errConflict) {
			// Lost text stops no aggregator, so a busy one would come first every time. The end of the repair lifts this.
			if err := Quarantine(ctx, c.corpus.damaged("it is being repaired")); err != nil {
				return err
			}
			continue
		}
		r.LostTexts = actions.LostTexts
		if r.Actions, r.MayHaveLostMore = append(r.Actions, actions.Actions...), actions.MayHaveLostMore; err != nil {
			return err
		}
		// Results and models may be of counts that are gone. Settling moves on a docs stream that has gone back.
		return cmp.Or(c.Settle(ctx, next),
			c.corpus.state.purge(ctx, jetstream.WithPurgeSubject(c.corpus.subject(schema.SubjectLatest, "*"))),
			c.corpus.state.purge(ctx, jetstream.WithPurgeSubject(c.corpus.subject(subjectModel, "*"))))
	}
}

// sound reports whether the current manifest agrees with its spare and the docs stream, and is whole.
func (c Counts) sound(ctx context.Context) (bool, error) {
	for {
		spare, _, spareErr := readSpare[Manifest](ctx, c.corpus, spareOfManifest)
		manifest, err := c.read(ctx)
		if err = cmp.Or(spareErr, err); err == nil {
			err = c.corpus.Health.inspectManifest(ctx, manifest, spare)
		}
		var report *schema.Verification
		var texts *textAudit
		if err == nil {
			report, texts, err = c.recount(ctx, manifest)
		}
		if err == nil && report.OK && len(texts.problems(manifest)) > 0 {
			if c.outdated(ctx, manifest) {
				continue
			}
			return false, nil
		}
		if err != nil && !errors.Is(err, columnar.ErrDamaged) {
			return false, err
		}
		if now, _ := c.read(ctx); err == nil && report.OK || now.revision == manifest.revision {
			return err == nil && report.OK, nil
		}
	}
}

// newestWhole returns the manifest to go on from, numbered so that it follows every other.
func (c Counts) newestWhole(ctx context.Context, r *Repair, current Manifest) (Manifest, error) {
	candidates, sparesErr := c.spareManifests(ctx)
	stored, objectsErr := c.objects(ctx)
	first, last, err := c.corpus.Docs.Extent(ctx)
	if err = cmp.Or(sparesErr, objectsErr, err); err != nil {
		return Manifest{}, err
	}
	purged := max(first, 1) - 1
	candidates = append(candidates, current)
	slices.SortStableFunc(candidates, func(a, b Manifest) int { return cmp.Compare(b.Commit, a.Commit) })
	newest := candidates[0]
	// Later objects come from a commit that was cut short, if the stream still has their messages. Otherwise their manifest is lost.
	replayable := purged <= newest.Tally.AsOf && last > newest.Tally.AsOf
	unexplained := len(stored) > 0 && newest.predates(stored[len(stored)-1]) && !replayable
	if unexplained {
		salvaged, err := c.salvage(ctx, stored, purged)
		if err != nil {
			return Manifest{}, err
		}
		candidates = slices.Insert(candidates, 0, salvaged)
	}
	var fault string
	for _, next := range candidates {
		if len(next.Objects()) == 0 && next.Commit == 0 && (purged > 0 || unexplained || newest.Commit > 0 && last < newest.Tally.AsOf) {
			continue // An empty corpus is whole, but is no repair.
		}
		if next.Analysis == nil && c.corpus.Settings().ReindexedAt > 0 {
			continue // It is from before the first reindex, and its analyzer is no longer known.
		}
		report, texts, err := c.recount(ctx, next)
		if err != nil {
			return Manifest{}, err
		} else if !report.OK {
			fault = cmp.Or(fault, report.Problems[0])
			continue
		}
		switch asOf := next.Tally.AsOf; {
		case next.Commit == 0 && asOf > 0:
			r.did("Rebuilt the manifest from the stored objects. The totals of rejected, late and duplicate lines begin again, and a window that was changed must be set again.")
		case asOf < newest.Tally.AsOf:
			r.did("Went back to the commit as of message %d, since the later ones are not whole. The last had %d documents.", asOf, newest.Tally.Documents)
		case next.Commit != current.Commit || current.revision == 0:
			r.did("Restored the manifest as of message %d.", asOf)
		}
		seenAsOf, seenRows := c.corpus.seen(ctx) // A commit may have left no other trace.
		counted := max(newest.Tally.AsOf, seenAsOf)
		if r.MayHaveLostMore = last < max(next.Tally.AsOf, counted); r.MayHaveLostMore {
			r.did("The stream of documents had gone back to message %d, and any that were waiting in it are gone.", last)
			purged = counted
		}
		if next.Tally.AsOf < purged {
			next.Tally.Gaps, next.Tally.AsOf = next.Tally.Gaps+purged-next.Tally.AsOf, purged
		}
		next.Version, next.Writer, next.Commit, next.Reindexing = schema.ManifestVersion, NewID(), newest.Commit+1, nil
		next.Epoch, next.Tally.NextRow = max(newest.Epoch, current.Epoch)+1, max(next.Tally.NextRow, newest.Tally.NextRow, seenRows)
		for _, name := range stored {
			epoch, _ := objectNumber(name)
			next.Epoch = max(next.Epoch, epoch+1)
		}
		err = c.mendTexts(ctx, r, &next, texts, stored)
		return next, err
	}
	return Manifest{}, fmt.Errorf("corpus %q is %w beyond repair, since no stored commit is whole: %s. "+
		"Nothing was deleted. Drop it, and restore a backup or feed it again", c.corpus.Name(), columnar.ErrDamaged, cmp.Or(fault, "its manifest is lost, and so is some object"))
}

// salvage returns a manifest that names every stored segment and term part, for a corpus that has no copy of its last one.
func (c Counts) salvage(ctx context.Context, stored []string, purged uint64) (Manifest, error) {
	var manifest Manifest
	for _, name := range stored {
		if c.bucketOf(name) == c.corpus.terms {
			manifest.TermParts = append(manifest.TermParts, name)
		} else if !isText(name) {
			manifest.Segments = append(manifest.Segments, name)
		}
	}
	checkpoint, faults, err := c.checkpoint(ctx, manifest)
	if err != nil || len(faults) > 0 {
		return Manifest{}, err
	}
	names := map[*counts.Segment]string{}
	for i, segment := range checkpoint.Segments {
		names[segment] = manifest.Segments[i]
	}
	checkpoint = counts.Salvage(checkpoint.TermParts, checkpoint.Segments)
	for i, segment := range checkpoint.Segments {
		manifest.Segments[i] = names[segment]
	}
	if settings := c.corpus.Settings(); settings.ReindexedAt > 0 {
		manifest.Analysis, purged = analysisOf(settings), max(purged, settings.ReindexedAt)
	}
	manifest.Tally = checkpoint.Tally
	manifest.Tally.Watermark = min(manifest.Tally.Watermark, time.Now().UnixMicro()) // No time ahead of its arrival moves it.
	manifest.Tally.AsOf = max(manifest.Tally.AsOf, purged)
	return manifest, nil
}

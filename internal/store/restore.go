package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// restoreWork names the lease that tells a restore under way from one that was killed.
const restoreWork = "restore"

// Contents passes a corpus's objects to put, and then returns its manifest.
type Contents func(put func(name string, data []byte) error) (manifest []byte, err error)

// Objects returns the names of all that the manifest needs, with the longest-lived first.
func (m Manifest) Objects() []string {
	texts := make([]string, len(m.Texts))
	for i, entry := range m.Texts {
		texts[i] = entry.Name
	}
	return slices.Concat(texts, m.Segments, m.TermParts)
}

// Restore makes a new incarnation with these settings, contents and monitors, whose docs
// stream begins after the manifest's as_of. Nobody sees it until it is whole.
func (c *Catalog) Restore(ctx context.Context, settings schema.Corpus, contents Contents, monitors ...*Monitor) (*Corpus, error) {
	settings.Version, settings.Incarnation = schema.CorpusVersion, NewID()
	restoring := entry{Corpus: c.withDefaults(settings)}
	corpus := c.corpus(restoring)
	lease := corpus.Lease(restoreWork, NewID())
	defer lease.Release(ctx)
	if err := c.reserve(ctx, &restoring, lease); err != nil {
		return nil, explain(err)
	}
	err := lease.Keep(ctx, func(ctx context.Context) error {
		if err := corpus.Monitors.restore(ctx, monitors); err != nil {
			return err
		}
		return corpus.layout.fill(ctx, contents)
	})
	var manifest Manifest
	if err == nil {
		manifest, err = corpus.Counts.read(ctx)
	}
	if err == nil {
		restoring.Corpus = manifest.Analysis.over(restoring.Corpus) // It may have been reindexed while it was being copied.
		err = c.write(ctx, &restoring, phaseReady)
	}
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
		defer cancel()
		// A write whose reply was lost may have made it ready, and then it must stay.
		if found, readErr := c.read(ctx, settings.Name); readErr == nil && (found.Incarnation != settings.Incarnation || found.Phase != phaseReady) {
			_ = c.finishDropping(ctx, restoring) // The next create, restore or drop finishes it.
		}
		return nil, explain(err)
	}
	return c.corpus(restoring), nil
}

// reserve takes a free name for a restore.
func (c *Catalog) reserve(ctx context.Context, restoring *entry, lease *Lease) error {
	for {
		found, err := c.read(ctx, restoring.Name)
		switch {
		case err != nil:
		case found.Phase == phaseReady:
			return fmt.Errorf("corpus %q exists: restore under another name with --corpus, or drop it first", found.Name)
		case found.Phase != "":
			err = c.settle(ctx, found)
		default:
			if err = c.replicate(ctx, restoring.Storage.Replicas); err != nil {
				return err
			}
			if _, err = lease.Hold(ctx); err != nil {
				return err
			}
			if err = c.write(ctx, restoring, phaseRestoring); err == nil {
				return nil
			}
		}
		if err != nil && !errors.Is(err, errConflict) {
			return err
		}
	}
}

// dropIfAbandoned removes what a killed restore left.
func (c *Catalog) dropIfAbandoned(ctx context.Context, found entry) error {
	vacant, err := c.corpus(found).Lease(restoreWork, "").Vacant(ctx)
	if err != nil {
		return err
	}
	if !vacant {
		return fmt.Errorf("corpus %q is being restored: wait for that to end, or for %s if it was killed", found.Name, LeaseLife)
	}
	return c.write(ctx, &found, phaseDropping)
}

// fill makes the docs stream last, so that no document is confirmed for a corpus that may yet be refused.
func (l layout) fill(ctx context.Context, contents Contents) error {
	if err := l.provisionBuckets(ctx); err != nil {
		return err
	}
	spare := map[string]bool{}
	data, err := contents(func(name string, data []byte) error {
		spare[name] = true
		return l.corpus.Counts.bucketOf(name).put(ctx, name, data)
	})
	if err != nil {
		return err
	}
	if err := l.createStream(ctx, l.stateConfig()); err != nil {
		return err
	}
	if _, err := l.corpus.Counts.cell().swap(ctx, 0, data); err != nil {
		return err
	}
	manifest, err := l.corpus.Counts.read(ctx)
	if err != nil {
		return err
	}
	for _, name := range manifest.Objects() {
		if !spare[name] {
			return fmt.Errorf("the backup is %w: it lacks object %s", columnar.ErrDamaged, name)
		}
		delete(spare, name)
	}
	for name := range spare {
		if err := l.corpus.Counts.bucketOf(name).remove(ctx, name); err != nil {
			return err
		}
	}
	return cmp.Or(l.corpus.Counts.copyManifest(ctx, manifest), l.provision(ctx, manifest.Tally.AsOf))
}

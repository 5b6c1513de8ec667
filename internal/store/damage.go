package store

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/schema"
)

// damage is the failure of a corpus whose stored parts do not add up. It wraps [columnar.ErrDamaged].
type damage struct {
	corpus *Corpus
	cause  string
	// object is the segment or term part at fault, if it is one.
	object  string
	missing bool
}

func (c *Corpus) damaged(format string, args ...any) *damage {
	return &damage{corpus: c, cause: fmt.Sprintf(format, args...)}
}

func (d *damage) Error() string {
	return fmt.Sprintf("corpus %q is damaged: %s. Run `fqstream repair --corpus %[1]s`", d.corpus.Name(), d.cause)
}

func (d *damage) Is(target error) bool { return d.missing && target == errNoObject }

func (d *damage) Unwrap() []error {
	return []error{columnar.ErrDamaged, &schema.Error{Code: schema.CodeInternal, Message: d.Error()}}
}

// Check fails if the corpus is damaged. Once it has passed, it looks again only after a reconnection,
// since a broker finds what is wrong with its files as it starts.
func (h Health) Check(ctx context.Context) error {
	c, connection := h.corpus, h.corpus.Conn().Stats().Reconnects+1
	if c.inspected.Load() == connection {
		return nil
	}
	err := h.inspect(ctx)
	if err == nil {
		c.inspected.Store(connection)
	}
	return err
}

// inspect fails if the corpus's streams, entry, manifest and spares contradict each other. It reads no object.
func (h Health) inspect(ctx context.Context) error {
	for {
		// Each spare is written after its original, so one that is read first is never the newer.
		spare, _, err := readSpare[Manifest](ctx, h.corpus, spareOfManifest)
		if err != nil {
			return err
		}
		manifest, err := h.corpus.Counts.read(ctx)
		if ignoreMissing(err) != nil {
			return err
		}
		finding := cmp.Or(h.inspectEntry(ctx), h.inspectStreams(ctx))
		if finding == nil {
			finding = h.inspectManifest(ctx, manifest, spare)
		}
		if finding == nil {
			return nil
		}
		// A commit meanwhile would explain it.
		if now, err := h.corpus.Counts.read(ctx); err != nil || now.revision == manifest.revision {
			return finding
		}
	}
}

func (h Health) inspectEntry(ctx context.Context) error {
	c := h.corpus
	spare, _, err := readSpare[spareEntry](ctx, c, spareOfEntry)
	if err != nil {
		return err
	}
	found, err := c.catalog.read(ctx, c.Name())
	if err == nil && found.Incarnation == spare.Entry.Incarnation && spare.overtakes(found) {
		return c.damaged("its last change of settings is lost")
	}
	return err
}

func (h Health) inspectStreams(ctx context.Context) error {
	missing, err := h.missingStreams(ctx)
	if err != nil || len(missing) == 0 {
		return err
	}
	// If the catalog has gone back to a corpus that was dropped, its successor is the one to repair.
	successor, err := h.corpus.catalog.orphan(ctx, h.corpus.Name(), entry{Corpus: h.corpus.Settings(), Phase: phaseDropping, revision: h.corpus.entry.Load().revision})
	if err = cmp.Or(err, h.corpus.checkCurrent(ctx)); err != nil {
		return err
	}
	if successor != nil {
		return successor.damaged(entryLost)
	}
	return h.corpus.damaged("the broker has lost its stream %s", missing[0])
}

// missingStreams leaves out those that are made again by whoever needs them.
func (h Health) missingStreams(ctx context.Context) ([]string, error) {
	present, err := h.corpus.catalog.streamNames(ctx)
	return slices.DeleteFunc(h.corpus.layout.streamNames(), func(name string) bool {
		return h.corpus.layout.optional(name) || slices.Contains(present, name)
	}), err
}

func (h Health) inspectManifest(ctx context.Context, manifest, spare Manifest) error {
	c := h.corpus
	first, last, err := c.Docs.Extent(ctx)
	switch asOf := manifest.Tally.AsOf; {
	case err != nil:
		return err
	case manifest.revision == 0 && spare.Commit > 0:
		return c.damaged(manifestLost)
	case manifest.Commit < spare.Commit:
		return c.damaged("its manifest has gone back from commit %d to %d", spare.Commit, manifest.Commit)
	case last < asOf:
		return c.damaged("its stream of documents has gone back to message %d, after %d were counted", last, asOf)
	case manifest.revision != 0 && (first <= asOf+1 || spare.Commit > 0 && spare.Commit == manifest.Commit):
		return nil
	}
	// There is no manifest, or messages after it are gone and no spare vouches for it. Later objects show that they were counted.
	stored, err := c.Counts.objects(ctx)
	if err != nil || len(stored) == 0 {
		return err
	}
	if manifest.revision == 0 {
		return c.damaged(manifestLost)
	}
	if newest := stored[len(stored)-1]; manifest.predates(newest) {
		return c.damaged("its manifest ends at message %d, and does not account for the later object %s", manifest.Tally.AsOf, newest)
	}
	return nil
}

const manifestLost, entryLost = "its manifest is lost", "the catalog has lost its entry"

// The keys of the docs stream's metadata that say why it is in quarantine.
const causeKey, objectKey = "fq_damage", "fq_damaged_object"

// codeMessageTooLarge is how the broker refuses a message to a stream in quarantine.
const codeMessageTooLarge jetstream.ErrorCode = 10054

// Quarantine has a corpus refuse documents, if err says that it is damaged: nothing could count them.
// The broker has no switch for that, so the stream's largest message becomes one byte.
func Quarantine(ctx context.Context, err error) error {
	found, isDamage := errors.AsType[*damage](err)
	if !isDamage {
		return nil
	}
	if manifest, err := found.corpus.Counts.read(ctx); found.object != "" && err == nil && !slices.Contains(manifest.Objects(), found.object) {
		return nil // Another writer has compacted it away.
	}
	if err := found.corpus.Health.setQuarantine(ctx, 1, *found); err != nil {
		return ignoreMissing(err)
	}
	if found.cause == entryLost {
		// No aggregator is trying again, so none would notice that a repair has come first.
		if repaired, err := found.corpus.catalog.Open(ctx, found.corpus.Name()); err == nil {
			_ = repaired.Health.recheck(ctx) // If it is still damaged, its own aggregator says so.
		}
	}
	return nil
}

func (h Health) setQuarantine(ctx context.Context, largestMessage int32, why damage) error {
	info, err := h.corpus.Docs.stream.info(ctx, "")
	if err != nil || info.Config.Metadata[causeKey] == why.cause {
		return err
	}
	config := info.Config
	config.MaxMsgSize, config.Metadata = largestMessage, map[string]string{}
	maps.Copy(config.Metadata, info.Config.Metadata)
	config.Metadata[causeKey], config.Metadata[objectKey] = why.cause, why.object
	_, err = h.corpus.js.UpdateStream(ctx, config)
	return err
}

// recheck fails if the corpus is in quarantine for damage that is still there, and otherwise ends any quarantine.
// A worker that found damage just before a repair may have begun one just after it.
func (h Health) recheck(ctx context.Context) error {
	info, err := h.corpus.Docs.stream.info(ctx, "")
	if err == nil && info.Config.Metadata[causeKey] != "" {
		_, err = h.Guard(ctx)
	}
	return err
}

// Guard is an aggregator's first step. It fails if the corpus is damaged. Otherwise it does what
// the last writer may have left undone, ends any quarantine, and returns the manifest.
func (h Health) Guard(ctx context.Context) (Manifest, error) {
	c := h.corpus
	if err := h.inspect(ctx); err != nil {
		return Manifest{}, err
	}
	manifest, manifestErr := c.Counts.read(ctx)
	docs, err := c.Docs.stream.info(ctx, "")
	if err = cmp.Or(manifestErr, err); err != nil {
		return Manifest{}, err
	}
	if object := docs.Config.Metadata[objectKey]; slices.Contains(manifest.Objects(), object) {
		if _, err := c.Counts.Object(ctx, object); err != nil {
			return Manifest{}, err
		}
	}
	if err = cmp.Or(c.copyEntry(ctx), c.Counts.copyManifest(ctx, manifest)); err == nil && docs.State.FirstSeq <= manifest.Tally.AsOf {
		err = c.Docs.PurgeCommitted(ctx, manifest) // A full stream would otherwise stay full.
	}
	if err == nil && docs.Config.Metadata[causeKey] != "" {
		err = h.setQuarantine(ctx, -1, damage{})
	}
	return manifest, err
}

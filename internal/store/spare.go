package store

import (
	"context"
	"errors"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// A corpus keeps spare copies of its catalog entry and of its latest manifests, in another stream than
// the originals. They show when an original has been lost or has gone back, and are what repair works from.
// Their subjects are those of no object, so the Object Store's listings pass over them.

// sparesKept is how many manifests repair can go back, at the least.
const sparesKept = 8

// spareEntry is a catalog entry, with the revision and the time that it had there.
type spareEntry struct {
	Entry    entry     `json:"entry"`
	Revision uint64    `json:"revision"`
	Stored   time.Time `json:"stored"`
}

// overtakes reports whether the spare is of a later entry. Neither test would do alone:
// revisions begin again in a catalog that is made anew, and a clock can be set back.
func (s spareEntry) overtakes(e entry) bool {
	return s.Revision > e.revision && s.Stored.After(e.stored)
}

func (c *Corpus) spare(kind string) cell {
	return cell{c.terms.stream, c.terms.chunkSubject("spare." + kind)}
}

// readSpare returns the last copy of a kind, which is zero if there is none that can be read.
func readSpare[T any](ctx context.Context, c *Corpus, kind string) (copied T, revision uint64, err error) {
	data, revision, err := c.spare(kind).read(ctx)
	if json.Unmarshal(data, &copied) != nil {
		copied = *new(T)
	}
	return copied, revision, ignoreMissing(err)
}

// writeSpare stores a copy if it is newer than the last. With trim it then drops all but the latest few.
func writeSpare[T any](ctx context.Context, c *Corpus, kind string, value T, trim bool, newer func(last T) bool) error {
	for spare := c.spare(kind); ; {
		last, revision, err := readSpare[T](ctx, c, kind)
		if err != nil || !newer(last) {
			return err
		}
		data, err := json.Marshal(value)
		if err == nil {
			_, err = spare.swap(ctx, revision, data)
		}
		if err == nil && trim {
			err = spare.stream.purge(ctx, jetstream.WithPurgeSubject(spare.subject), jetstream.WithPurgeKeep(sparesKept))
		}
		if errors.Is(err, errUnreadable) {
			return c.damaged("the spare of its %s cannot be read", kind)
		}
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}

// copyEntry keeps a spare of the corpus's entry, as the catalog has it now.
func (c *Corpus) copyEntry(ctx context.Context) error {
	own, err := c.catalog.read(ctx, c.Name())
	if err != nil || own.Incarnation != c.Settings().Incarnation || own.Phase != phaseReady {
		return err
	}
	return writeSpare(ctx, c, spareOfEntry, spareEntry{own, own.revision, own.stored}, true, func(last spareEntry) bool {
		return !last.Stored.Equal(own.stored) && !last.overtakes(own)
	})
}

// The kinds of spare.
const spareOfEntry, spareOfManifest = "entry", "manifest"

func (c Counts) copyManifest(ctx context.Context, manifest Manifest) error {
	trim := manifest.Commit%sparesKept == 0
	return writeSpare(ctx, c.corpus, spareOfManifest, manifest, trim, func(last Manifest) bool { return last.Commit < manifest.Commit })
}

// Settle follows a commit. It keeps a spare of the manifest, and only then frees the messages that it includes.
func (c Counts) Settle(ctx context.Context, manifest Manifest) error {
	if err := c.copyManifest(ctx, manifest); err != nil {
		return err
	}
	return c.corpus.Docs.PurgeCommitted(ctx, manifest)
}

// spareManifests returns every copy that can be read.
func (c Counts) spareManifests(ctx context.Context) (manifests []Manifest, err error) {
	spare := c.corpus.spare(spareOfManifest)
	copies, err := spare.stream.readSubject(ctx, spare.subject)
	for _, data := range copies {
		var manifest Manifest
		if json.Unmarshal(data, &manifest) == nil {
			manifests = append(manifests, manifest)
		}
	}
	return manifests, err
}

package store

import (
	"cmp"
	"context"
	"errors"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

// A corpus keeps spare copies of its catalog entry and of its latest manifests, in another stream than
// the originals. They show when an original has been lost or has gone back, and are what repair works from.
// Their subjects are those of no object, so the Object Store's listings pass over them.

// sparesKept is how many manifests repair can go back, at the least.
const sparesKept = 8

// spareEntry is a catalog entry, with the revision that it had there.
type spareEntry struct {
	Entry    entry  `json:"entry"`
	Revision uint64 `json:"revision"`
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
		if !errors.Is(err, errConflict) {
			return err
		}
	}
}

// copyEntry keeps a spare of the catalog entry. Revisions begin again when a repair makes the catalog anew.
func (c *Corpus) copyEntry(ctx context.Context) error {
	own := *c.entry.Load()
	return writeSpare(ctx, c, spareOfEntry, spareEntry{own, own.revision}, true, func(last spareEntry) bool {
		return cmp.Or(cmp.Compare(own.Repairs, last.Entry.Repairs), cmp.Compare(own.revision, last.Revision)) > 0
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
	for next := uint64(1); ; {
		message, err := spare.stream.get(ctx, next, jetstream.WithGetMsgSubject(spare.subject))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return manifests, nil
		}
		if err != nil {
			return nil, err
		}
		var manifest Manifest
		if next = message.Sequence + 1; json.Unmarshal(message.Data, &manifest) == nil {
			manifests = append(manifests, manifest)
		}
	}
}

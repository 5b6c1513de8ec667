// Package backup copies a corpus to one file and back. It holds one stored object
// in memory at a time, and looks inside none. docs/backup.md describes the file.
package backup

import (
	"context"
	"errors"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/schema"
)

// Version is the format of the backups that this release writes.
const Version = 1

type header struct {
	Version  int           `json:"version"`
	Settings schema.Corpus `json:"settings"`
	// Monitors is in the header so that earlier releases, which refuse an unknown frame, pass it over.
	Monitors []*store.Monitor `json:"monitors,omitempty"`
}

// Write copies a corpus as of one commit, which includes all that was confirmed
// before the call, and returns that commit's manifest. Feeding may go on meanwhile.
func Write(ctx context.Context, corpus *store.Corpus, out io.Writer) (store.Manifest, error) {
	manifest, err := corpus.Counts.CaughtUp(ctx)
	if err != nil {
		return store.Manifest{}, err
	}
	monitors, err := store.Retry(ctx, corpus.Conn(), func(ctx context.Context) (*store.MonitorList, error) { return corpus.Monitors.List(ctx, nil) })
	if err != nil {
		return store.Manifest{}, err
	}
	head, err := json.Marshal(header{Version, corpus.Settings(), monitors.All}, json.Deterministic(true))
	if err != nil {
		return store.Manifest{}, err
	}
	file := &frameWriter{out: out}
	_, _ = io.WriteString(file, magic) // The next frame returns any error.
	if err := file.frame(frame{kind: kindHeader, body: head}); err != nil {
		return store.Manifest{}, err
	}
	if manifest, err = writeObjects(ctx, corpus, manifest, file); err != nil {
		return store.Manifest{}, err
	}
	manifest.History = nil    // It would date a restored corpus's lag from before the restore.
	manifest.Reindexing = nil // Its objects were not copied.
	last, err := json.Marshal(manifest)
	if err != nil {
		return store.Manifest{}, err
	}
	return manifest, file.frame(frame{kind: kindManifest, body: last})
}

// writeObjects writes a manifest's objects, and returns that manifest. If compaction deletes
// an object before it is copied, it switches to the newest manifest and writes what that adds.
// This is why the manifest comes last in the file.
func writeObjects(ctx context.Context, corpus *store.Corpus, manifest store.Manifest, file *frameWriter) (store.Manifest, error) {
	written := map[string]bool{}
	for left := manifest.Objects(); len(left) > 0; {
		name := left[0]
		if left = left[1:]; written[name] {
			continue
		}
		data, err := store.Retry(ctx, corpus.Conn(), func(ctx context.Context) ([]byte, error) { return corpus.Counts.Object(ctx, name) })
		if errors.Is(err, columnar.ErrDamaged) {
			if newer, readErr := store.Retry(ctx, corpus.Conn(), corpus.Counts.Manifest); readErr == nil && !slices.Contains(newer.Objects(), name) {
				manifest, left = newer, newer.Objects()
				continue
			}
		}
		if err == nil {
			err = file.frame(frame{kindObject, name, data})
		}
		if err != nil {
			return store.Manifest{}, err
		}
		written[name] = true
	}
	return manifest, nil
}

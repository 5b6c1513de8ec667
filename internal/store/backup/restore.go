package backup

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/store"
	"github.com/fqstream/fqstream/internal/text/batch"
	"github.com/fqstream/fqstream/schema"
)

// ErrNotBackup means that a file does not begin as a backup does.
var ErrNotBackup = errors.New("this is not a backup, or its start is damaged: give a file that `fqstream backup` wrote, unpacked if it was compressed")

// File is a backup whose header has been read.
type File struct {
	// Settings are those of the corpus that was copied. Change its name or storage before restoring.
	Settings schema.Corpus
	// LacksText says that the corpus kept text, but a release that knew of none made the backup. It restores as a corpus without.
	LacksText bool
	// Monitors are restored paused.
	Monitors []*store.Monitor

	frames *frameReader
}

// Open reads the start of a backup, and refuses one that this release could not serve.
func Open(in io.Reader) (*File, error) {
	frames, start := &frameReader{in: in}, make([]byte, len(magic))
	if _, err := io.ReadFull(frames, start); err != nil && !errors.Is(err, io.EOF) && !errors.Is(err, io.ErrUnexpectedEOF) {
		return nil, err
	}
	if string(start) != magic {
		return nil, ErrNotBackup
	}
	first, err := frames.frame()
	if err != nil {
		return nil, err
	}
	var versions struct {
		Version  int `json:"version"`
		Settings struct {
			Version int `json:"version"`
		} `json:"settings"`
	}
	if json.Unmarshal(first.body, &versions) == nil && (versions.Version > Version || versions.Settings.Version > schema.CorpusVersion) {
		return nil, fmt.Errorf("the backup was %w", columnar.ErrTooNew)
	}
	var head header
	if first.kind != kindHeader || json.Unmarshal(first.body, &head) != nil || slices.Contains(head.Monitors, nil) {
		return nil, damaged("its header cannot be read")
	}
	if _, err := batch.NewAnalyzer(head.Settings); err != nil {
		return nil, err
	}
	file := &File{Settings: head.Settings, Monitors: head.Monitors, frames: frames}
	file.LacksText = store.CutTextMark(&file.Settings) && !file.Settings.Counting.KeepText
	return file, nil
}

// Restore reads the rest of the backup into a new corpus. If it fails, there is no such corpus.
func (f *File) Restore(ctx context.Context, catalog *store.Catalog) (*store.Corpus, error) {
	return catalog.Restore(ctx, f.Settings, f.contents, f.Monitors...)
}

func (f *File) contents(put func(name string, data []byte) error) (manifest []byte, err error) {
	for {
		next, err := f.frames.frame()
		switch {
		case err != nil:
		case next.kind == kindManifest:
			return next.body, f.frames.end()
		case next.kind == kindObject:
			err = put(next.name, next.body)
		default:
			err = damaged("it has a frame of the unknown kind %q", next.kind)
		}
		if err != nil {
			return nil, err
		}
	}
}

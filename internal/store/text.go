package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// fenced returns settings that a worker of the first release refuses if they keep text. Its aggregator
// would purge the text unstored. That release's clients do not look at the analyzer's version, and go on working.
func fenced(settings schema.Corpus) schema.Corpus {
	if settings.Counting.KeepText {
		settings.Analyzer.Version = max(settings.Analyzer.Version, analysis.VersionWithText)
	}
	return settings
}

// selectTexts returns the texts of one object that were written at these rows.
func (c Counts) selectTexts(ctx context.Context, entry counts.TextEntry, written []uint64) ([]counts.Text, error) {
	return load(ctx, c.corpus, entry.Name, func(data []byte) ([]counts.Text, error) {
		part, err := counts.DecodeTextPart(data)
		if err != nil {
			return nil, err
		}
		return part.Select(written)
	})
}

// Text returns the text of one of a snapshot's documents. found is false if the corpus keeps none, or has lost it.
func (c Counts) Text(ctx context.Context, snapshot *counts.Snapshot, ref counts.Ref) (text counts.Text, found bool, err error) {
	at, found := snapshot.Texts.Find(ref.Written())
	if !found {
		return counts.Text{}, false, nil
	}
	texts, err := c.selectTexts(ctx, snapshot.Texts[at], []uint64{ref.Written()})
	if len(texts) == 0 {
		return counts.Text{}, false, err
	}
	return texts[0], true, nil
}

// WithTexts calls read with the newest snapshot of the documents, and again
// with a later one if an object of texts was replaced before read got to it.
func (r *Reader) WithTexts(ctx context.Context, read func(*counts.Snapshot) error) error {
	for {
		snapshot, err := r.Snapshot(ctx, NeedDocuments)
		if err != nil {
			return err
		}
		err = read(snapshot)
		if lost, isDamage := errors.AsType[*damage](err); !isDamage || !r.corpus.Counts.replaced(ctx, lost.object) {
			return err
		}
	}
}

// TextCopy holds a snapshot's texts in a temporary file, still compressed. They can then
// be read at any pace, whatever becomes of the corpus. It is not for concurrent use.
type TextCopy struct {
	index counts.TextIndex
	file  *os.File
	size  int64
	parts []*counts.TextPart
	// last is the part that was last read, and the only one with a block unpacked.
	last int
}

const noRoomForCopy = "cannot hold the texts in a temporary file: %w; name another folder in TMPDIR"

// CopyTexts fetches all the texts of a snapshot. The caller must close the copy.
func (c Counts) CopyTexts(ctx context.Context, snapshot *counts.Snapshot) (*TextCopy, error) {
	copied := &TextCopy{index: snapshot.Texts}
	if len(copied.index) == 0 {
		return copied, nil
	}
	var err error
	if copied.file, err = os.CreateTemp("", "fqstream-text-"); err != nil {
		return nil, fmt.Errorf(noRoomForCopy, err)
	}
	_ = os.Remove(copied.file.Name()) // Where an open file can lose its name, not even a crash leaves it behind.
	for _, entry := range copied.index {
		part, err := load(ctx, c.corpus, entry.Name, counts.DecodeTextPart)
		if err == nil {
			err = part.MoveBlocks(copied.keep)
		}
		if err != nil {
			copied.Close()
			return nil, err
		}
		copied.parts = append(copied.parts, part)
	}
	return copied, nil
}

func (t *TextCopy) keep(block []byte) (*io.SectionReader, error) {
	if _, err := t.file.Write(block); err != nil {
		return nil, fmt.Errorf(noRoomForCopy, err)
	}
	kept := io.NewSectionReader(t.file, t.size, int64(len(block)))
	t.size += kept.Size()
	return kept, nil
}

// Find returns the text that was written at this row. It is quickest for rows in order.
func (t *TextCopy) Find(written uint64) (text counts.Text, found bool, err error) {
	at, found := t.index.Find(written)
	if !found {
		return counts.Text{}, false, nil
	}
	if at != t.last {
		t.parts[t.last].Forget()
		t.last = at
	}
	return t.parts[at].Find(written)
}

// Close removes the file.
func (t *TextCopy) Close() {
	if t.file != nil {
		_, _ = t.file.Close(), os.Remove(t.file.Name()) // It was only scratch, and most systems have removed it already.
	}
}

package store

import (
	"context"
	"errors"
	"maps"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/text/analysis"
	"github.com/fqstream/fqstream/schema"
)

// fenced returns settings that a worker of the first release refuses if they keep text. Its aggregator
// would purge the text unstored. That release's clients do not look at the analyzer's version, and go on working.
func fenced(settings schema.Corpus) schema.Corpus {
	if settings.Counting.KeepText {
		settings.Analyzer.Version = max(settings.Analyzer.Version, analysis.FirstVersion+1)
	}
	return settings
}

// textMark is an idle job in the stored settings of a corpus that keeps text. The first release drops keep_text
// whenever it changes a setting or makes a backup, as it does any key that it does not know. But it keeps every job.
const textMark = "text"

func withTextMark(settings schema.Corpus) schema.Corpus {
	if settings.Counting.KeepText {
		jobs := map[string]schema.Job{textMark: {Off: true}}
		maps.Copy(jobs, settings.Jobs)
		settings.Jobs = jobs
	}
	return settings
}

// CutTextMark takes out of stored settings the mark of a corpus that was made to keep text, and reports whether they had it.
func CutTextMark(settings *schema.Corpus) bool {
	_, marked := settings.Jobs[textMark]
	delete(settings.Jobs, textMark)
	return marked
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

// Texts reads the texts of a snapshot's documents through the cache. It keeps the block
// that it last unpacked, so it is quickest for documents in row order, and each goroutine needs its own.
type Texts struct {
	reader *Reader
	index  counts.TextIndex
	// fetched is nil until [Texts.FetchAll], and then has a part for each entry of the index.
	fetched []*counts.TextPart
	// last is the part that was last read, and lastName its name.
	last     *counts.TextPart
	lastName string
	block    counts.TextBlock
	buffer   *[]byte
}

// Texts returns a reader of the texts of one of this reader's snapshots. Use it under [Reader.WithTexts].
func (r *Reader) Texts(snapshot *counts.Snapshot) *Texts {
	return &Texts{reader: r, index: snapshot.Texts}
}

// In has the reader unpack every block into one buffer, unless that is nil. A text then lasts only until the next is asked for.
func (t *Texts) In(buffer *[]byte) *Texts {
	t.buffer = buffer
	return t
}

// FetchAll gets every object now. The texts can then be read at any pace, whatever becomes of the corpus.
func (t *Texts) FetchAll(ctx context.Context) (err error) {
	names := make([]string, len(t.index))
	for i, entry := range t.index {
		names[i] = entry.Name
	}
	t.fetched, err = loadAll(ctx, names, t.reader.textPart)
	return err
}

// Find returns a document's text, which its caller may keep, but see [Texts.In]. found is false if the corpus keeps none, or has lost it.
func (t *Texts) Find(ctx context.Context, ref counts.Ref) (text counts.Text, found bool, err error) {
	if text, found = t.block.Find(ref.Written()); found {
		return text, true, nil
	}
	part, err := t.PartOf(ctx, ref)
	if part == nil {
		return counts.Text{}, false, err
	}
	if t.block, err = part.BlockIn(t.buffer, ref.Written()); err != nil {
		return counts.Text{}, false, t.reader.corpus.objectError(t.lastName, err)
	}
	text, found = t.block.Find(ref.Written())
	return text, found, nil
}

// Bytes returns how much [Texts.Find] would unpack for a document.
func (t *Texts) Bytes(ctx context.Context, ref counts.Ref) (int, error) {
	part, err := t.PartOf(ctx, ref)
	if part == nil {
		return 0, err
	}
	return part.BlockBytes(ref.Written()), nil
}

// PartOf returns the part that would have a document's text, or nil.
func (t *Texts) PartOf(ctx context.Context, ref counts.Ref) (part *counts.TextPart, err error) {
	at, found := t.index.Find(ref.Written())
	switch {
	case !found:
		return nil, nil
	case t.fetched != nil:
		part = t.fetched[at]
	case t.index[at].Name == t.lastName:
		part = t.last
	default:
		if part, err = t.reader.textPart(ctx, t.index[at].Name); err != nil {
			return nil, err
		}
	}
	if err := part.Use(); err != nil {
		return nil, err
	}
	t.last, t.lastName = part, t.index[at].Name
	return part, nil
}

// textPart returns an object of texts, and remembers it unless it is large and the cache had no room for it.
func (r *Reader) textPart(ctx context.Context, name string) (*counts.TextPart, error) {
	const smallBytes = 1 << 20
	r.textsMu.Lock()
	known := r.texts
	part := known[name]
	r.textsMu.Unlock()
	if part != nil {
		return part, nil
	}
	part, err := r.corpus.textPart(ctx, name)
	if err == nil && (part.Mapped() || part.Entry().TextBytes < smallBytes) {
		r.textsMu.Lock()
		defer r.textsMu.Unlock()
		known[name] = part
	}
	return part, err
}

// keepTexts forgets the objects of texts that are not in an index.
func (r *Reader) keepTexts(index counts.TextIndex) {
	r.textsMu.Lock()
	defer r.textsMu.Unlock()
	kept := make(map[string]*counts.TextPart, len(r.texts))
	for _, entry := range index {
		if part := r.texts[entry.Name]; part != nil {
			kept[entry.Name] = part
		}
	}
	r.texts = kept
}

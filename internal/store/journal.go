package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/fqstream/fqstream/internal/counts"
)

// tailBytes is the most that a journal's pointer holds itself. A small addition then costs one message.
const tailBytes = 2 << 10

// Journal points to a model that grows by additions: its bytes are those of its parts, and then its tail.
// The zero value is empty. It holds no term, so it outlasts a reindex.
type Journal struct {
	// Settings names the format. AsOf is the last commit that is wholly accounted for, and Rows the first row that is not.
	Settings string    `json:"settings"`
	AsOf     uint64    `json:"as_of"`
	Rows     uint64    `json:"rows"`
	Fitted   time.Time `json:"fitted"`
	// Edition changes when the bytes are rewritten, and not only added to.
	Edition string        `json:"edition"`
	Parts   []JournalPart `json:"parts"`
	Tail    []byte        `json:"tail"`

	revision uint64
}

// JournalPart is an object of a [Journal].
type JournalPart struct {
	Object string `json:"object"`
	Bytes  int    `json:"bytes"`
}

// Emptied returns a journal with nothing in it, to take this one's place.
func (j Journal) Emptied(settings string) Journal {
	return Journal{Settings: settings, revision: j.revision}
}

// Same reports whether two pointers were read from one write.
func (j Journal) Same(other Journal) bool { return j.revision == other.revision }

// Journal returns the pointer to the journal of a kind. One with other settings, or that cannot be read, counts as empty.
func (m Models) Journal(ctx context.Context, kind, settings string) (Journal, error) {
	data, revision, err := m.cell(kind).read(ctx)
	journal := Journal{revision: revision}
	if err != nil || json.Unmarshal(data, &journal) != nil || journal.Settings != settings {
		return journal.Emptied(settings), err
	}
	return journal, nil
}

// ReadJournal returns a journal's bytes from an offset on. It fails with [ErrModelUnusable] if a part is gone, as one is after a later [Models.Extend].
func (m Models) ReadJournal(ctx context.Context, j Journal, from int) ([]byte, error) {
	var data []byte
	for _, part := range j.Parts {
		if from < part.Bytes {
			stored, err := m.Load(ctx, Model{Object: part.Object})
			if err != nil {
				return nil, err
			}
			data = append(data, stored[min(from, len(stored)):]...)
		}
		from = max(0, from-part.Bytes)
	}
	return append(data, j.Tail[min(from, len(j.Tail)):]...), nil
}

// ErrJournalOvertaken means that another scorer extended a journal first.
var ErrJournalOvertaken = errors.New("another scorer extended the journal first")

// Addition is what [Models.Extend] adds to a journal.
type Addition struct {
	Data []byte
	// Reached holds the journal's new AsOf, and its Rows as NextRow.
	Reached counts.Tally
	// Shrink returns the whole of a journal without what no longer matters.
	Shrink func(whole []byte) []byte
}

// Extend adds to a journal, if nobody has since last was read. Parts are joined when they are about equal
// in size, so each byte is rewritten a logarithmic number of times. When all are joined, they are also shrunk.
func (m Models) Extend(ctx context.Context, kind string, last Journal, addition Addition) (Journal, error) {
	next := last
	next.AsOf, next.Rows, next.Fitted = addition.Reached.AsOf, addition.Reached.NextRow, time.Now().UTC()
	next.Edition, next.Tail = cmp.Or(last.Edition, NewID()), slices.Concat(last.Tail, addition.Data)
	spills := len(next.Tail) > tailBytes
	if spills {
		if err := m.spill(ctx, kind, &next, addition.Shrink); err != nil {
			return Journal{}, m.orOvertaken(ctx, kind, last, err)
		}
	}
	pointer, err := json.Marshal(next)
	if err == nil {
		next.revision, err = m.cell(kind).swap(ctx, last.revision, pointer)
	}
	switch {
	case errors.Is(err, errConflict):
		return Journal{}, ErrJournalOvertaken
	case err != nil || !spills:
		return next, err
	}
	return next, m.sweep(ctx, kind, objectsOf(next), objectsOf(last))
}

// spill moves a journal's tail into a new last part.
func (m Models) spill(ctx context.Context, kind string, j *Journal, shrink func([]byte) []byte) error {
	kept, bytes := len(j.Parts), len(j.Tail)
	for ; kept > 0 && j.Parts[kept-1].Bytes <= 2*bytes; kept-- {
		bytes += j.Parts[kept-1].Bytes
	}
	data, err := m.ReadJournal(ctx, Journal{Parts: j.Parts[kept:], Tail: j.Tail}, 0)
	if err != nil {
		return err
	}
	if kept == 0 {
		data, j.Edition = shrink(data), NewID()
	}
	part := JournalPart{Object: fmt.Sprint(kind, "-", rand.Text()), Bytes: len(data)}
	j.Parts, j.Tail = append(j.Parts[:kept:kept], part), nil
	return m.bucket.put(ctx, part.Object, data)
}

// orOvertaken explains a part that is gone by the write that retired it, if there was one.
func (m Models) orOvertaken(ctx context.Context, kind string, last Journal, err error) error {
	if now, readErr := m.Journal(ctx, kind, last.Settings); errors.Is(err, ErrModelUnusable) && readErr == nil && !now.Same(last) {
		return ErrJournalOvertaken
	}
	return err
}

func objectsOf(j Journal) (names []string) {
	for _, part := range j.Parts {
		names = append(names, part.Object)
	}
	return names
}

package counts

import (
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"weak"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
)

// PerSegment keeps what is derived from each segment, so that a commit costs only
// its own documents. It does not keep a segment that compaction has replaced.
type PerSegment[T any] struct {
	mu      sync.Mutex
	derived map[weak.Pointer[Segment]]*T
}

// Of returns a value for each of the table's parts, and derives the missing ones.
func (p *PerSegment[T]) Of(documents *Documents, derive func(*Segment) (*T, error)) ([]*T, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.derived == nil {
		p.derived = map[weak.Pointer[Segment]]*T{}
	}
	maps.DeleteFunc(p.derived, func(segment weak.Pointer[Segment], _ *T) bool { return segment.Value() == nil })

	parts := documents.Parts()
	values := make([]*T, len(parts))
	for i, part := range parts {
		key := weak.Make(part.Segment)
		if p.derived[key] == nil {
			value, err := derive(part.Segment)
			if err != nil {
				return nil, err
			}
			p.derived[key] = value
		}
		values[i] = p.derived[key]
	}
	return values, nil
}

// Rows is every row of a segment, removed or not. If it has a tag, those that lack it read as empty.
type Rows struct {
	Segment *Segment
	Tag     string
}

func (r Rows) Len() int { return r.Segment.Len() }

func (r Rows) Postings(dst []bag.Posting, row int) []bag.Posting {
	if ref := (Ref{Segment: r.Segment, Index: row}); r.Tag == "" || ref.WithTag(Wanted{Name: r.Tag}) {
		return ref.Postings(dst)
	}
	return dst
}

// Checked gives work the documents, and fails if they hold a term id that the table lacks.
// Such an id would otherwise size arrays, and index the table.
func Checked[T any](documents bag.Documents, terms *Terms, work func(bag.Documents) (*T, error)) (*T, error) {
	b := &bounded{Documents: documents, slots: uint32(terms.Slots())}
	result, err := work(b)
	if stray := b.stray.Load(); stray != nil {
		return nil, fmt.Errorf("the counts are %w: a document has term id %d, in a table of %d; restore a backup, or feed the corpus again",
			columnar.ErrDamaged, *stray, b.slots)
	}
	return result, err
}

// bounded reads a document with a term id out of range as empty, and notes the id.
type bounded struct {
	bag.Documents
	slots uint32
	stray atomic.Pointer[uint32]
}

func (b *bounded) Postings(dst []bag.Posting, row int) []bag.Posting {
	all := b.Documents.Postings(dst, row)
	for _, p := range all[len(dst):] {
		if p.Term >= b.slots {
			b.stray.Store(new(p.Term))
			return dst
		}
	}
	return all
}

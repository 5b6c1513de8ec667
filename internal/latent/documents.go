package latent

import (
	"fmt"
	"sync/atomic"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/counts/columnar"
	"github.com/fqstream/fqstream/internal/maths/lsi"
)

type refs []counts.Ref

func (r refs) Len() int                                          { return len(r) }
func (r refs) Postings(dst []bag.Posting, row int) []bag.Posting { return r[row].Postings(dst) }

// live returns the documents with this tag, or all of them if it is empty.
func live(snapshot *counts.Snapshot, tag string) lsi.Documents {
	var found refs
	for ref := range snapshot.Documents.All() {
		if tagged(ref, tag) {
			found = append(found, ref)
		}
	}
	return found
}

func tagged(ref counts.Ref, tag string) bool { return tag == "" || ref.HasTag(tag) }

// rows is every row of a segment, removed or not. Those that lack the tag read as empty.
type rows struct {
	segment *counts.Segment
	tag     string
}

func (r rows) Len() int { return r.segment.Len() }

func (r rows) Postings(dst []bag.Posting, row int) []bag.Posting {
	if ref := (counts.Ref{Segment: r.segment, Index: row}); tagged(ref, r.tag) {
		return ref.Postings(dst)
	}
	return dst
}

// checked gives work the documents, and fails if they hold a term id that the table lacks.
// Such an id would otherwise size arrays, and index the table.
func checked[T any](documents lsi.Documents, terms *counts.Terms, work func(lsi.Documents) (*T, error)) (*T, error) {
	b := &bounded{Documents: documents, slots: uint32(len(terms.Names))}
	result, err := work(b)
	if stray := b.stray.Load(); stray != nil {
		return nil, fmt.Errorf("the counts are %w: a document has term id %d, in a table of %d; restore a backup, or feed the corpus again",
			columnar.ErrDamaged, *stray, b.slots)
	}
	return result, err
}

// bounded reads a document with a term id out of range as empty, and notes the id.
type bounded struct {
	lsi.Documents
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

package head

import (
	"cmp"
	"slices"

	"github.com/fqstream/fqstream/internal/counts"
	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/text/batch"
)

// Rebuild makes a second set of counts of a corpus's documents, from another analysis of their texts.
//
// It follows the committed documents table row by row, and decides nothing itself: every document
// keeps its row, and only its terms and its preview are new. So it needs no index of ids and no window.
type Rebuild struct {
	vocabulary *vocabulary
	// source is the table that it follows. It has that table's live rows before nextRow.
	source  *counts.Documents
	nextRow uint64

	sealed            *counts.Documents
	unsealed          unsealed
	documents, tokens uint64

	postings []bag.Posting
}

// NewRebuild returns a rebuild that has no document yet.
func NewRebuild() *Rebuild {
	vocabulary, _ := loadVocabulary(nil, 0) // Only a part can be at fault.
	return &Rebuild{vocabulary: vocabulary, source: new(counts.Documents), sealed: new(counts.Documents)}
}

// Documents returns how many live documents it has counted.
func (r *Rebuild) Documents() uint64 { return r.documents }

// Follow moves on to a later documents table, and takes out the documents that have left. All that was added must be sealed.
func (r *Rebuild) Follow(source *counts.Documents) {
	for gone := range source.RemovedSince(r.source) {
		ref, counted := r.sealed.AtRow(gone.Row())
		if !counted {
			continue
		}
		r.postings = ref.Postings(r.postings[:0])
		r.vocabulary.subtract(r.postings, ref.Tokens())
		r.unsealed.remove(ref.Row())
		r.documents, r.tokens = r.documents-1, r.tokens-ref.Tokens()
	}
	r.source = source
}

// Next returns the documents to count next, in row order, up to either bound. There are none once it has caught up.
func (r *Rebuild) Next(mostDocuments int, mostTokens uint64) (next []counts.Ref) {
	var tokens uint64
	for ref := range r.source.From(r.nextRow) {
		if next, tokens = append(next, ref), tokens+ref.Tokens(); len(next) >= mostDocuments || tokens >= mostTokens {
			break
		}
	}
	return next
}

// Analyzed is some documents, with a batch whose one message has a line for each.
type Analyzed struct {
	Refs  []counts.Ref
	Batch *batch.Batch
}

// Add counts all that [Rebuild.Next] returned, however that was ordered and divided since.
func (r *Rebuild) Add(parts []Analyzed) {
	const segmentBytes = 12 << 20 // As in a bulk feed.
	first := len(r.unsealed.documents)
	for _, part := range parts {
		ids := r.vocabulary.resolveAll(part.Batch.Terms)
		for i, ref := range part.Refs {
			line, added := &part.Batch.Messages[0].Lines[i], ref.Document()
			r.postings, added.Tokens = translate(r.postings[:0], line.Postings, ids)
			r.vocabulary.add(r.postings, uint64(added.Tokens))
			added.Preview, added.Postings, added.Runs = line.Preview, r.unsealed.pack(r.postings), line.Runs
			r.unsealed.append(added)
			r.documents, r.tokens, r.nextRow = r.documents+1, r.tokens+uint64(added.Tokens), max(r.nextRow, added.Row+1)
		}
	}
	slices.SortFunc(r.unsealed.documents[first:], func(a, b counts.Document) int { return cmp.Compare(a.Row, b.Row) })
	if r.unsealed.bytes >= segmentBytes {
		r.Seal(false)
	}
}

// Seal returns the segments of all that it has counted. With rewrite, they hold no removed row.
func (r *Rebuild) Seal(rewrite bool) []*counts.Segment {
	r.sealed, r.unsealed = r.unsealed.sealOnto(r.sealed, rewrite), unsealed{}
	return r.sealed.Segments()
}

// Swap is [Tables.Swap], for its own segments and those that it follows.
func (r *Rebuild) Swap(twins map[*counts.Segment]*counts.Segment) {
	r.sealed, r.source = r.sealed.Swapped(twins), r.source.Swapped(twins)
}

// Finish returns a checkpoint with the new counts in place of its own. The rebuild must have caught up with it, and be sealed.
func (r *Rebuild) Finish(of counts.Checkpoint) counts.Checkpoint {
	r.vocabulary.seal()
	of.TermParts, of.Segments, of.Documents = r.vocabulary.parts, r.sealed.Segments(), r.sealed
	of.Tally.Tokens, of.Tally.Terms, of.Tally.TermSlots = r.tokens, uint64(r.vocabulary.ids.Len()), len(r.vocabulary.sums)
	return of
}

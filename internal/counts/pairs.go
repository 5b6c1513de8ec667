package counts

import (
	"iter"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Pair is a term and the one that follows it.
type Pair struct{ First, Second uint32 }

// Pairs is the word × next word table. Unlike the other tables of a reader it
// changes in place, since it has millions of cells. The zero value is empty.
type Pairs struct {
	Counts map[Pair]uint64
	// AsFirst and AsSecond are its sums by row and by column, indexed by term id.
	AsFirst, AsSecond []uint64
	Total             uint64

	reader PairReader
}

// Change adds some documents and removes others. slots bounds the term ids.
func (p *Pairs) Change(added, removed iter.Seq[Ref], slots int) {
	if p.Counts == nil {
		p.Counts = map[Pair]uint64{}
	}
	more := make([]uint64, max(0, slots-len(p.AsFirst)))
	p.AsFirst, p.AsSecond = append(p.AsFirst, more...), append(p.AsSecond, more...)
	for ref := range removed {
		for pair := range p.reader.Of(ref) {
			if p.Counts[pair]--; p.Counts[pair] == 0 {
				delete(p.Counts, pair)
			}
			p.AsFirst[pair.First]--
			p.AsSecond[pair.Second]--
			p.Total--
		}
	}
	for ref := range added {
		for pair := range p.reader.Of(ref) {
			p.Counts[pair]++
			p.AsFirst[pair.First]++
			p.AsSecond[pair.Second]++
			p.Total++
		}
	}
}

// PairReader reads documents' pairs, and reuses its buffers.
type PairReader struct {
	postings []bag.Posting
	words    []bag.Word
}

// Of yields each pair of a document, with its two words.
func (r *PairReader) Of(ref Ref) iter.Seq2[Pair, []bag.Word] {
	return func(yield func(Pair, []bag.Word) bool) {
		r.postings = ref.Postings(r.postings[:0])
		r.words = bag.UnpackWords(r.words[:0], ref.Segment.runs.Value(ref.Index), len(r.postings))
		for i := 1; i < len(r.words); i++ {
			words := r.words[i-1 : i+1]
			if words[1].Join != 0 && !yield(Pair{r.postings[words[0].Posting].Term, r.postings[words[1].Posting].Term}, words) {
				return
			}
		}
	}
}

package head

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// fingerprints is the set of the live documents' term counts. A term keeps its
// id while any document holds it, so equal counts have equal postings.
type fingerprints struct {
	live map[[sha256.Size]byte]struct{}
	// others counts the further holders of a fingerprint. A reindex can give documents equal counts, and drops none.
	others map[[sha256.Size]byte]int

	cells   []uint64
	encoded []byte
}

func newFingerprints() *fingerprints {
	return &fingerprints{live: map[[sha256.Size]byte]struct{}{}, others: map[[sha256.Size]byte]int{}}
}

// add reports whether the counts are new. A document with no terms always is.
func (f *fingerprints) add(postings []bag.Posting) bool {
	if len(postings) == 0 {
		return true
	}
	before := len(f.live)
	f.live[f.of(postings)] = struct{}{}
	return len(f.live) > before
}

// hold adds the counts of a document that is live, whether or not they are new.
func (f *fingerprints) hold(postings []bag.Posting) {
	if !f.add(postings) {
		f.others[f.of(postings)]++
	}
}

func (f *fingerprints) remove(postings []bag.Posting) {
	if key := f.of(postings); f.others[key] > 0 {
		f.others[key]--
	} else {
		delete(f.live, key)
	}
}

func (f *fingerprints) of(postings []bag.Posting) [sha256.Size]byte {
	f.cells, f.encoded = f.cells[:0], f.encoded[:0]
	for _, p := range postings {
		f.cells = append(f.cells, uint64(p.Term)<<32|uint64(p.Count))
	}
	slices.Sort(f.cells)
	for _, cell := range f.cells {
		f.encoded = binary.LittleEndian.AppendUint64(f.encoded, cell)
	}
	return sha256.Sum256(f.encoded)
}

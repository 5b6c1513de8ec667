package head

import (
	"crypto/sha256"
	"encoding/binary"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// fingerprints is the set of the live documents' term counts, each with its digest of the stop words too if
// it has one. A term keeps its id while any document holds it, so equal counts have equal postings.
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

// add reports whether the counts are new. A document with no words always is.
func (f *fingerprints) add(postings []bag.Posting, digest uint64) bool {
	if len(postings) == 0 && digest == 0 {
		return true
	}
	before := len(f.live)
	f.live[f.of(postings, digest)] = struct{}{}
	return len(f.live) > before
}

// hold adds the counts of a document that is live, whether or not they are new.
func (f *fingerprints) hold(postings []bag.Posting, digest uint64) {
	if !f.add(postings, digest) {
		f.others[f.of(postings, digest)]++
	}
}

func (f *fingerprints) remove(postings []bag.Posting, digest uint64) {
	if key := f.of(postings, digest); f.others[key] > 0 {
		f.others[key]--
	} else {
		delete(f.live, key)
	}
}

func (f *fingerprints) of(postings []bag.Posting, digest uint64) [sha256.Size]byte {
	f.cells, f.encoded = f.cells[:0], binary.LittleEndian.AppendUint64(f.encoded[:0], digest)
	for _, p := range postings {
		f.cells = append(f.cells, uint64(p.Term)<<32|uint64(p.Count))
	}
	slices.Sort(f.cells)
	for _, cell := range f.cells {
		f.encoded = binary.LittleEndian.AppendUint64(f.encoded, cell)
	}
	return sha256.Sum256(f.encoded)
}

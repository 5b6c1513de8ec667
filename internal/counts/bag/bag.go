// Package bag holds documents as bags of words: which terms, how many times.
package bag

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
)

// Posting is one cell of the documents × terms table: f_ij for the term with this id.
type Posting struct {
	Term  uint32
	Count uint32
}

// NoTerm stands in place of an id, for a term that a table or a model lacks.
const NoTerm = math.MaxUint32

// A stored posting is the little-endian number 16·term + 4·(its own size − 2) +
// min(count, 4) − 1, in two to five bytes. A count of four or more follows as a
// varint. Common terms have small ids, so most postings take two bytes, and
// neither writing nor reading one depends on a branch that cannot be predicted.
const (
	smallCounts = 3
	wordBytes   = 8
)

// MaxPostingBytes bounds a stored posting, with the room that [Pack] needs beyond it.
const MaxPostingBytes = wordBytes + binary.MaxVarintLen32

// Pack appends a document's postings to dst in their stored form. It may overwrite dst's spare capacity.
func Pack(dst []byte, postings []Posting) []byte {
	end := len(dst)
	dst = slices.Grow(dst, MaxPostingBytes*len(postings))
	dst = dst[:cap(dst)]
	for _, p := range postings {
		extraBytes := max(bits.Len32(p.Term)-5, 0) >> 3
		binary.LittleEndian.PutUint64(dst[end:], uint64(p.Term)<<4|uint64(extraBytes)<<2|uint64(min(p.Count-1, smallCounts)))
		if end += 2 + extraBytes; p.Count > smallCounts {
			end += binary.PutUvarint(dst[end:], uint64(p.Count))
		}
	}
	return dst[:end]
}

// Unpack appends the postings that [Pack] wrote to dst. It stops at one that is cut off.
func Unpack(dst []Posting, packed []byte) []Posting {
	for at := 0; at < len(packed); {
		var word uint64
		if at+wordBytes <= len(packed) {
			word = binary.LittleEndian.Uint64(packed[at:])
		} else {
			var padded [wordBytes]byte
			copy(padded[:], packed[at:])
			word = binary.LittleEndian.Uint64(padded[:])
		}
		size := 2 + word>>2&3
		if at += int(size); at > len(packed) {
			break
		}
		count := 1 + word&3
		if count > smallCounts {
			var countBytes int
			if count, countBytes = binary.Uvarint(packed[at:]); countBytes <= 0 {
				break
			}
			at += countBytes
		}
		dst = append(dst, Posting{Term: uint32(word & (1<<(8*size) - 1) >> 4), Count: uint32(count)})
	}
	return dst
}

// Documents is a list of documents that does not change: a corpus, or one segment of it.
type Documents interface {
	Len() int
	// Postings appends a document's postings, one for each of its terms, to dst.
	// It is called from several goroutines at once.
	Postings(dst []Posting, row int) []Posting
}

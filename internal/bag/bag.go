// Package bag holds documents as bags of words: which terms, how many times.
package bag

import "encoding/binary"

// Posting is one cell of the documents × terms table: f_ij for the term with this id.
type Posting struct {
	Term  uint32
	Count uint32
}

// Pack appends a document's postings to dst in their stored form. Each is the
// varint 2·term, or 2·term + 1 followed by the count where that is not 1. Most
// counts are 1 and common terms get small ids, so a posting takes about two bytes.
func Pack(dst []byte, postings []Posting) []byte {
	for _, p := range postings {
		if p.Count == 1 {
			dst = binary.AppendUvarint(dst, uint64(p.Term)<<1)
			continue
		}
		dst = binary.AppendUvarint(dst, uint64(p.Term)<<1|1)
		dst = binary.AppendUvarint(dst, uint64(p.Count))
	}
	return dst
}

// Unpack appends the postings that [Pack] wrote to dst. It stops at a cut-off varint.
func Unpack(dst []Posting, packed []byte) []Posting {
	for len(packed) > 0 {
		head, size := binary.Uvarint(packed)
		if size <= 0 {
			break
		}
		packed = packed[size:]
		count := uint64(1)
		if head&1 == 1 {
			if count, size = binary.Uvarint(packed); size <= 0 {
				break
			}
			packed = packed[size:]
		}
		dst = append(dst, Posting{Term: uint32(head >> 1), Count: uint32(count)})
	}
	return dst
}

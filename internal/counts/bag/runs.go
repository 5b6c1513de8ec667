package bag

import "encoding/binary"

// Word is a token of a run: two or more terms that a document has side by side.
type Word struct {
	// Posting is the index of its term among the document's postings.
	Posting uint32
	// Join is 0 for the first word of a run, and otherwise says what came before this one. It is below 4.
	Join uint8

	// The written word is its term without the last cut bytes, followed by suffix. Most words
	// differ from their terms only in an ending or a first capital, so this takes a byte or two.
	capital bool
	cut     uint8
	suffix  []byte
}

// cutAll stands for a word that keeps nothing of its term.
const cutAll = 7

// PackWord appends a word that was written as form. It is the varint
// 4·posting + join, the varint 16·len(suffix) + 2·cut + capital, and the suffix.
func PackWord(dst []byte, posting uint32, join uint8, term, form string) []byte {
	shared, capital := 0, uint64(0)
	if term != "" && form != "" && 'a' <= term[0] && term[0] <= 'z' && form[0] == term[0]-'a'+'A' {
		shared, capital = 1, 1
	}
	for shared < min(len(term), len(form)) && term[shared] == form[shared] {
		shared++
	}
	cut := len(term) - shared
	if cut >= cutAll {
		shared, capital, cut = 0, 0, cutAll
	}
	dst = binary.AppendUvarint(dst, uint64(posting)<<2|uint64(join))
	dst = binary.AppendUvarint(dst, uint64(len(form)-shared)<<4|uint64(cut)<<1|capital)
	return append(dst, form[shared:]...)
}

// UnpackWords appends the words that [PackWord] wrote for a document with this
// many postings. They share packed's memory. It stops at what is not a word.
func UnpackWords(dst []Word, packed []byte, postings int) []Word {
	for len(packed) > 0 {
		place, size := binary.Uvarint(packed)
		if size <= 0 || place>>2 >= uint64(postings) {
			break
		}
		packed = packed[size:]
		spelling, size := binary.Uvarint(packed)
		if size <= 0 || spelling>>4 > uint64(len(packed)-size) {
			break
		}
		end := size + int(spelling>>4)
		dst = append(dst, Word{
			Posting: uint32(place >> 2), Join: uint8(place & 3),
			capital: spelling&1 == 1, cut: uint8(spelling >> 1 & cutAll), suffix: packed[size:end],
		})
		packed = packed[end:]
	}
	return dst
}

// AppendForm appends the word as it was written, given its term.
func (w *Word) AppendForm(dst []byte, term string) []byte {
	if kept := len(term) - int(w.cut); w.cut != cutAll && kept > 0 {
		if dst = append(dst, term[:kept]...); w.capital {
			dst[len(dst)-kept] -= 'a' - 'A'
		}
	}
	return append(dst, w.suffix...)
}

// digestMark is no word, so [UnpackWords] stops at it. No words hold its bytes, since UTF-8 has no 0xff.
const digestMark = "\xff\xff\xff\xff\x7f"

const digestBytes = 8

// PackDigest ends a document's packed words with a digest of all that it says, stop words included. 0 stands for none.
func PackDigest(dst []byte, digest uint64) []byte {
	if digest == 0 {
		return dst
	}
	return binary.LittleEndian.AppendUint64(append(dst, digestMark...), digest)
}

// Digest returns what [PackDigest] wrote, or 0.
func Digest(packed []byte) uint64 {
	at := len(packed) - digestBytes
	if at < len(digestMark) || string(packed[at-len(digestMark):at]) != digestMark {
		return 0
	}
	return binary.LittleEndian.Uint64(packed[at:])
}

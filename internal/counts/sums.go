package counts

import (
	"math"
	"math/bits"
)

// Sums are a term's totals over the documents that hold it. They are integers,
// so removing a document restores exactly what was there before it.
type Sums struct {
	// Frequency is f_wi.
	Frequency uint64
	// spreadHigh and spreadLow hold Σ_j f_ij·log2(f_dj/f_ij) in 128-bit fixed point.
	spreadHigh, spreadLow uint64
	// Documents is N_i.
	Documents uint32
}

// Length is a document's f_dj in the form that [Sums.Add] needs.
type Length struct{ log2 uint64 }

// LengthOf returns the length of a document with this many tokens.
func LengthOf(tokens uint64) Length { return Length{log2Fixed(tokens)} }

// Add counts a document of the given length that holds the term count times.
func (s *Sums) Add(count uint64, length Length) {
	high, low := bits.Mul64(count, length.log2-log2Fixed(count))
	var carry uint64
	s.spreadLow, carry = bits.Add64(s.spreadLow, low, 0)
	s.spreadHigh += high + carry
	s.Frequency += count
	s.Documents++
}

// Remove undoes [Sums.Add].
func (s *Sums) Remove(count uint64, length Length) {
	high, low := bits.Mul64(count, length.log2-log2Fixed(count))
	var borrow uint64
	s.spreadLow, borrow = bits.Sub64(s.spreadLow, low, 0)
	s.spreadHigh -= high + borrow
	s.Frequency -= count
	s.Documents--
}

// S returns S_i = Σ_j f_ij·ln(f_ij/f_dj), which is never positive.
func (s Sums) S() float64 {
	return -(float64(s.spreadHigh)*0x1p64 + float64(s.spreadLow)) * (math.Ln2 / (1 << fractionBits))
}

const fractionBits = 56

var smallLogs = func() (table [1024]uint64) {
	for n := 1; n < len(table); n++ {
		table[n] = computeLog2(uint64(n))
	}
	return table
}()

// log2Fixed returns log2(n) with fractionBits bits after the point, and 0 for 0.
// math.Log differs in its last bit between processors, and a document added on
// one may be removed on another; integer arithmetic is the same everywhere.
func log2Fixed(n uint64) uint64 {
	if n < uint64(len(smallLogs)) {
		return smallLogs[n]
	}
	return computeLog2(n)
}

// computeLog2 finds one bit at a time: squaring a mantissa in [1, 2) doubles its
// logarithm, and the next bit is 1 if the square reaches 2.
func computeLog2(n uint64) uint64 {
	log := uint64(bits.Len64(n) - 1)
	mantissa := n << bits.LeadingZeros64(n)
	for range fractionBits {
		high, low := bits.Mul64(mantissa, mantissa)
		log = log<<1 | high>>63
		if mantissa = high; high>>63 == 0 {
			mantissa = high<<1 | low>>63
		}
	}
	return log
}

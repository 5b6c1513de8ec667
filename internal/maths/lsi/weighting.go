package lsi

import (
	"fmt"
	"math"
	"slices"
)

// Weighting names how a count becomes a matrix entry: a local weight times the term's global one.
type Weighting string

// The weightings, for a count f of a term that occurs f_w times in N_i of N documents.
const (
	None         Weighting = "none"           // f × 1
	TFIDF        Weighting = "tf-idf"         // f × ln(N/N_i)
	LogIDF       Weighting = "log-idf"        // (1 + ln f) × ln(N/N_i)
	GFIDF        Weighting = "gf-idf"         // log10(1 + f) × f_w/N_i
	GFIDFPrinted Weighting = "gf-idf-printed" // 1 × (f_w/N_i)·ln(N/N_i)
	LogEntropy   Weighting = "log-entropy"    // ln(1 + f) × (1 + Σ p·ln p / ln N), with p = f/f_w
)

// Weightings lists every [Weighting].
func Weightings() []Weighting {
	return []Weighting{None, TFIDF, LogIDF, GFIDF, GFIDFPrinted, LogEntropy}
}

// Scheme says how a corpus becomes a matrix.
type Scheme struct {
	Weighting Weighting
	// MinDF is the least number of documents that a term must be in to have a column.
	MinDF int
	// Normalize scales each document's row to unit length.
	Normalize bool
}

// Validate reports an unknown weighting or a min-df below 1.
func (s Scheme) Validate() error {
	if !slices.Contains(Weightings(), s.Weighting) {
		return fmt.Errorf("unknown weighting %.60q; choose one of %v", s.Weighting, Weightings())
	}
	if s.MinDF < 1 {
		return fmt.Errorf("min-df is %d; it must be at least 1", s.MinDF)
	}
	return nil
}

// Local returns the local weight of a positive count.
func (w Weighting) Local(count uint32) float64 {
	switch w {
	case LogIDF:
		return 1 + logCount(uint64(count))
	case GFIDF:
		return logCount(uint64(count)+1) / math.Ln10
	case GFIDFPrinted:
		return 1
	case LogEntropy:
		return logCount(uint64(count) + 1)
	default:
		return float64(count)
	}
}

// Totals are a term's counts over a corpus.
type Totals struct {
	Documents int    // N_i
	Frequency uint64 // f_w
}

// termSums is what the global weights need to know of a term.
type termSums struct {
	Totals
	countLogs float64 // Σ f·ln f
}

func (w Weighting) global(term termSums, documents int) float64 {
	idf := math.Log(float64(documents) / float64(term.Documents))
	frequency := float64(term.Frequency)
	switch w {
	case TFIDF, LogIDF:
		return idf
	case GFIDF:
		return frequency / float64(term.Documents)
	case GFIDFPrinted:
		return frequency / float64(term.Documents) * idf
	case LogEntropy:
		if documents == 1 {
			return 1
		}
		// Σ p·ln p = Σ f·ln f / f_w − ln f_w
		weight := 1 + (term.countLogs/frequency-math.Log(frequency))/math.Log(float64(documents))
		// An evenly spread term weighs exactly 0, or normalizing would magnify the rounding.
		if weight < 1e-11 {
			return 0
		}
		return weight
	default:
		return 1
	}
}

var smallLogs = func() (logs [256]float64) {
	for n := 1; n < len(logs); n++ {
		logs[n] = math.Log(float64(n))
	}
	return logs
}()

// logCount returns ln n, from a table for the small counts that nearly all postings have.
func logCount(n uint64) float64 {
	if n < uint64(len(smallLogs)) {
		return smallLogs[n]
	}
	return math.Log(float64(n))
}

// Package cluster groups documents in two ways. [Partition] divides vectors among a few lasting
// groups, and a [Tracker] follows many short-lived ones through a stream.
package cluster

import (
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

const (
	// profileTerms is how many of a document's terms say which story it reports.
	profileTerms = 25
	// unseen pads the number of documents or stories in a young corpus, where a story's own words would otherwise look common.
	unseen = 1000
)

// Weight is one entry of a sparse vector.
type Weight struct {
	Term  uint64
	Value float32
}

// Profile returns a document's heaviest terms at unit length, in dst's memory. A term that
// it has f times, and that N_i of the N documents hold, weighs
//
//	(1 + 1.5·ln f) · ln((N + 1000) / N_i)
func Profile(dst []Weight, postings []bag.Posting, holders func(term uint32) uint32, documents uint64) []Weight {
	dst = dst[:0]
	for _, p := range postings {
		// A story's first report is alone with its words, so those count as they will once a second has come.
		value := math.Log(float64(documents+unseen) / float64(max(holders(p.Term), 2)))
		if p.Count > 1 {
			value *= 1 + 1.5*math.Log(float64(p.Count))
		}
		dst = append(dst, Weight{uint64(p.Term), float32(value)})
	}
	if len(dst) > profileTerms {
		dst = heaviest(dst)
	}
	var squares float64
	for _, w := range dst {
		squares += float64(w.Value) * float64(w.Value)
	}
	for i := range dst {
		dst[i].Value /= float32(math.Sqrt(squares))
	}
	return dst
}

// heaviest overwrites positive weights with the top profileTerms of them, the lower term first in a tie.
// It sorts them as integers, which is several times as fast: the bits of positive floats are in the same order as their values.
func heaviest(weights []Weight) []Weight {
	keys := make([]uint64, 0, 256)
	for _, w := range weights {
		keys = append(keys, uint64(^math.Float32bits(w.Value))<<32|w.Term)
	}
	slices.Sort(keys)
	for i, key := range keys[:profileTerms] {
		weights[i] = Weight{key & math.MaxUint32, math.Float32frombits(^uint32(key >> 32))}
	}
	return weights[:profileTerms]
}

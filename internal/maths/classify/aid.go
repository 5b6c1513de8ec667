package classify

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// Text is what a classifier reads of a document.
type Text struct {
	// Postings have distinct terms, in any order.
	Postings []bag.Posting
	// Name spells a term of the postings. Only a model that has [Model.Latent] calls it.
	Name func(term uint32) string
	// Words holds the first [MostWords] words in order, stop words included. Only a model that has [Model.Wording] reads them.
	Words []Word
}

// Aid is a linear model that [Auto] mixes into its margins. It knows its features by their
// hashes, so it needs no binding to a snapshot. The zero value has learnt nothing.
type Aid struct {
	// Features holds the hash of each row of weights in ascending order, and IDF its global weight.
	Features []uint32
	IDF      []float32
	// Bias has an entry for each label, and Weights is features × labels.
	Bias    []float32
	Weights Sparse
}

// newAid returns the aid that has these weights for each label. Its features may be in any order.
func newAid(features []uint32, idf, bias []float32, weights []vector) Aid {
	order := make([]int, len(features))
	for row := range order {
		order[row] = row
	}
	slices.SortFunc(order, func(a, b int) int { return cmp.Or(cmp.Compare(features[a], features[b]), cmp.Compare(a, b)) })
	aid, given, rows := Aid{Bias: bias}, fromColumns(weights, len(features)), make([]vector, len(order))
	for i, row := range order {
		aid.Features, aid.IDF = append(aid.Features, features[row]), append(aid.IDF, idf[row])
		rows[i].indices, rows[i].values = given.row(row)
	}
	aid.Weights = fromRows(rows)
	return aid
}

// Fitted reports whether the aid has learnt anything.
func (a *Aid) Fitted() bool { return len(a.Bias) > 0 }

func (a *Aid) check(labels int) error {
	switch {
	case !a.Fitted():
		return nil
	case len(a.Bias) != labels || len(a.IDF) != len(a.Features):
		return fmt.Errorf("%d biases for %d labels, and %d idf values for %d features", len(a.Bias), labels, len(a.IDF), len(a.Features))
	case !slices.IsSorted(a.Features):
		return errors.New("the features are out of order")
	case !moderate(a.Bias...) || !moderate(a.IDF...):
		return errors.New("a bias or an idf is out of range")
	}
	return a.Weights.check(len(a.Features), labels)
}

// A feature's hash has its block in the top two bits. A text's vector has the same length in each block.
const (
	wordBlock = iota
	pairBlock
	spellingBlock
	blocks

	blockShift = 30
)

func featureOf(block uint32, hash uint64) uint32 {
	return block<<blockShift | uint32(hash>>(64-blockShift))
}

// use is a feature of a text.
type use struct {
	feature uint32
	count   uint32
	// at is the place of the first word, or of the posting, that gave it.
	at int
}

// termUses returns the features that [Model.Latent] reads.
func termUses(postings []bag.Posting, name func(term uint32) string) []use {
	uses := make([]use, 0, len(postings))
	for at, p := range postings {
		if p.Count > 0 {
			uses = append(uses, use{termFeature(name(p.Term)), p.Count, at})
		}
	}
	return uses
}

func termFeature(term string) uint32 { return featureOf(wordBlock, xxhash.Sum64String(term)) }

// entry is a feature of a text that an aid knows, with its log tf-idf.
type entry struct {
	use
	row   int
	value float64
}

// vector returns a text's known features. Each block has unit length.
func (a *Aid) vector(uses []use) []entry {
	entries := make([]entry, 0, len(uses))
	var squares [1 << (32 - blockShift)]float64
	for _, u := range uses {
		if row, known := slices.BinarySearch(a.Features, u.feature); known {
			x := logCount(u.count) * float64(a.IDF[row])
			entries, squares[u.feature>>blockShift] = append(entries, entry{u, row, x}), squares[u.feature>>blockShift]+x*x
		}
	}
	for block, sum := range squares {
		squares[block] = ratio(1, math.Sqrt(sum))
	}
	for i, e := range entries {
		entries[i].value *= squares[e.feature>>blockShift]
	}
	return entries
}

// margins returns w·x + b for each of the model's labels.
func (a *Aid) margins(vector []entry) []float32 {
	margins := slices.Clone(a.Bias)
	for _, e := range vector {
		labels, weights := a.Weights.row(e.row)
		for k, label := range labels {
			margins[label] += float32(e.value) * weights[k]
		}
	}
	return margins
}

// The limits of an aid's weights, which mean the same as negligibleWeight and maxWeights.
const (
	negligibleAidWeight = 0.004
	maxAidWeights       = 2_000_000
)

func compressAid(weights []float32, labels int) vector {
	return compress(weights, negligibleAidWeight, maxAidWeights/labels)
}

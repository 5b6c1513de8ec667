package classify

import (
	"context"
	"math"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/fqstream/fqstream/internal/maths/svm"
)

// Word is one word of a text.
type Word struct {
	// Stem is the term that it is, or would be if it were no stop word. Form is the word as written, in lower case.
	Stem, Form string
}

// MostWords is how much of a text [Model.Wording] reads.
const MostWords = 256

const (
	// Wording is learnt where the median document has at most this many terms. In longer
	// ones the terms say enough, and reading all their words would take several times as long.
	mostShortTerms = 50
	// maxWordingSize and maxWordingWork mean the same as maxSize and maxWork.
	maxWordingSize = 4_000_000
	maxWordingWork = 500_000_000

	wordingCost = 2

	shortestGram, longestGram = 3, 5
	// The spelling of a longer word, such as a link, is read only this far.
	mostSpelt = 24

	// Multiplying by this odd number spreads a hash's bits into the top ones.
	mixer = 0x9E3779B97F4A7C15
)

// wordUses returns the features that [Model.Wording] reads: each stem, each pair of neighbouring
// stems, where the text's ends count as neighbours, and with spelling each run of 3 to 5 characters in a word.
func wordUses(words []Word, spelling bool) []use {
	found := make([]uint64, 0, 16*len(words)) // Each holds a feature, and then its place.
	add := func(block uint32, hash uint64, at int) {
		found = append(found, uint64(featureOf(block, hash))<<32|uint64(at))
	}
	var before uint64
	for at, word := range words {
		stem := xxhash.Sum64String(word.Stem)
		add(wordBlock, stem, at)
		add(pairBlock, (before*mixer+stem)*mixer, at)
		if before = stem; at == len(words)-1 {
			add(pairBlock, before*mixer*mixer, at+1)
		}
		if !spelling {
			continue
		}
		var buffer [mostSpelt + 2]rune
		letters := append(buffer[:0], ' ')
		for _, letter := range word.Form {
			if len(letters) <= mostSpelt {
				letters = append(letters, letter)
			}
		}
		for letters = append(letters, ' '); len(letters) >= shortestGram; letters = letters[1:] {
			var hash uint64
			for n, letter := range letters[:min(longestGram, len(letters))] {
				if hash = (hash ^ hash>>32 + uint64(letter)) * mixer; n+1 >= shortestGram {
					add(spellingBlock, hash, at)
				}
			}
		}
	}
	slices.Sort(found)
	uses := make([]use, 0, len(found))
	for i, f := range found {
		if i == 0 || f>>32 != found[i-1]>>32 {
			uses = append(uses, use{feature: uint32(f >> 32), at: int(uint32(f))})
		}
		uses[len(uses)-1].count++
	}
	return uses
}

// wordingTeacher fits [Model.Wording].
type wordingTeacher struct {
	*corpus
	words   func(example int) ([]Word, error)
	workers int
	// spelling is left out first if the examples pass the limits. After that, only a share of them is learnt.
	spelling bool
	share    float64
}

// hasShortTexts reports whether wording is worth learning.
func (c *corpus) hasShortTexts() bool {
	short := 0
	for _, row := range c.rows {
		if len(row) <= mostShortTerms {
			short++
		}
	}
	return 2*short >= len(c.rows)
}

func newWordingTeacher(c *corpus, o FitOptions) (teacher, error) {
	const probes = 200
	var plain, spelt, probed float64
	for i := 0; i < len(c.rows); i += 1 + len(c.rows)/probes {
		words, err := o.Words(c.given[i])
		if err != nil {
			return nil, err
		}
		plain, spelt, probed = plain+float64(Size(len(wordUses(words, false)))), spelt+float64(Size(len(wordUses(words, true)))), probed+1
	}
	room := float64(min(maxWordingSize, maxWordingWork/len(c.labels))) * probed / float64(len(c.rows))
	return &wordingTeacher{corpus: c, words: o.Words, workers: o.Workers, spelling: spelt <= room, share: room / plain}, nil
}

func (t *wordingTeacher) uses(row int) ([]use, error) {
	words, err := t.words(t.given[row])
	return wordUses(words, t.spelling), err
}

func (t *wordingTeacher) fit(ctx context.Context, rows []int) (Aid, error) {
	var c corpus
	numbers := map[uint32]uint32{}
	for _, row := range rows {
		if float64(t.keys[row]*mixer) > t.share*math.MaxUint64 {
			continue
		}
		uses, err := t.uses(row)
		if err != nil {
			return Aid{}, err
		}
		cells := make([]svm.Cell, len(uses))
		for k, u := range uses {
			number, known := numbers[u.feature]
			if !known {
				number = uint32(len(c.terms))
				numbers[u.feature], c.terms = number, append(c.terms, u.feature)
			}
			cells[k] = svm.Cell{Feature: number, Value: float32(u.count)}
		}
		c.add(cells, t.labelsOf[row])
	}
	c.keepCommonest(maxTerms)
	set := newTrainingSet(c.documents, len(t.labels), len(c.terms))
	scale := t.evenBlocks(&c)

	bias, weights := make([]float32, len(t.labels)), make([]vector, len(t.labels))
	err := set.eachLabel(t.workers, func(machine *trainer) error {
		err := machine.solvePlain(ctx, wordingCost, tuningTolerance)
		for feature := range machine.Weights {
			machine.Weights[feature] *= scale
		}
		bias[machine.label], weights[machine.label] = machine.Bias, compressAid(machine.Weights, len(t.labels))
		return err
	})
	return newAid(c.terms, set.idf, bias, weights), err
}

// evenBlocks gives each block of each row the same length, which it returns, so that the whole has length 1.
func (t *wordingTeacher) evenBlocks(c *corpus) float32 {
	length := math.Sqrt(1.0 / (blocks - 1))
	if t.spelling {
		length = math.Sqrt(1.0 / blocks)
	}
	for _, row := range c.rows {
		var squares [blocks]float64
		for _, cell := range row {
			squares[c.terms[cell.Feature]>>blockShift] += float64(cell.Value * cell.Value)
		}
		for block, sum := range squares {
			squares[block] = ratio(length, math.Sqrt(sum))
		}
		for k, cell := range row {
			row[k].Value *= float32(squares[c.terms[cell.Feature]>>blockShift])
		}
	}
	return float32(length)
}

package classify

import (
	"iter"
	"math"
	"slices"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// WithCorrections returns a classifier whose [Auto] also heeds texts that got these
// labels after the fit, oldest first. The counts must already have them.
// Without this the old fit would outvote the counts until the next one.
// The examples are read once, by the first text that needs them.
func (c *Classifier) WithCorrections(corrections iter.Seq2[Text, []string]) *Classifier {
	return &Classifier{counts: c.counts, model: c.model, bound: sync.OnceValue(func() *boundModel {
		b := *c.bound()
		b.amendments = amendments{}
		for text, labels := range corrections {
			b.correct(c.counts.read(text), labels)
		}
		return &b
	})}
}

// maxAmended bounds the weights that corrections change, which are a document's terms times
// the categories that it moves. Past it they wait for the next fit.
const maxAmended = 2_000_000

// amendments holds, by live term id, weights to add to the weighted machine's.
type amendments map[uint32][]amendment

type amendment struct {
	category int
	weight   float64
}

func (a amendments) add(term uint32, category int, weight float64) {
	row := a[term]
	if at := slices.IndexFunc(row, func(e amendment) bool { return e.category == category }); at >= 0 {
		row[at].weight += weight
	} else {
		a[term] = append(row, amendment{category, weight})
	}
}

// correct moves each category that auto has wrong for a text to a margin of ±1, by
// the least change of weights: a passive-aggressive step. Others are left alone.
func (b *boundModel) correct(whole reading, labels []string) {
	text := whole.known
	// Lowering one wrong category can leave another wrong one on top, so the step is repeated.
	const rounds = 3
	var own []int
	for _, label := range labels {
		if c, ok := b.counts.find(label); ok {
			own = append(own, c)
		}
	}
	for round := 0; round < rounds && len(text) > 0; round++ {
		v := b.judgeAuto(whole)
		predicted := append(v.others, best(v.scores))
		margins, length, moved := b.amendedMargins(whole), b.length(text), false
		for _, c := range slices.Concat(own, predicted) {
			var step float64
			switch {
			case !slices.Contains(predicted, c):
				step = max(0, 1-margins.of[c])
			case !slices.Contains(own, c):
				step = min(0, -1-margins.of[c])
			}
			if step == 0 || b.amended+len(text) > maxAmended {
				continue
			}
			moved, b.amended = true, b.amended+len(text)
			for _, p := range text {
				b.amendments.add(p.Term, c, step*ratio(b.feature(p), length))
			}
		}
		if !moved {
			return
		}
	}
}

// amendedMargins returns the aided margins, after the corrections.
func (b *boundModel) amendedMargins(whole reading) margins {
	m, text := b.aidedMargins(whole), whole.known
	if len(b.amendments) == 0 {
		return m
	}
	length, fitted := b.length(text), m.weight
	for _, p := range text {
		x := ratio(b.feature(p), length)
		for _, a := range b.amendments[p.Term] {
			m.of[a.category] += a.weight * x
		}
	}
	m.weight = func(p bag.Posting, c int) float64 {
		weight := fitted(p, c)
		for _, a := range b.amendments[p.Term] {
			if a.category == c {
				weight += a.weight * ratio(b.feature(p), length)
			}
		}
		return weight
	}
	return m
}

// feature returns a term's log tf-idf, whether or not the model has the term.
func (b *boundModel) feature(p bag.Posting) float64 { return b.featureAt(b.rowOf(p.Term), p.Count) }

func (b *boundModel) featureAt(row, count uint32) float64 {
	if row != bag.NoTerm {
		return logCount(count) * float64(b.IDF[row])
	}
	return logCount(count) * b.newTermIDF
}

func (b *boundModel) length(text []bag.Posting) float64 {
	var squares float64
	for _, p := range text {
		x := b.feature(p)
		squares += x * x
	}
	return math.Sqrt(squares)
}

package classify

import (
	"context"
	"iter"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
)

// These limits bound a fit's memory and time. A corpus's size is its labelled documents' postings, plus 10 for each document.
const (
	// MaxCategories limits the number of labels. Past it, see [CalibrateCounts].
	MaxCategories = 2_000
	// maxSize limits the size. A fit holds 8 bytes for each posting.
	maxSize = 10_000_000
	// maxWork limits size × categories, which a fit's time follows.
	maxWork = 2_000_000_000
	// maxTerms limits the vocabulary. Past it the commonest terms are kept.
	maxTerms = 400_000
	// maxWeights and maxDuals limit each machine. Each category gets an equal share, and keeps only its largest values if it has more.
	maxWeights = 3_000_000
	maxDuals   = 1_000_000
)

// Room returns the size of the examples that a fit with this many categories can take.
func Room(categories int) int { return min(maxSize, maxWork/max(categories, 1)) }

// Size returns the room that an example with this many postings takes.
func Size(postings int) int { return postings + rowOverhead }

const (
	// fitTolerance is how near the optimum a model's margins are.
	fitTolerance = 0.1
	// A smaller weight moves a margin by far less than the tolerance.
	negligibleWeight = 0.002
	// The [Constants] are tuned again once the examples added or removed reach this share of all examples.
	retuneShare = 0.2
)

// FitOptions says how to fit. The zero value starts afresh, on one goroutine.
type FitOptions struct {
	// Workers is how many goroutines share the work. It does not affect the result.
	Workers int
	// Previous is an earlier model of the same corpus, or nil. Its duals are the
	// starting point, and its constants are kept if few examples have changed.
	// Its term ids are not used.
	Previous *Model
	// Trial keeps the constants of Previous however much has changed, and fits only what [Auto] needs.
	Trial bool

	// Words, if set, returns those of the example at this place. They need last only until its next call.
	Words func(example int) ([]Word, error)
	// Unlabelled, if set, holds other documents to learn from, and Name spells their terms. See [LearnsFromUnlabelled].
	Unlabelled bag.Documents
	Name       func(term uint32) string
}

// Fit learns the models of [SVM] and [Auto]. It reads the examples once and keeps
// none of their slices. They should come oldest first, so that cross-validation
// can hold out stretches of time. Its caller keeps them within [Room] and
// [MaxCategories]. It fails only if ctx ends or a text cannot be read: no examples give a model with no labels.
func Fit(ctx context.Context, examples iter.Seq[Example], o FitOptions) (*Model, error) {
	c, err := readCorpus(ctx, examples)
	switch {
	case err != nil:
		return nil, err
	case len(c.rows) == 0:
		return &Model{}, nil
	}
	warm := newWarmStart(o.Previous, c)
	m := &Model{Labels: c.labels, Terms: c.terms, Keys: c.keys}
	if err := m.tuneAndFitAids(ctx, c, warm, o); err != nil {
		return nil, err
	}

	set := newTrainingSet(c.documents, len(c.labels), len(c.terms))
	plain, weighted := make([]solution, len(c.labels)), make([]solution, len(c.labels))
	err = set.eachLabel(o.Workers, func(t *trainer) error {
		warm.load(t.Duals, &warm.Weighted, c.labels[t.label])
		if err := t.solveWeighted(ctx, m.C, fitTolerance); err != nil {
			return err
		}
		if weighted[t.label] = t.solution(); o.Trial {
			return nil
		}
		// With no duals of its own, the plain machine starts from the weighted one's.
		warm.load(t.Duals, &warm.Plain, c.labels[t.label])
		if err := t.solvePlain(ctx, m.C, fitTolerance); err != nil {
			return err
		}
		plain[t.label] = t.solution()
		return nil
	})
	if err != nil {
		return nil, err
	}
	m.IDF = set.idf
	for _, members := range set.members {
		m.Sizes = append(m.Sizes, uint32(len(members)))
	}
	m.Plain, m.Weighted = newMachine(plain, len(m.Terms)), newMachine(weighted, len(m.Terms))
	return m, nil
}

// tuneAndFitAids sets the constants, and fits the aids to which they give a share.
func (m *Model) tuneAndFitAids(ctx context.Context, c *corpus, warm warmStart, o FitOptions) error {
	offered := o.offered(c)
	constants, serve := warm.constants(c)
	serve = serve && constants.Offered == offered || o.Trial && len(warm.Labels) > 0
	wanted := offered
	for a, share := range constants.Shares {
		wanted[a] = offered[a] && (!serve || share > 0)
	}
	teachers, err := o.teachers(ctx, c, wanted)
	if err == nil && !serve {
		constants, err = tune(ctx, c, teachers, o.Workers)
		constants.Offered = offered
	}
	m.Constants = constants
	rows := make([]int, len(c.rows))
	for row := range rows {
		rows[row] = row
	}
	for a, t := range teachers {
		if err == nil && t != nil && m.Shares[a] > 0 {
			*m.aids()[a], err = t.fit(ctx, rows)
		}
	}
	return err
}

// solution is one label's part of a [Machine].
type solution struct {
	bias           float32
	weights, duals vector
}

func (t *trainer) solution() solution {
	labels := len(t.set.members)
	return solution{t.Bias, compress(t.Weights, negligibleWeight, maxWeights/labels), compress(t.Duals, 0, maxDuals/labels)}
}

func newMachine(solutions []solution, terms int) Machine {
	var m Machine
	var weights, duals []vector
	for _, s := range solutions {
		m.Bias = append(m.Bias, s.bias)
		m.Pruned = m.Pruned || s.weights.cut
		weights, duals = append(weights, s.weights), append(duals, s.duals)
	}
	m.Weights, m.Duals = fromColumns(weights, terms), fromRows(duals)
	return m
}

// warmStart is a previous model, matched to the present examples.
type warmStart struct {
	*Model
	row     []int // by previous key: the example's present row, or −1
	changes int   // examples that have come or gone
}

func newWarmStart(previous *Model, c *corpus) warmStart {
	if previous == nil {
		return warmStart{Model: &Model{}}
	}
	rowOf := make(map[uint64]int, len(c.keys))
	for row, key := range c.keys {
		rowOf[key] = row
	}
	w := warmStart{Model: previous, row: make([]int, len(previous.Keys)), changes: len(c.keys)}
	for i, key := range previous.Keys {
		if row, ok := rowOf[key]; ok {
			w.row[i] = row
			w.changes--
			delete(rowOf, key)
		} else {
			w.row[i] = -1
			w.changes++
		}
	}
	return w
}

// constants returns the previous constants, and whether they still serve.
func (w warmStart) constants(c *corpus) (Constants, bool) {
	k := w.Constants
	k.Changes += w.changes
	return k, k.HeldOut > 0 && k.MultiLabel == c.multiLabel() && float64(k.Changes) < retuneShare*float64(len(c.rows))
}

// load overwrites duals with those that m had for the label, if it had any.
func (w warmStart) load(duals []float32, m *Machine, label string) {
	at, ok := slices.BinarySearch(w.Labels, label)
	if !ok || at >= m.Duals.rows() {
		return
	}
	clear(duals)
	keys, values := m.Duals.row(at)
	for k, key := range keys {
		if row := w.row[key]; row >= 0 {
			duals[row] = values[k]
		}
	}
}

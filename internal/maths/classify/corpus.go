package classify

import (
	"context"
	"encoding/binary"
	"hash/fnv"
	"iter"
	"maps"
	"math"
	"slices"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/svm"
)

// Example is one labelled document.
type Example struct {
	// Key is the same for a document in every fit. It only serves the warm start,
	// so a clash costs time and not correctness.
	Key uint64
	// Labels are distinct. An example with none is skipped.
	Labels []string
	// Postings have distinct terms, in any order.
	Postings []bag.Posting
}

// corpus is a fit's own copy of the examples, with terms and labels numbered densely.
type corpus struct {
	labels []string // ascending
	terms  []uint32 // by feature: the caller's id
	keys   []uint64
	given  []int // by row: its place among the examples
	documents
}

// documents holds rows of counts, and each row's labels as indices.
type documents struct {
	rows     [][]svm.Cell
	labelsOf [][]int
}

func (d *documents) add(row []svm.Cell, labels []int) {
	d.rows, d.labelsOf = append(d.rows, row), append(d.labelsOf, labels)
}

// members returns the rows that have each label.
func (d *documents) members(labels int) [][]uint32 {
	members := make([][]uint32, labels)
	for i, own := range d.labelsOf {
		for _, label := range own {
			members[label] = append(members[label], uint32(i))
		}
	}
	return members
}

// rowOverhead is what visiting a row costs, in cells.
const rowOverhead = 10

// size returns the cost of one pass over the documents, in cells.
func (d *documents) size() int64 {
	var size int64
	for _, row := range d.rows {
		size += int64(len(row) + rowOverhead)
	}
	return size
}

func (d *documents) multiLabel() bool {
	return slices.ContainsFunc(d.labelsOf, func(labels []int) bool { return len(labels) > 1 })
}

// readCorpus copies the examples.
func readCorpus(ctx context.Context, examples iter.Seq[Example]) (*corpus, error) {
	c := &corpus{}
	var (
		featureOf []uint32 // by term id: the feature plus 1
		block     []svm.Cell
		size      int64
	)
	labelOf := map[string]int{}
	place := -1
	for e := range examples {
		place++
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if len(e.Labels) == 0 {
			continue
		}
		labels := make([]int, len(e.Labels))
		for i, label := range e.Labels {
			if _, ok := labelOf[label]; !ok {
				labelOf[label] = len(labelOf)
			}
			labels[i] = labelOf[label]
		}
		size += int64(Size(len(e.Postings)))

		// Rows share blocks, so that they lie in order and growth copies nothing.
		if cap(block) < len(e.Postings) {
			block = make([]svm.Cell, 0, max(len(e.Postings), int(min(size, 1<<17))))
		}
		for _, p := range e.Postings {
			if p.Count == 0 {
				continue
			}
			if missing := int(p.Term) + 1 - len(featureOf); missing > 0 {
				featureOf = append(featureOf, make([]uint32, missing)...)
			}
			if featureOf[p.Term] == 0 {
				c.terms = append(c.terms, p.Term)
				featureOf[p.Term] = uint32(len(c.terms))
			}
			block = append(block, svm.Cell{Feature: featureOf[p.Term] - 1, Value: float32(p.Count)})
		}
		c.add(slices.Clip(block), labels)
		block = block[len(block):]
		c.keys, c.given = append(c.keys, LabelledKey(e)), append(c.given, place)
	}
	c.sortLabels(labelOf)
	c.keepCommonest(maxTerms)
	return c, nil
}

// keepCommonest drops all but this many terms: those that are in the most documents, and among equals the first met.
func (c *corpus) keepCommonest(limit int) {
	if len(c.terms) <= limit {
		return
	}
	holders := make([]uint32, len(c.terms))
	for _, row := range c.rows {
		for _, cell := range row {
			holders[cell.Feature]++
		}
	}
	// terms[n] counts the terms that are in n documents. All those in more than least are kept.
	terms, least := make([]int, len(c.rows)+1), len(c.rows)
	for _, n := range holders {
		terms[n]++
	}
	for ; terms[least] <= limit; least-- {
		limit -= terms[least]
	}
	var kept []uint32
	renumbered := holders
	for feature, n := range holders {
		renumbered[feature] = bag.NoTerm
		if int(n) == least {
			limit--
		}
		if int(n) > least || int(n) == least && limit >= 0 {
			renumbered[feature], kept = uint32(len(kept)), append(kept, c.terms[feature])
		}
	}
	for i, row := range c.rows {
		for k := range row {
			row[k].Feature = renumbered[row[k].Feature]
		}
		c.rows[i] = slices.DeleteFunc(row, func(cell svm.Cell) bool { return cell.Feature == bag.NoTerm })
	}
	c.terms = kept
}

// sortLabels renumbers the labels from the order of arrival to that of their names.
func (c *corpus) sortLabels(labelOf map[string]int) {
	c.labels = slices.Sorted(maps.Keys(labelOf))
	sorted := make([]int, len(c.labels))
	for i, label := range c.labels {
		sorted[labelOf[label]] = i
	}
	for _, labels := range c.labelsOf {
		for i, label := range labels {
			labels[i] = sorted[label]
		}
	}
}

// LabelledKey mixes an example's labels into its key, in any order, so that a
// relabelled document counts as a change and inherits no duals.
func LabelledKey(e Example) uint64 {
	var sum uint64
	for _, label := range e.Labels {
		hash := fnv.New64a()
		_, _ = hash.Write(binary.LittleEndian.AppendUint64([]byte(label), e.Key)) // never fails
		sum += hash.Sum64()
	}
	return sum
}

// countOf returns the count in a cell that has not been weighed yet.
func countOf(c svm.Cell) uint32 { return uint32(min(c.Value, 1<<31)) }

// logCount returns 1 + ln f.
func logCount(f uint32) float64 {
	if f == 1 {
		return 1
	}
	return 1 + math.Log(float64(f))
}

// idf returns 1 + ln(N/N_i) for a term in holders of n documents, and 0 for one in none.
func idf(holders uint32, n int) float64 {
	if holders == 0 {
		return 0
	}
	return 1 + math.Log(float64(n)/float64(holders))
}

// weigh overwrites counts with (1 + ln f)·idf, scaled to unit length.
func weigh(rows [][]svm.Cell, idf []float32) {
	for _, row := range rows {
		var squares float64
		for i, c := range row {
			x := logCount(countOf(c)) * float64(idf[c.Feature])
			row[i].Value = float32(x)
			squares += x * x
		}
		scale := float32(ratio(1, math.Sqrt(squares)))
		for i := range row {
			row[i].Value *= scale
		}
	}
}

package retrieval

import (
	"math"
	"sync"

	"github.com/fqstream/fqstream/internal/counts/bag"
	"github.com/fqstream/fqstream/internal/maths/linalg"
	"github.com/fqstream/fqstream/internal/maths/topk"
)

// bestShown returns the best matches that are not hidden.
func (s *Searcher) bestShown(score scorer, limit int) []topk.Entry {
	return s.bestMatches(score, limit, func(segment *Segment) bag.RowSet { return segment.Hidden })
}

// bestMatches returns the best matches but for the rows that are left out. The best of the earlier segments give the later ones a floor.
func (s *Searcher) bestMatches(score scorer, limit int, leftOut func(*Segment) bag.RowSet) []topk.Entry {
	found := new(contenders)
	if limit < s.size.Documents {
		found.highest = make([]float64, max(limit, 0))
	}
	s.eachSegment(func(i int) {
		found.mu.Lock()
		floor := found.floor()
		found.mu.Unlock()
		score.with(i, floor, func(scores *rowScores) { found.offer(scores, s.firsts[i], leftOut(&s.segments[i])) })
	})
	list := topk.New(limit, s.tie)
	list.Raise(found.floor())
	for _, entry := range found.entries {
		list.Add(entry.Item, entry.Score)
	}
	return list.Best()
}

// contenders has the documents that were among the best when they came. It breaks no ties, since that reads the documents' ids.
type contenders struct {
	mu      sync.Mutex
	entries []topk.Entry
	// highest is a heap of as many scores as are wanted, the lowest first. It is empty if all are.
	highest []float64
}

// floor returns a positive score that the best all reach.
func (c *contenders) floor() float64 {
	if len(c.highest) == 0 || c.highest[0] == 0 {
		return math.SmallestNonzeroFloat64
	}
	return c.highest[0]
}

// offer takes in a segment's rows. first is the number of its first document.
func (c *contenders) offer(scores *rowScores, first int, leftOut bag.RowSet) {
	c.mu.Lock()
	defer c.mu.Unlock()
	floor := c.floor()
	for tile := range scores.topBits {
		if scores.top(tile) < floor {
			continue
		}
		for place, score := range scores.tile(tile) {
			if row := tile*linalg.TileRows + place; score >= floor && !leftOut.Has(row) {
				c.entries = append(c.entries, topk.Entry{Item: first + row, Score: score})
				replaceLowest(c.highest, score)
				floor = c.floor()
			}
		}
	}
}

func replaceLowest(heap []float64, score float64) {
	for at := 0; at < len(heap); {
		child := 2*at + 1
		if child+1 < len(heap) && heap[child+1] < heap[child] {
			child++
		}
		if child >= len(heap) || score <= heap[child] {
			heap[at] = score
			return
		}
		heap[at], at = heap[child], child
	}
}
